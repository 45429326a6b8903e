// Both major versions of the SDK speak to a transport through the same public members, so the hook is there.
import { Connection, type Message, type Settings } from "./connection.js";
import { readOptions, withWasm } from "./runtime.js";
import type { ProtectOptions } from "./types.js";

interface Transport {
  start(): Promise<void>;
  send(message: Message, options?: unknown): Promise<void>;
  onmessage?: (message: Message, extra?: unknown) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
}

interface Server {
  connect(transport: Transport, ...rest: unknown[]): Promise<void>;
  transport?: Transport;
  /** An `McpServer` holds the low-level one. */
  server?: Server;
}

const protectedServers = new WeakSet<Server>();

/** The transport is changed in place, since the SDK knows some by their identity. */
function intercept(transport: Transport, settings: Settings): void {
  const { onmessage, onclose, send } = transport;
  const connection = new Connection(settings, (...call) => onmessage?.(...call), send.bind(transport));
  transport.onmessage = (message, extra) => {
    connection.fromClient(message, extra).catch((error) => transport.onerror?.(error));
  };
  transport.send = (message, options) => connection.fromServer(message, options);
  transport.onclose = () => {
    connection.close();
    onclose?.();
  };
}

/**
 * Makes an `McpServer` or a `Server` of the official SDK advertise capped schemas, cap its results and offer
 * `schemacap_retrieve`. The server still validates calls against its full schemas. Returns the server.
 */
export function protect<S extends { connect(transport: never): Promise<void> }>(
  server: S,
  options: ProtectOptions = {},
): S {
  const outer = server as unknown as Server | undefined;
  const inner = typeof outer?.server?.connect === "function" ? outer.server : outer;
  if (typeof inner?.connect !== "function")
    throw new TypeError("protect needs an McpServer or a Server of the MCP SDK");
  if (protectedServers.has(inner)) throw new Error("this server is already protected");

  const kv = options?.kv;
  if (kv !== undefined && (typeof kv?.get !== "function" || typeof kv.put !== "function")) {
    throw new TypeError("the option `kv` must have the methods `get` and `put`");
  }
  const { json, warn } = readOptions(kv ? ({ ...options, kv: undefined } as ProtectOptions) : options);
  const settings: Settings = { json, warn, kv, store: options.store };
  // A bad option fails here, and not at the first request.
  withWasm((wasm) => new wasm.Guard(json).free());
  protectedServers.add(inner);

  if (inner.transport) intercept(inner.transport, settings);
  const connect = inner.connect.bind(inner);
  inner.connect = async (transport, ...rest) => {
    // The SDK sets its callbacks and then starts the transport, which may deliver messages at once.
    const { start } = transport;
    transport.start = () => {
      intercept(transport, settings);
      return start.call(transport);
    };
    try {
      await connect(transport, ...rest);
    } finally {
      transport.start = start;
    }
  };
  return server;
}
