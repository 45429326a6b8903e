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
  experimental_activeTools?: string[];
  system?: unknown;
  instructions?: unknown;
  prepareStep?: PrepareStepFunction;
  experimental_prepareStep?: PrepareStepFunction;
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
  let fixing: Promise<ToolDefinition[]> | undefined;

  const prepareStep: PrepareStepFunction = async (step) => {
    const own = await (given.prepareStep ?? given.experimental_prepareStep)?.(step);
    fixing ??= fix(tools, options);
    const active = own?.activeTools ?? given.activeTools ?? given.experimental_activeTools;
    const names = active ?? Object.keys(given.tools ?? {});
    const sent = (await fixing).filter(({ name }) => name === retrieval.name || names.includes(name));
    const whole = own?.messages ?? step.messages;
    const system = own?.system ?? given.system ?? given.instructions;
    const { messages } = view("agent-view", { system, tools: sent, messages: whole }, options);
    // An empty list of active tools asks for a final answer, and a model may take no tools at all.
    const isWhole = messages.length === whole.length && messages.every((message, at) => message === whole[at]);
    const offersRetrieval = names.length > 0 || (!active && !isWhole);
    return { ...own, messages, activeTools: offersRetrieval ? [...new Set([...names, retrieval.name])] : [] };
  };
  return { ...settings, tools, prepareStep };
}

/**
 * Gives each of `tools` a schema that the provider takes, and returns their definitions. A call is still validated
 * against the original. A schema may be a promise, so this waits for the first step, before which no tool is read.
 */
async function fix(tools: ToolSet, options: AgentOptions): Promise<ToolDefinition[]> {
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
    return { ...(fixed[at] as ToolDefinition), providerOptions: one.providerOptions };
  });
}
