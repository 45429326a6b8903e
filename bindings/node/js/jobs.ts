import { readOptions, withWasm } from "./runtime.js";
import type { CapOptions, Report, RetrieveOptions, SchemaOptions, Warnings } from "./types.js";

function run<T>(job: string, input: unknown, options: Warnings): T {
  const { json, warn } = readOptions(options);
  const text: string | undefined = JSON.stringify(input);
  if (text === undefined) throw new TypeError(`${job} needs a JSON value, not ${typeof input}`);
  const [output, ...warnings] = withWasm((wasm) => wasm.run(job, text, json));
  for (const warning of warnings) warn(warning);
  return JSON.parse(output);
}

/** Measures tools, and finds what breaks a limit or a provider's rule. */
export function check(tools: object, options: SchemaOptions = {}): Report {
  return run("check", tools, options);
}

/** Copies tools, with schemas that fit and that accept every call that the originals accept. */
export function rewrite<Tools extends object>(tools: Tools, options: SchemaOptions = {}): Tools {
  return run("rewrite", tools, options);
}

/** Copies a tool's result, a JSON value or a text within the limit, and stores the original if anything is cut. */
export function cap(result: string, options?: CapOptions): string;
export function cap<Result>(result: Result, options?: CapOptions): Result;
export function cap(result: unknown, options: CapOptions = {}): unknown {
  return run("cap", result, options);
}

/** The text of the original behind an `offload://` reference, or a part of it. */
export function retrieve(reference: string, options: RetrieveOptions = {}): string {
  return run("retrieve", reference, options);
}
