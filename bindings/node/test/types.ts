// Compiled against the installed package, and never run.
import { Server as ServerV1 } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer as McpServerV1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { type CallToolResult, McpServer, Server, type Tool } from "@modelcontextprotocol/server";
import { generateText, type LanguageModel, type ModelMessage, tool } from "ai";
import { Budget, cap, check, compact, protect, retrieve, rewrite } from "schemacap";
import { capped } from "schemacap/ai";
import { z } from "zod";

declare const tools: Tool[];
declare const result: CallToolResult;
const info = { name: "types", version: "1" };

protect(new McpServerV1(info), { maxDepth: 5 }) satisfies McpServerV1;
protect(new ServerV1(info)) satisfies ServerV1;
protect(new McpServer(info), { profile: ["openai"], maxResultTokens: 500 }) satisfies McpServer;
protect(new Server(info)) satisfies Server;
rewrite(tools, { cut: "keep" }) satisfies Tool[];
cap(result) satisfies CallToolResult;
check(tools).findings[0].severity satisfies "error" | "warning";
retrieve("offload://0", { lines: "1-2" }) satisfies string;

declare const model: LanguageModel;
declare const messages: ModelMessage[];
const search = tool({ inputSchema: z.object({ query: z.string() }), execute: ({ query }) => query.length });
compact(messages, { window: 8000 }) satisfies ModelMessage[];
new Budget({ replyTokens: 900 }).wrap(async (query: string) => query)("a") satisfies Promise<string>;
generateText(capped({ model, tools: { search }, messages }, { profile: "openai" })).then(
  ({ staticToolResults }) => staticToolResults[0].output satisfies number,
);

// @ts-expect-error: a misspelled option
check(tools, { maxDept: 5 });
// @ts-expect-error: not a server
protect(tools);
