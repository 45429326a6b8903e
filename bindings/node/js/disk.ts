import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { System } from "./system.js";

/** The folder that the command uses. */
function userCache(): string {
  if (process.platform === "win32") return process.env.LOCALAPPDATA ?? join(homedir(), "AppData", "Local");
  const named = process.env.XDG_CACHE_HOME;
  return named && isAbsolute(named) ? named : join(homedir(), ".cache");
}

export const disk: System = {
  folder: (named) => resolve(named ?? join(userCache(), "schemacap", "store")),
  info(path) {
    const found = lstatSync(path, { throwIfNoEntry: false });
    return found?.isFile() ? found : undefined;
  },
  read: (path) => readFileSync(path),
  write(path, bytes) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // A sweep knows this prefix, and clears what a killed process leaves.
    const partial = join(dirname(path), `.partial-${randomUUID()}`);
    try {
      writeFileSync(partial, bytes, { flag: "wx", mode: 0o600 });
      renameSync(partial, path);
    } finally {
      rmSync(partial, { force: true });
    }
  },
  append: (path, text) => appendFileSync(path, text),
  names: (folder) => readdirSync(folder),
  remove: (path) => rmSync(path),
};
