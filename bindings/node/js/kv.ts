// Carries originals between the local store, which Rust reads synchronously, and one that isolates share.
import { system, type Written } from "./runtime.js";
import type { KeyValueStore } from "./types.js";

const KEY_PREFIX = "schemacap/v1/";
/** Cloudflare refuses a shorter life. */
const MIN_SECONDS = 60;

export async function upload(kv: KeyValueStore, { name, bytes, seconds }: Written): Promise<void> {
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  await kv.put(KEY_PREFIX + name, text, { expirationTtl: Math.max(Math.ceil(seconds), MIN_SECONDS) });
}

/** Runs `work` while some files are in the local store. */
export type Lender = <T>(work: () => T) => T;

/** Fetches those of the files that `kv` has. */
export async function download(kv: KeyValueStore, names: string[], store?: string): Promise<Lender> {
  const texts = await Promise.all(names.map((name) => kv.get(KEY_PREFIX + name)));
  // The store reads this folder of its first format, and neither counts nor sweeps it.
  const files = names.map((name, index) => ({ path: `${system().folder(store)}/v1/${name}`, text: texts[index] }));
  return (work) => {
    const lent = files.filter(({ path, text }) => typeof text === "string" && !system().info(path));
    try {
      for (const { path, text } of lent) system().write(path, new TextEncoder().encode(String(text)), MIN_SECONDS);
      return work();
    } finally {
      for (const { path } of lent) if (system().info(path)) system().remove(path);
    }
  };
}
