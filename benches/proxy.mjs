// Times a call through the proxy beside the same call made directly. `benches/run` starts it.
// With no arguments, this is the server.
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const SIZES = [["tiny", 20, 2000], ["83 KB", 83_000, 400], ["1 MB", 1_000_000, 60]];

async function serve() {
  const line = (n) => `${n === 1000 ? "FAIL" : "PASS"} src/part-${n % 90}.test.ts > case ${n} (${n % 70} ms)\n`;
  const log = Array.from({ length: 30_000 }, (_, n) => line(n)).join("");
  const server = new Server({ name: "bench", version: "1" }, { capabilities: { tools: {} } });
  const count = { type: "integer", minimum: 0 };
  const inputSchema = { type: "object", properties: { bytes: count, round: count }, required: ["bytes"] };
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: "log", inputSchema }] }));
  // No two results are alike, so the proxy has to store each one.
  server.setRequestHandler(CallToolRequestSchema, ({ params: { arguments: { bytes, round } } }) =>
    ({ content: [{ type: "text", text: `run ${round}\n${log.slice(0, bytes)}` }] }));
  await server.connect(new StdioServerTransport());
}

async function connect([command, ...args]) {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command, args }));
  return client;
}

async function measure(schemacap, store) {
  const server = [process.execPath, fileURLToPath(import.meta.url)];
  const clients = {
    direct: await connect(server),
    proxied: await connect([schemacap, "proxy", "--max-result-bytes", "4000", "--store", store, "--", ...server]),
    checked: await connect([schemacap, "proxy", "--calls", "check", "--store", store, "--", ...server]),
  };
  const median = (samples) => samples.sort((a, b) => a - b)[samples.length >> 1];
  const rows = [];
  for (const [size, bytes, rounds] of SIZES) {
    const times = { direct: [], proxied: [], checked: [] };
    for (let round = 0; round < rounds; round++) {
      for (const [way, client] of Object.entries(clients)) {
        if (way === "checked" && size !== "tiny") continue;
        const start = performance.now();
        await client.callTool({ name: "log", arguments: { bytes, round } });
        times[way].push(performance.now() - start);
      }
    }
    rows.push({ size, direct: median(times.direct), proxied: median(times.proxied), checked: median(times.checked) });
  }
  await Promise.all(Object.values(clients).map((client) => client.close()));
  console.log(JSON.stringify(rows));
}

const [schemacap, store] = process.argv.slice(2);
await (schemacap ? measure(schemacap, store) : serve());
