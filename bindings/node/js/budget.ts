// One budget for the results of all the tools that a model calls in one reply.
import type { Exports, Budget as Inner } from "./glue.js";
import { answer } from "./jobs.js";
import { encode } from "./json.js";
import { readOptions, withWasm } from "./runtime.js";
import type { BudgetOptions, ToolDefinition } from "./types.js";

function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/**
 * Holds each result to its own limit, and all the results of one reply to one total. Calls that run at the same time
 * get equal shares. Use one budget for each conversation.
 */
export class Budget {
  /** The tool that the notices name. Offer it to the model, and answer its calls with `retrieve`. */
  readonly retrieveTool: ToolDefinition;
  readonly #options: ReturnType<typeof readOptions>;
  /** A failed call leaves a new instance of the module, in which the budget is made again. */
  readonly #inner = new WeakMap<Exports, Inner>();

  constructor(options: BudgetOptions = {}) {
    this.#options = readOptions(options);
    this.retrieveTool = JSON.parse(this.#with((budget) => budget.retrieveTool()));
  }

  /** Starts a reply, with the whole budget. */
  reset(): void {
    this.#with((budget) => budget.reset());
  }

  /** Returns `tool`, sync or async, with its result capped. A result that fits is returned itself, and a cut one as JSON. */
  wrap<This, Args extends unknown[], Result>(
    tool: (this: This, ...args: Args) => Result,
  ): (this: This, ...args: Args) => Result {
    const begin = () => this.#with((budget) => budget.begin());
    const { warn } = this.#options;
    return function (...args) {
      const running = begin();
      const cap = (result: unknown): unknown => {
        const text = encode(result);
        if (text === undefined) return result;
        const output = withWasm(() => running.cap(text));
        return answer(output, result, warn);
      };
      let later: Promise<unknown> | undefined;
      try {
        const result = tool.apply(this, args);
        if (!isPromise(result)) return cap(result) as Result;
        later = Promise.resolve(result).then(cap);
        return later.finally(() => running.free()) as Result;
      } finally {
        if (!later) running.free();
      }
    };
  }

  /** Answers a call of the retrieval tool, within the limit and the budget. The text also tells of a bad call. */
  retrieve(args: unknown): string {
    return JSON.parse(this.#with((budget) => budget.retrieve(encode(args) ?? "null")));
  }

  #with<T>(work: (budget: Inner) => T): T {
    return withWasm((wasm) => {
      const budget = this.#inner.get(wasm) ?? new wasm.Budget(this.#options.json);
      this.#inner.set(wasm, budget);
      return work(budget);
    });
  }
}
