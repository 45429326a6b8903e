import { memory } from "./memory.js";
import { setRuntime } from "./runtime.js";
import module from "./schemacap.wasm";

setRuntime({ system: memory, compile: () => module });

export * from "./api.js";
