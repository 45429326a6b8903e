// The options and the report. Generated from src/settings/options.rs and schemas/check.schema.json.

export interface Warnings {
  /** Is told what could not be fixed or stored. Default: `console.warn`. */
  onWarning?: (warning: string) => void;
}

/** The options for one tool, under `tools`. */
export interface ToolOptions {
  /** The rules that do not apply to this tool: ids, globs for them, or `*` for all. */
  exempt?: string | readonly string[];
  /** With `pass`, this tool's results and output schema are left alone. Default: cap. */
  results?: "cap" | "pass";
  /** The most tokens in a result. Default: 10000 unless a limit in bytes is given; a proxy follows its client. */
  maxResultTokens?: number;
  /** The most bytes in a result. */
  maxResultBytes?: number;
}

/** The options of `check` and `rewrite`. */
export interface SchemaOptions extends Warnings {
  /** The providers that must load the tools: names from `schemacap profiles`, or files. */
  profile?: string | readonly string[];
  /** The most levels that a schema may have. Default: 10, unless a profile is given. */
  maxDepth?: number;
  /** What counts as a level. Default: json. */
  count?: "json" | "written" | "containers";
  /** The most bytes that a schema may have, as compact JSON. */
  maxSchemaBytes?: number;
  /** The most characters in the description of a tool. */
  maxDescriptionChars?: number;
  /** The most tokens in all names, descriptions and input schemas together. */
  maxCatalogTokens?: number;
  /** Keep only the tools whose names match. */
  only?: string | readonly string[];
  /** Leave out the tools whose names match. */
  hide?: string | readonly string[];
  /** What becomes of a subschema that cannot be kept whole. Default: portable. */
  cut?: "portable" | "keep" | "any" | "types";
  /** The most bytes for the sketch that describes a cut subschema; 0 for none. Default: 160. */
  hintBytes?: number;
  /** Prove that each changed schema accepts every call that the original accepts. */
  prove?: boolean;
}

/** The options of `cap`. */
export interface CapOptions extends Warnings {
  /** The most tokens in a result. Default: 10000 unless a limit in bytes is given; a proxy follows its client. */
  maxResultTokens?: number;
  /** The most bytes in a result. */
  maxResultBytes?: number;
  /** The most bytes in an image, a sound or a PDF, which count toward no other limit. A larger image is scaled down. Default: 1 MiB. */
  maxMediaBytes?: number;
  /** The most pixels on either side of an image. A larger image is scaled down. Default: 8000, or less if a profile says so. */
  maxImageSide?: number;
  /** Put the lines and records that contain this text first. */
  focus?: string | readonly string[];
  /** Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate. */
  keep?: string | readonly string[];
  /** How tokens are counted. Default: o200k. */
  tokenizer?: "o200k" | "chars4";
  /** Take the input as plain text, such as a test log. Default: in the packages, true for a string. */
  text?: boolean;
  /** The tool's output schema, which `structuredContent` must go on satisfying. */
  outputSchema?: object;
  /** Have notices tell the model to call the tool of this name, instead of running `schemacap retrieve`. */
  retrieveTool?: string;
  /** The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder. */
  store?: string;
  /** How long an original is kept, such as 12h or 30d. Default: 7d. */
  storeMaxAge?: string;
  /** Above this size, the oldest originals go. Default: 1 GiB. */
  storeMaxBytes?: number;
  /** Store nothing, so that what is cut cannot be retrieved. */
  noStore?: boolean;
}

/** The options of `retrieve`. */
export interface RetrieveOptions extends Warnings {
  /** Only the value at this JSON Pointer. */
  pointer?: string;
  /** Only these lines of the decoded text, counted from 1: `7`, `7-20`, or `7-` for all from there. */
  lines?: string;
  /** Only the lines that match, with their numbers. The syntax is that of Rust's `regex` crate. */
  grep?: string;
  /** Also this many lines before and after each match. */
  context?: number;
  /** The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder. */
  store?: string;
  /** How long an original is kept, such as 12h or 30d. Default: 7d. */
  storeMaxAge?: string;
  /** Above this size, the oldest originals go. Default: 1 GiB. */
  storeMaxBytes?: number;
}

/** The options of `compact`. */
export interface CompactOptions extends Warnings {
  /** Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate. */
  keep?: string | readonly string[];
  /** How tokens are counted. Default: o200k. */
  tokenizer?: "o200k" | "chars4";
  /** Have notices tell the model to call the tool of this name, instead of running `schemacap retrieve`. */
  retrieveTool?: string;
  /** How much is done to the conversation. An agent's line leaves old turns alone until its window is nearly full. Default: full. */
  policy?: "naive" | "cap" | "cap+errors" | "full" | "cache";
  /** The model's context window, in tokens. An agent's line assumes none. Default: 32000. */
  window?: number;
  /** A result with more tokens than this becomes a preview. Default: 1500. */
  capAbove?: number;
  /** The most tokens in a preview. Default: 750. */
  preview?: number;
  /** How many of the last turns always stay and keep their results. Default: 2. */
  recentTurns?: number;
  /** Above this percentage of the window, the oldest turns go. Default: 85. */
  dropAbove?: number;
  /** Shorten this many turns at a time, so that a prompt cache lasts between the steps. Default: 1. */
  elideBatch?: number;
  /** The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder. */
  store?: string;
  /** How long an original is kept, such as 12h or 30d. Default: 7d. */
  storeMaxAge?: string;
  /** Above this size, the oldest originals go. Default: 1 GiB. */
  storeMaxBytes?: number;
  /** Store nothing, so that what is cut cannot be retrieved. */
  noStore?: boolean;
}

/** The options of `Budget`. */
export interface BudgetOptions extends Warnings {
  /** The most tokens in a result. Default: 10000 unless a limit in bytes is given; a proxy follows its client. */
  maxResultTokens?: number;
  /** The most bytes in a result. */
  maxResultBytes?: number;
  /** The most bytes in an image, a sound or a PDF, which count toward no other limit. A larger image is scaled down. Default: 1 MiB. */
  maxMediaBytes?: number;
  /** The most pixels on either side of an image. A larger image is scaled down. Default: 8000, or less if a profile says so. */
  maxImageSide?: number;
  /** Put the lines and records that contain this text first. */
  focus?: string | readonly string[];
  /** Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate. */
  keep?: string | readonly string[];
  /** How tokens are counted. Default: o200k. */
  tokenizer?: "o200k" | "chars4";
  /** Have notices tell the model to call the tool of this name, instead of running `schemacap retrieve`. */
  retrieveTool?: string;
  /** The most tokens that all the results of one model reply may have. Default: none in a proxy, 30000 in a `Budget`, and for an agent a quarter of its window up to 30000. */
  replyTokens?: number;
  /** The most bytes that all the results of one model reply may have. */
  replyBytes?: number;
  /** The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder. */
  store?: string;
  /** How long an original is kept, such as 12h or 30d. Default: 7d. */
  storeMaxAge?: string;
  /** Above this size, the oldest originals go. Default: 1 GiB. */
  storeMaxBytes?: number;
  /** Store nothing, so that what is cut cannot be retrieved. */
  noStore?: boolean;
}

/** The options of the line for an agent framework. */
export interface AgentOptions extends Warnings {
  /** The providers that must load the tools: names from `schemacap profiles`, or files. */
  profile?: string | readonly string[];
  /** The most levels that a schema may have. Default: 10, unless a profile is given. */
  maxDepth?: number;
  /** What counts as a level. Default: json. */
  count?: "json" | "written" | "containers";
  /** The most bytes that a schema may have, as compact JSON. */
  maxSchemaBytes?: number;
  /** The most characters in the description of a tool. */
  maxDescriptionChars?: number;
  /** The most tokens in all names, descriptions and input schemas together. */
  maxCatalogTokens?: number;
  /** What becomes of a subschema that cannot be kept whole. Default: portable. */
  cut?: "portable" | "keep" | "any" | "types";
  /** The most bytes for the sketch that describes a cut subschema; 0 for none. Default: 160. */
  hintBytes?: number;
  /** Prove that each changed schema accepts every call that the original accepts. */
  prove?: boolean;
  /** By the name of a tool, the options for that tool alone. */
  tools?: Record<string, ToolOptions>;
  /** The most tokens in a result. Default: 10000 unless a limit in bytes is given; a proxy follows its client. */
  maxResultTokens?: number;
  /** The most bytes in a result. */
  maxResultBytes?: number;
  /** Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate. */
  keep?: string | readonly string[];
  /** How tokens are counted. Default: o200k. */
  tokenizer?: "o200k" | "chars4";
  /** Have notices tell the model to call the tool of this name, instead of running `schemacap retrieve`. */
  retrieveTool?: string;
  /** The most tokens that all the results of one model reply may have. Default: none in a proxy, 30000 in a `Budget`, and for an agent a quarter of its window up to 30000. */
  replyTokens?: number;
  /** The most bytes that all the results of one model reply may have. */
  replyBytes?: number;
  /** How much is done to the conversation. An agent's line leaves old turns alone until its window is nearly full. Default: full. */
  policy?: "naive" | "cap" | "cap+errors" | "full" | "cache";
  /** The model's context window, in tokens. An agent's line assumes none. Default: 32000. */
  window?: number;
  /** How many of the last turns always stay and keep their results. Default: 2. */
  recentTurns?: number;
  /** Above this percentage of the window, the oldest turns go. Default: 85. */
  dropAbove?: number;
  /** Shorten this many turns at a time, so that a prompt cache lasts between the steps. Default: 1. */
  elideBatch?: number;
  /** The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder. */
  store?: string;
  /** How long an original is kept, such as 12h or 30d. Default: 7d. */
  storeMaxAge?: string;
  /** Above this size, the oldest originals go. Default: 1 GiB. */
  storeMaxBytes?: number;
}

/** The options of `protect`. */
export interface SharedProtectOptions extends Warnings {
  /** The providers that must load the tools: names from `schemacap profiles`, or files. */
  profile?: string | readonly string[];
  /** The most levels that a schema may have. Default: 10, unless a profile is given. */
  maxDepth?: number;
  /** What counts as a level. Default: json. */
  count?: "json" | "written" | "containers";
  /** The most bytes that a schema may have, as compact JSON. */
  maxSchemaBytes?: number;
  /** The most characters in the description of a tool. */
  maxDescriptionChars?: number;
  /** The most tokens in all names, descriptions and input schemas together. */
  maxCatalogTokens?: number;
  /** Keep only the tools whose names match. */
  only?: string | readonly string[];
  /** Leave out the tools whose names match. */
  hide?: string | readonly string[];
  /** What becomes of a subschema that cannot be kept whole. Default: portable. */
  cut?: "portable" | "keep" | "any" | "types";
  /** The most bytes for the sketch that describes a cut subschema; 0 for none. Default: 160. */
  hintBytes?: number;
  /** Prove that each changed schema accepts every call that the original accepts. */
  prove?: boolean;
  /** The server's name, which keeps this server's retrieval tool apart from those of others. */
  name?: string;
  /** What to do with a call that the original schema rejects. Default: pass. */
  calls?: "pass" | "repair" | "check";
  /** Let results and output schemas pass, and add no tool. */
  noResultCap?: boolean;
  /** Also cap the text of `resources/read`. */
  capResources?: boolean;
  /** The file that gets a JSON line for each rewritten tool, cut result and retrieval. Default: for the proxy, one in the user's cache folder. */
  log?: string;
  /** By the name of a tool, the options for that tool alone. */
  tools?: Record<string, ToolOptions>;
  /** The most tokens in a result. Default: 10000 unless a limit in bytes is given; a proxy follows its client. */
  maxResultTokens?: number;
  /** The most bytes in a result. */
  maxResultBytes?: number;
  /** The most bytes in an image, a sound or a PDF, which count toward no other limit. A larger image is scaled down. Default: 1 MiB. */
  maxMediaBytes?: number;
  /** The most pixels on either side of an image. A larger image is scaled down. Default: 8000, or less if a profile says so. */
  maxImageSide?: number;
  /** Put the lines and records that contain this text first. */
  focus?: string | readonly string[];
  /** Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate. */
  keep?: string | readonly string[];
  /** How tokens are counted. Default: o200k. */
  tokenizer?: "o200k" | "chars4";
  /** The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder. */
  store?: string;
  /** How long an original is kept, such as 12h or 30d. Default: 7d. */
  storeMaxAge?: string;
  /** Above this size, the oldest originals go. Default: 1 GiB. */
  storeMaxBytes?: number;
  /** Store nothing, so that what is cut cannot be retrieved. */
  noStore?: boolean;
}

/** A depth by each count. A recursive schema has none. */
export interface Depths {
  json: number | null;
  written: number | null;
  containers: number | null;
}

/** The size of one tool's input schema. */
export interface Measurement {
  source: string;
  name: string;
  /** Null for a recursive schema. */
  depth: number | null;
  /** The input schema as compact JSON. */
  bytes: number;
  depths: Depths;
}

/** A rule that a tool breaks, or the whole list. */
export interface Finding {
  rule: string;
  severity: "error" | "warning";
  source: string;
  /** Null in a finding about the whole catalog. */
  tool: string | null;
  /** A JSON Pointer into the tool's input schema. */
  pointer: string;
  line: number;
  /** In characters. */
  column: number;
  message: string;
  /** Further places in this tool that break the rule. */
  more: number;
  /** The flags with which rewrite fixes it. */
  mend: string | null;
  profiles: string[];
  /** The provider's own error text, where known. */
  provider_error: string | null;
  /** The field of the tool that `pointer` leads into. Absent for the input schema. */
  field?: "outputSchema" | "description";
  /** The place in the input schema as an author names it, such as steps[].action(Webhook).retry. Absent if no argument reaches it. */
  path?: string;
}

/** What `check` returns, and `schemacap check --format json` prints. */
export interface Report {
  version: 1;
  tools: Measurement[];
  findings: Finding[];
  /** Files that held no tool list. */
  skipped: number;
}
