import { readFileSync } from "node:fs";
import { disk } from "./disk.js";
import { setRuntime } from "./runtime.js";

setRuntime({
  system: disk,
  compile: () => new WebAssembly.Module(readFileSync(new URL("./schemacap.wasm", import.meta.url))),
});

export * from "./api.js";
