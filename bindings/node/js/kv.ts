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

/** Fetches the original behind `reference`, if only `kv` has it. */
export async function download(kv: KeyValueStore, reference: unknown, store?: string): Promise<Lender | undefined> {
  const hash = /^(?:offload:\/\/)?([0-9a-f]{16,64})$/.exec(String(reference).trim().toLowerCase())?.[1];
  const names = hash ? [`${hash}.json`, `${hash}.txt`] : [];
  const pathOf = (name: string): string => `${system().folder(store)}/v1/${name}`;
  if (names.some((name) => system().info(pathOf(name)))) return undefined;

  for (const name of names) {
    const text = await kv.get(KEY_PREFIX + name);
    if (typeof text !== "string") continue;
    return (work) => {
      if (system().info(pathOf(name))) return work();
      system().write(pathOf(name), new TextEncoder().encode(text), LEAST_SECONDS);
      try {
        return work();
      } finally {
        // The store has not counted it against its size.
        system().remove(pathOf(name));
      }
    };
  }
  return undefined;
}
