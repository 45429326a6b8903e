// Compiled against the installed package, and never run.
import { Server as ServerV1 } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer as McpServerV1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { type CallToolResult, McpServer, Server, type Tool } from "@modelcontextprotocol/server";
import { cap, check, protect, retrieve, rewrite } from "schemacap";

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

// @ts-expect-error: a misspelled option
check(tools, { maxDept: 5 });
// @ts-expect-error: not a server
protect(tools);
