// One line for the AI SDK: `generateText(capped({ model, tools, prompt }, { profile: "openai" }))`.
import { asSchema, type JSONSchema7, jsonSchema, type PrepareStepFunction, type ToolSet, tool } from "ai";
// The package's own entry chooses the runtime.
import "schemacap";
import { run, view } from "./jobs.js";
import type { AgentOptions, ToolDefinition } from "./types.js";

/** What `capped` reads of the settings of `generateText`, `streamText` or `ToolLoopAgent`. */
interface Settings {
  tools?: ToolSet;
  activeTools?: string[];
  system?: unknown;
  instructions?: unknown;
  prepareStep?: PrepareStepFunction;
}

/**
 * Copies the settings of `generateText`, `streamText` or a `ToolLoopAgent`, with fixed schemas, the retrieval tool,
 * and a bounded view of the history at each step. The steps and the response's messages keep every result whole.
 */
export function capped<const Given extends object>(settings: Given, options: AgentOptions = {}): Given {
  const given: Settings = settings;
  const retrieval = run<ToolDefinition>("agent-retrieve-tool", null, options);
  const all: ToolSet = {
    ...given.tools,
    [retrieval.name]: tool({
      description: retrieval.description,
      inputSchema: jsonSchema(retrieval.inputSchema),
      execute: (args) => run<string>("agent-retrieve", args, options),
    }),
  };
  const tools = Object.fromEntries(Object.entries(all).map(([name, one]) => [name, { ...one }]));
  let fixing: Promise<object[]> | undefined;
  const withRetrieval = (names?: string[]) => names && [...new Set([...names, retrieval.name])];

  const prepareStep: PrepareStepFunction = async (step) => {
    const own = await given.prepareStep?.(step);
    fixing ??= fix(tools, options);
    const system = own?.system ?? given.system ?? given.instructions;
    const request = { system, tools: await fixing, messages: own?.messages ?? step.messages };
    const { messages } = view("agent-view", request, options);
    return { ...own, messages, activeTools: withRetrieval(own?.activeTools ?? given.activeTools) };
  };
  return { ...settings, tools, prepareStep };
}

/**
 * Gives each of `tools` a schema that the provider takes, and returns their definitions. A call is still validated
 * against the original. A schema may be a promise, so this waits for the first step, before which no tool is read.
 */
async function fix(tools: ToolSet, options: AgentOptions): Promise<object[]> {
  const own = Object.entries(tools).filter(([, one]) => one.type !== "provider");
  const definitions = await Promise.all(
    own.map(async ([name, { description, inputSchema }]) => ({
      name,
      description,
      inputSchema: await asSchema(inputSchema).jsonSchema,
    })),
  );
  const fixed = run<ToolDefinition[]>("agent-tools", definitions, options);
  return own.map(([, one], at) => {
    const { description, inputSchema } = fixed[at] as ToolDefinition;
    one.description = description;
    if (JSON.stringify(inputSchema) !== JSON.stringify(definitions[at]?.inputSchema)) {
      one.inputSchema = jsonSchema(inputSchema as JSONSchema7, { validate: asSchema(one.inputSchema).validate });
      // A widened schema has open objects, which strict mode refuses.
      if (one.strict) one.strict = false;
    }
    return { ...fixed[at], providerOptions: one.providerOptions };
  });
}
