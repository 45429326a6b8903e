import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const COMMAND = fileURLToPath(new URL("../node_modules/.bin/schemacap", import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), "schemacap-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
// No test may touch the user's own store.
process.env.XDG_CACHE_HOME = join(scratch, "cache");

export const newFolder = () => mkdtempSync(join(scratch, "folder-"));

export const command = (args, input) =>
  spawnSync(COMMAND, args, { input, cwd: scratch, encoding: "utf8", maxBuffer: 1 << 28 });
