// The functions that need no state.
import { encode, type OnString } from "./json.js";
import { readOptions, withWasm } from "./runtime.js";
import type { CapOptions, CompactOptions, Report, RetrieveOptions, SchemaOptions, Warnings } from "./types.js";

/** The value in the library's output, whose text is empty if the value is `given` itself. */
export function answer<T>([text, ...warnings]: readonly string[], given: unknown, warn: (text: string) => void): T {
  for (const warning of warnings) warn(warning);
  return text ? JSON.parse(text) : (given as T);
}

export function run<T>(job: string, input: unknown, options: Warnings, onString?: OnString): T {
  const { json, warn } = readOptions(options);
  const text = encode(input, onString);
  if (text === undefined) throw new TypeError(`${job} needs a JSON value, not ${typeof input}`);
  const output = withWasm((wasm) => wasm.run(job, text, json));
  return answer(output, input, warn);
}

/** Measures tools, and finds what breaks a limit or a provider's rule. */
export function check(tools: object, options: SchemaOptions = {}): Report {
  return run("check", tools, options);
}

/** Copies tools, with JSON Schemas that fit and that accept every call that the originals accept. */
export function rewrite<Tools extends object>(tools: Tools, options: SchemaOptions = {}): Tools {
  return run("rewrite", tools, options);
}

/** Gives a tool's result, a JSON value or a text itself if it fits, and otherwise stores it and gives a cut copy. */
export function cap(result: string, options?: CapOptions): string;
export function cap<Result>(result: Result, options?: CapOptions): Result;
export function cap(result: unknown, options: CapOptions = {}): unknown {
  return run("cap", result, options);
}

/** The text of the original behind an `offload://` reference, or a part of it. */
export function retrieve(reference: string, options: RetrieveOptions = {}): string {
  return run("retrieve", reference, options);
}

/**
 * Gives the arguments of a call themselves if `schema` accepts them, and otherwise a repaired copy. If they stay
 * invalid, it throws an error whose message is meant for the model.
 */
export function repair(args: unknown, schema: object): unknown {
  const call = [args, JSON.parse(encode(schema) ?? "null")];
  const repaired = run("repair", call, {});
  return repaired === call ? args : withOriginals(repaired, args, "");
}

/** `repaired` with the caller's own value, such as a date, wherever the repair changed nothing. */
function withOriginals(repaired: unknown, given: unknown, path: string): unknown {
  if (encode(given) === JSON.stringify(repaired)) return given;
  if (Number.isInteger(repaired) && !Number.isSafeInteger(repaired)) {
    throw new Error(`${path || "The value"}: the number is too large for this tool to read exactly`);
  }
  if (typeof repaired !== "object" || repaired === null) return repaired;
  const child = (value: unknown, key: string | number) =>
    withOriginals(
      value,
      typeof given === "object" ? (given as Record<string, unknown>)?.[key] : null,
      `${path}/${key}`,
    );
  if (Array.isArray(repaired)) return repaired.map(child);
  return Object.fromEntries(Object.entries(repaired).map(([key, value]) => [key, child(value, key)]));
}

interface Viewed {
  view: unknown;
  key: string | null;
  unchanged: (number | null)[];
}

/** Runs a job that gives a view. A message that stays is the caller's own, and bytes and URLs keep their types. */
export function view<Log extends object>(job: string, log: Log, options: Warnings): Log {
  const originals = new Map<string, unknown>();
  const { view, key, unchanged } = run<Viewed>(job, log, options, (name, text, original) => {
    originals.set(`${name}:${text}`, original);
  });
  const revived = (value: unknown): unknown =>
    originals.size === 0
      ? value
      : JSON.parse(JSON.stringify(value), (name, item) =>
          typeof item === "string" ? (originals.get(`${name}:${item}`) ?? item) : item,
        );
  const listOf = (holder: unknown): unknown => (key ? (holder as Record<string, unknown>)[key] : holder);
  const [given, shown] = [listOf(log), listOf(view)];
  if (!Array.isArray(given) || !Array.isArray(shown)) return revived(view) as Log;
  const messages = unchanged.map((index, at) => (index === null ? revived(shown[at]) : given[index]));
  return (key ? { ...log, [key]: messages } : messages) as Log;
}

/** The view that a model reads next, of a list of messages or of a request that holds one. */
export function compact<Log extends object>(messages: Log, options: CompactOptions = {}): Log {
  return view("compact", messages, options);
}
