// The one WebAssembly instance, made on first use.
import { type Exports, instantiate } from "./glue.js";
import type { System } from "./system.js";
import type { Warnings } from "./types.js";

/** An original that was stored, or the record of who may read it, under its file's name. */
export interface Written {
  name: string;
  bytes: Uint8Array;
  seconds: number;
}

interface Runtime {
  system: System;
  compile(): WebAssembly.Module;
}

let runtime: Runtime;
let compiled: WebAssembly.Module | undefined;
let instance: Exports | undefined;
let written: Written[] | undefined;

/** Each entry point names its runtime. */
export function setRuntime(given: Runtime): void {
  runtime = given;
}

export function system(): System {
  return runtime.system;
}

function start(): Exports {
  compiled ??= runtime.compile();
  const wasm = instantiate(compiled);
  wasm.setSystem({
    ...runtime.system,
    write(path, bytes, seconds) {
      const name = path.slice(path.lastIndexOf("/") + 1);
      // The files that start with a dot keep count of this store alone.
      if (!name.startsWith(".")) written?.push({ name, bytes: bytes.slice(), seconds });
      runtime.system.write(path, bytes, seconds);
    },
  });
  return wasm;
}

/** Rust cannot unwind here, so after a trap or an overflow its locks and its stack are not to be trusted. */
export function withWasm<T>(work: (wasm: Exports) => T): T {
  instance ??= start();
  try {
    return work(instance);
  } catch (cause) {
    if (!(cause instanceof WebAssembly.RuntimeError || cause instanceof RangeError)) throw cause;
    instance = undefined;
    throw new Error(`schemacap could not finish; the input may be too deep or too large (${cause.message})`, { cause });
  }
}

/** Adds to `list` the originals that `work` stores. */
export function recordWrites<T>(list: Written[] | undefined, work: () => T): T {
  written = list;
  try {
    return work();
  } finally {
    written = undefined;
  }
}

/** Parts the options that Rust reads, as JSON, from the listener for warnings. */
export function readOptions(options: Warnings): { json: string; warn: (warning: string) => void } {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new TypeError("the options must be an object");
  }
  const { onWarning = (warning) => console.warn(`schemacap: ${warning}`), ...rest } = options;
  if (typeof onWarning !== "function") throw new TypeError("the option `onWarning` must be a function");
  const json = JSON.stringify(rest, (key, value) => {
    // JSON would turn these into nothing, which means the default.
    if (typeof value === "function" || (typeof value === "number" && !Number.isFinite(value))) {
      throw new TypeError(`the option \`${key}\` must be a JSON value`);
    }
    return value;
  });
  return { json, warn: onWarning };
}
