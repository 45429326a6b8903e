// The types that are not generated, beside those that are.
import type { SharedProtectOptions } from "./generated.js";

export type * from "./generated.js";

/** A Cloudflare KV namespace fits as it is. */
export interface KeyValueStore {
  get(key: string): Promise<string | null | undefined>;
  /** `expirationTtl` is in seconds. */
  put(key: string, value: string, options: { expirationTtl: number }): Promise<unknown>;
}

/** The options of `protect`. */
export interface ProtectOptions extends SharedProtectOptions {
  /** Holds originals too, for servers whose instances share no disk or memory. */
  kv?: KeyValueStore;
}

/** A tool as MCP lists it. */
export interface ToolDefinition {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}
