// The same three tools on each kind of server. Also runs in workerd.
import { Server as ServerV1 } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer as McpServerV1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { McpServer, Server } from "@modelcontextprotocol/server";
import { protect } from "schemacap";
import { z } from "zod";
import { LOG, nested, ROWS } from "./fixtures.js";

export const INFO = { name: "test", version: "1" };
export const OPTIONS = { maxDepth: 5, maxResultBytes: 3000 };

const text = (text) => ({ content: [{ type: "text", text }] });
const TOOLS = {
  deep: { inputSchema: nested(8, (a) => z.object({ a }), z.number()), run: () => text("ran") },
  log: { inputSchema: z.object({}), run: () => text(LOG) },
  rows: {
    inputSchema: z.object({}),
    outputSchema: z.object({ rows: z.array(z.object({ id: z.number(), title: z.string() })) }),
    run: () => ({ ...text(JSON.stringify({ rows: ROWS })), structuredContent: { rows: ROWS } }),
  },
};

function register(server) {
  for (const [name, { run, ...schemas }] of Object.entries(TOOLS)) server.registerTool(name, schemas, run);
}

function handle(server, list, call) {
  const tools = Object.entries(TOOLS).map(([name, { inputSchema, outputSchema }]) => ({
    name,
    inputSchema: z.toJSONSchema(inputSchema),
    outputSchema: outputSchema && z.toJSONSchema(outputSchema),
  }));
  server.setRequestHandler(list, () => ({ tools }));
  server.setRequestHandler(call, ({ params }) => {
    const { error } = TOOLS[params.name].inputSchema.safeParse(params.arguments);
    return error ? { ...text(error.message), isError: true } : TOOLS[params.name].run();
  });
}

const lowLevel = { capabilities: { tools: {} } };
export const KINDS = {
  "1.x McpServer": [() => new McpServerV1(INFO), register],
  "1.x Server": [
    () => new ServerV1(INFO, lowLevel),
    (server) => handle(server, ListToolsRequestSchema, CallToolRequestSchema),
  ],
  "2.x McpServer": [() => new McpServer(INFO), register],
  "2.x Server": [() => new Server(INFO, lowLevel), (server) => handle(server, "tools/list", "tools/call")],
};

export function makeServer(kind, { toolsFirst = false, ...options } = {}) {
  const [make, addTools] = KINDS[kind];
  const server = make();
  if (toolsFirst) addTools(server);
  protect(server, { ...OPTIONS, ...options });
  if (!toolsFirst) addTools(server);
  return server;
}
