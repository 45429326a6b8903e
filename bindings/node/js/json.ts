// Values on their way to the library. JSON.stringify would make `{}` of a Map or a promise, and nonsense of a zod schema.

/** The keys under which a tool has a schema. The root's key is the empty one. */
const SCHEMA_KEYS = new Set(["", "inputSchema", "input_schema", "parameters", "outputSchema"]);
const AI_SDK_SCHEMA = Symbol.for("vercel.ai.schema");
/** The bytes that one call of String.fromCharCode can safely take. */
const CHUNK_BYTES = 1 << 13;

/** A schema of zod, Valibot, ArkType or another library that follows Standard Schema. */
interface StandardSchema {
  "~standard": { vendor: string; jsonSchema?: { input(options: { target: string }): object } };
}

/** Is told of each value that has become a string, such as the bytes of an image. */
export type OnString = (key: string, text: string, original: unknown) => void;

function base64(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    binary += String.fromCharCode(...bytes.subarray(at, at + CHUNK_BYTES));
  }
  return btoa(binary);
}

function jsonSchemaOf(key: string, schema: StandardSchema): object {
  const { vendor, jsonSchema } = schema["~standard"];
  if (jsonSchema && SCHEMA_KEYS.has(key)) return jsonSchema.input({ target: "draft-2020-12" });
  throw new TypeError(`\`${key || "the value"}\` is a ${vendor} schema; convert it to JSON Schema first`);
}

/** `shown` is `value` after its own `toJSON`, if it has one. */
function plain(key: string, value: unknown, shown: unknown): unknown {
  if (typeof value === "bigint") return value.toString();
  if (value === null || (typeof value !== "object" && typeof value !== "function")) return shown;
  // The JSON Schema that zod makes is a plain object with a hidden `~standard`.
  const isPlain = Object.getPrototypeOf(value) === Object.prototype && !Object.keys(value).includes("~standard");
  if (!isPlain && "~standard" in value) return jsonSchemaOf(key, value as StandardSchema);
  if (AI_SDK_SCHEMA in value && "jsonSchema" in value) return plain(key, value.jsonSchema, value.jsonSchema);
  if (value instanceof Uint8Array) return base64(value);
  if (value instanceof ArrayBuffer) return base64(new Uint8Array(value));
  if (shown !== value) return shown;
  if (value instanceof Map) {
    return [...value.keys()].every((name) => typeof name === "string") ? Object.fromEntries(value) : [...value];
  }
  if (value instanceof Set) return [...value];
  if (ArrayBuffer.isView(value) && Symbol.iterator in value) return [...(value as Iterable<unknown>)];
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  if (value instanceof RegExp || value instanceof URLSearchParams) return String(value);
  if (value instanceof Headers) return Object.fromEntries(value);
  // A promise, a stream or a generator names itself, and has no content to read now.
  const isThenable = "then" in value && typeof value.then === "function";
  const kind = isThenable ? "Promise" : (value as { [Symbol.toStringTag]?: string })[Symbol.toStringTag];
  if (kind && typeof value === "object" && (isThenable || Object.keys(value).length === 0)) {
    throw new TypeError(`\`${key || "the value"}\` is a ${kind}, and no JSON; await or read it first`);
  }
  return shown;
}

/** Compact JSON, or nothing for `undefined` and a function. */
export function encode(value: unknown, onString?: OnString): string | undefined {
  return JSON.stringify(value, function (this: Record<string, unknown>, key, shown) {
    const original = this[key];
    const converted = plain(key, original, shown);
    if (typeof converted === "string" && typeof original !== "string") onString?.(key, converted, original);
    return converted;
  });
}
