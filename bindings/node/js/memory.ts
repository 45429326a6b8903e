import type { System } from "./system.js";

const files = new Map<string, { bytes: Uint8Array; size: number; mtimeMs: number }>();

export const memory: System = {
  // A Cloudflare Worker has 128 MB in all.
  maxBytes: 16 << 20,
  // One folder, so that the bound holds for the whole isolate.
  folder: () => "memory",
  info: (path) => files.get(path),
  read(path) {
    const file = files.get(path);
    if (!file) throw new Error("this runtime has no files");
    return file.bytes;
  },
  write(path, bytes) {
    files.set(path, { bytes: bytes.slice(), size: bytes.length, mtimeMs: Date.now() });
  },
  append() {
    throw new Error("this runtime has no files");
  },
  names(folder) {
    const inside = [...files.keys()].filter((path) => path.startsWith(`${folder}/`));
    return [...new Set(inside.map((path) => path.slice(folder.length + 1).replace(/\/.*/, "")))];
  },
  remove: (path) => files.delete(path),
};
