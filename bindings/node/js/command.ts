#!/usr/bin/env node
// Starts the native binary, and ends as it does.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { fileURLToPath } from "node:url";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

function fail(cause: string): never {
  console.error(`schemacap: ${cause}`);
  console.error("The package's functions still work. Install the command with pip or cargo, or from a release.");
  process.exit(2);
}

const platform = `${process.platform}-${process.arch}`;
const name = process.platform === "win32" ? "schemacap.exe" : "schemacap";
const binary = fileURLToPath(new URL(`./bin/${platform}/${name}`, import.meta.url));
if (!existsSync(binary)) fail(`this package has no command for ${platform}`);

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
child.on("error", (error) => fail(`the command for ${platform} cannot start: ${error.message}`));
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  // Node ignores some signals, and then the shell's code for them must do.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
