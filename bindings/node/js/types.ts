export interface Warnings {
  /** Is told what could not be mended or stored. By default, `console.warn`. */
  onWarning?: (warning: string) => void;
}

/** The flags of `schemacap check` and `schemacap rewrite`. */
export interface SchemaOptions extends Warnings {
  /** By default 10, unless a profile is given. */
  maxDepth?: number;
  /** What counts as a level. By default `json`. */
  count?: "json" | "written" | "containers";
  maxSchemaBytes?: number;
  maxDescriptionChars?: number;
  maxCatalogTokens?: number;
  /** Providers whose rules must be met, by name or as paths of profile files. */
  profile?: string | readonly string[];
  /** Globs of the tools to keep. */
  only?: string | readonly string[];
  /** Globs of the tools to leave out. */
  hide?: string | readonly string[];
  /** What stands where a schema is cut. By default `portable`. */
  cut?: "portable" | "keep" | "any" | "types";
  /** The most bytes that a description spends on sketching what was cut. */
  hintBytes?: number;
  /** Prove that each rewritten schema accepts all that its original does. */
  prove?: boolean;
}

export interface StoreOptions extends Warnings {
  /** The folder of originals. By default the command's. Edge runtimes ignore it. */
  store?: string;
  /** Such as `12h`. By default `7d`. */
  storeMaxAge?: string;
  /** Above this size the oldest originals go. By default 1 GiB, and 16 MiB on edge runtimes. */
  storeMaxBytes?: number;
}

export interface ResultOptions extends StoreOptions {
  /** By default 10,000, unless a limit in bytes is given. */
  maxResultTokens?: number;
  maxResultBytes?: number;
  /** An image or audio block up to this size passes whole. By default 1 MiB. */
  maxMediaBytes?: number;
  tokenizer?: "o200k" | "chars4";
  /** Regular expressions, in Rust's syntax, for lines to keep as failure lines. */
  keep?: string | readonly string[];
  /** Lines and records that contain this text come first. */
  focus?: string | readonly string[];
  /** Store nothing, so that what is cut cannot be retrieved. */
  noStore?: boolean;
}

/** The flags of `schemacap cap`. */
export interface CapOptions extends ResultOptions {
  /** Whether a string is plain text, as by default, or a JSON value. */
  text?: boolean;
  /** The schema that `structuredContent` must go on satisfying. */
  outputSchema?: object;
  /** Notices tell the model to call this tool, instead of the command. */
  retrieveTool?: string;
}

/** The flags of `schemacap retrieve`. */
export interface RetrieveOptions extends StoreOptions {
  /** A JSON Pointer. */
  pointer?: string;
  /** `7`, `7-20`, or `7-` for all from there. */
  lines?: string;
  /** A regular expression, in Rust's syntax. */
  grep?: string;
  /** The lines to show around each match. */
  context?: number;
}

/** A Cloudflare KV namespace fits as it is. */
export interface KeyValueStore {
  get(key: string): Promise<string | null | undefined>;
  /** `expirationTtl` is in seconds. */
  put(key: string, value: string, options: { expirationTtl: number }): Promise<unknown>;
}

/** The flags of `schemacap proxy`. */
export interface ProtectOptions extends SchemaOptions, ResultOptions {
  /** What to do with a call that the original schema refuses. */
  calls?: "pass" | "repair" | "check";
  /** Ends the retrieval tool's name, for a client that has several servers. */
  name?: string;
  /** Leave results alone. */
  noResultCap?: boolean;
  /** Holds originals too, for servers whose instances share no disk or memory. */
  kv?: KeyValueStore;
}

export interface Measurement {
  source: string;
  name: string;
  /** Null for a recursive schema. */
  depth: number | null;
  /** The input schema as compact JSON. */
  bytes: number;
  depths: Record<"json" | "written" | "containers", number | null>;
}

export interface Finding {
  rule: string;
  severity: "error" | "warning";
  source: string;
  /** Null in a finding about the whole catalog. */
  tool: string | null;
  /** A JSON Pointer into the input schema, or into `field`. */
  pointer: string;
  field?: "outputSchema" | "description";
  line: number;
  column: number;
  message: string;
  /** Further places in this tool that break the rule. */
  more: number;
  /** The flags with which the command mends it. */
  mend: string | null;
  profiles: string[];
  provider_error: string | null;
}

/** What `schemacap check --format json` prints. */
export interface Report {
  version: 1;
  tools: Measurement[];
  findings: Finding[];
  skipped: number;
}
