import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { deepSchema } from "./fixtures.js";
import { COMMAND, command, newFolder } from "./helpers.js";

test("the command has the package's version", () => {
  const { version } = createRequire(import.meta.url)("schemacap/package.json");
  assert.equal(command(["--version"]).stdout, `schemacap ${version}\n`);
});

test("exit codes pass", () => {
  assert.equal(command(["check"], JSON.stringify([{ name: "deep", inputSchema: deepSchema(9) }])).status, 1);
  assert.equal(command(["check"], "{").status, 2);
});

test("a signal reaches the command", async () => {
  const server = "console.log('{}'); process.stdin.resume()";
  const proxy = spawn(COMMAND, ["proxy", "--", process.execPath, "-e", server]);
  await once(proxy.stdout, "data");
  proxy.kill("SIGTERM");
  // The pipes close only when the binary has gone too.
  const [code, signal] = await once(proxy, "close");
  assert.ok(signal === "SIGTERM" || code === 143, `${code} ${signal}`);
});

test("on another platform it says what to do", () => {
  const launcher = join(newFolder(), "command.mjs");
  copyFileSync(COMMAND, launcher);
  const { status, stderr } = spawnSync(process.execPath, [launcher], { encoding: "utf8" });
  assert.equal(status, 2);
  assert.match(stderr, /no command for .*\n.*pip or cargo/);
});
