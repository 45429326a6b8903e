// Runs a guard on the messages of one transport.
import type { Exchange, Exports, Guard } from "./glue.js";
import { download, type Lender, upload } from "./kv.js";
import { recordWrites, type Written, withWasm } from "./runtime.js";
import type { KeyValueStore } from "./types.js";

type Id = string | number;

export interface Message {
  jsonrpc: "2.0";
  id?: Id;
  method?: string;
  params?: { requestId?: Id };
  result?: unknown;
  error?: unknown;
}

export interface Settings {
  json: string;
  warn: (warning: string) => void;
  kv: KeyValueStore | undefined;
  store: string | undefined;
}

interface Step {
  warnings: string[];
  forward?: true;
  ask?: Pick<Message, "method" | "params">;
  answer?: Pick<Message, "result" | "error">;
  pass?: true;
}

/** What the SDK's transports tell of a request. Its version 1 has `requestInfo`, and its version 2 `request`. */
interface Extra {
  authInfo?: { token?: string };
  request?: { headers: Headers };
  requestInfo?: { headers: Headers | Record<string, string | string[] | undefined> };
}

/** The headers as pairs of a name and a value, or `null` for a transport that is not HTTP. */
function headersOf(extra: Extra | undefined): [string, string][] | null {
  const headers = (extra?.request ?? extra?.requestInfo)?.headers;
  if (!headers) return null;
  const entries = Symbol.iterator in headers ? [...(headers as Iterable<[string, string]>)] : Object.entries(headers);
  return entries.map(([name, value]) => [name, String(value)]);
}

interface Pending {
  id: Id;
  request: Message;
  /** The transport's facts about the request, such as who sent it. */
  extra: unknown;
  exchange?: Exchange;
  /** The instance that the exchange lives in. */
  wasm?: Exports;
}

const INTERNAL_ERROR = -32603;

export class Connection {
  readonly #pending = new Map<Id, Pending>();
  #guard: { wasm: Exports; guard: Guard } | undefined;
  /** The parameters of the client's `initialize`. */
  #greeting: unknown;

  constructor(
    private readonly settings: Settings,
    private readonly toServer: (message: Message, extra: unknown) => void,
    private readonly toClient: (message: Message, options?: unknown) => Promise<void>,
  ) {}

  async fromClient(request: Message, extra: unknown): Promise<void> {
    const { id, method, params } = request;
    if (method === "initialize") this.#greeting = params;
    if (method === "notifications/cancelled" && params?.requestId !== undefined) this.#end(params.requestId);
    if (id === undefined || method === undefined || !withWasm((wasm) => wasm.isGuarded(method))) {
      return this.toServer(request, extra);
    }
    this.#end(id);
    const pending: Pending = { id, request, extra };
    this.#pending.set(id, pending);

    const { kv, store, warn } = this.settings;
    let lend: Lender | undefined;
    if (kv) {
      try {
        const names = withWasm((wasm) => this.#exchange(pending, wasm).missingFiles());
        if (names.length > 0) lend = await download(kv, names, store);
      } catch (error) {
        warn(`the key-value store cannot be read: ${error}`);
      }
      if (this.#pending.get(id) !== pending) return;
    }
    return this.#advance(pending, { lend });
  }

  fromServer(reply: Message, options: unknown): Promise<void> {
    const pending = reply.id === undefined || reply.method !== undefined ? undefined : this.#pending.get(reply.id);
    return pending ? this.#advance(pending, { reply, options }) : this.toClient(reply, options);
  }

  close(): void {
    for (const id of this.#pending.keys()) this.#end(id);
    withWasm((wasm) => this.#guard?.wasm === wasm && this.#guard.guard.free());
    this.#guard = undefined;
  }

  async #advance(
    pending: Pending,
    { reply, options, lend = (work) => work() }: { reply?: Message; options?: unknown; lend?: Lender | undefined },
  ): Promise<void> {
    const { id, request, extra } = pending;
    const { kv, warn } = this.settings;
    const written: Written[] = [];
    let step: Step;
    try {
      step = lend(() => recordWrites(kv && written, () => this.#step(pending, reply)));
      for (const warning of step.warnings) warn(warning);
    } catch (error) {
      // Passing the reply on would break the limit.
      step = { warnings: [], answer: { error: { code: INTERNAL_ERROR, message: String(error) } } };
    }
    // Each request of the guard's takes the client's id in turn, so that cancelling and progress find it.
    if (step.forward) return this.toServer(request, extra);
    if (step.ask) return this.toServer({ jsonrpc: "2.0", id, ...step.ask }, extra);

    this.#end(id);
    // The client may ask another isolate as soon as it has the reference.
    for (const original of written) {
      if (kv) await upload(kv, original).catch((error) => warn(`the key-value store refused an original: ${error}`));
    }
    return this.toClient(step.pass && reply ? reply : { jsonrpc: "2.0", id, ...step.answer }, options);
  }

  #step(pending: Pending, reply: Message | undefined): Step {
    const text = reply && JSON.stringify({ result: reply.result, error: reply.error });
    return JSON.parse(withWasm((wasm) => this.#exchange(pending, wasm).step(text)));
  }

  #exchange(pending: Pending, wasm: Exports): Exchange {
    if (this.#guard?.wasm !== wasm) this.#guard = { wasm, guard: new wasm.Guard(this.settings.json) };
    if (!pending.exchange) {
      const { method, params = {} } = pending.request;
      const extra = pending.extra as Extra | undefined;
      const caller = { headers: headersOf(extra), token: extra?.authInfo?.token, initialize: this.#greeting };
      pending.exchange = this.#guard.guard.begin(String(method), JSON.stringify(params), JSON.stringify(caller));
      pending.wasm = wasm;
    }
    if (pending.wasm !== wasm) throw new Error("schemacap lost this request when another one failed");
    return pending.exchange;
  }

  #end(id: Id): void {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    if (pending) withWasm((wasm) => pending.wasm === wasm && pending.exchange?.free());
  }
}
