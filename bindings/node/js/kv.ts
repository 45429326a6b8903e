// Carries originals between the local store, which Rust reads synchronously, and one that isolates share.
import { system, type Written } from "./runtime.js";
import type { KeyValueStore } from "./types.js";

const KEY_PREFIX = "schemacap/v1/";
/** Cloudflare refuses a shorter life. */
const LEAST_SECONDS = 60;

export async function upload(kv: KeyValueStore, { name, bytes, seconds }: Written): Promise<void> {
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  await kv.put(KEY_PREFIX + name, text, { expirationTtl: Math.max(Math.ceil(seconds), LEAST_SECONDS) });
}

/** Runs `work` while an original is in the local store. */
export type Lender = <T>(work: () => T) => T;

/** Fetches the original behind `reference`, if `kv` has it. */
export async function download(kv: KeyValueStore, reference: unknown, store?: string): Promise<Lender> {
  const hash = /^(?:offload:\/\/)?([0-9a-f]{16,64})$/.exec(String(reference).trim().toLowerCase())?.[1];
  const names = hash ? [`${hash}.json`, `${hash}.txt`] : [];
  const texts = await Promise.all(names.map((name) => kv.get(KEY_PREFIX + name)));
  const index = texts.findIndex((text) => typeof text === "string");
  if (index < 0) return (work) => work();
  const path = `${system().folder(store)}/v1/${names[index]}`;
  return (work) => {
    const isLocal = system().info(path) !== undefined;
    system().write(path, new TextEncoder().encode(texts[index] ?? ""), LEAST_SECONDS);
    try {
      return work();
    } finally {
      // The store has not counted it against its size.
      if (!isLocal) system().remove(path);
    }
  };
}
