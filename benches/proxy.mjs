// Times a call through the proxy beside the same call made directly. `benches/run` starts it.
// With no arguments, this is the server.
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const SIZES = [
  { size: "tiny", bytes: 20, rounds: 2000, ways: ["direct", "bytes", "checked"] },
  { size: "83 KB", bytes: 83_000, rounds: 600, ways: ["direct", "bytes", "tokens", "piped"] },
  { size: "1 MB", bytes: 1_000_000, rounds: 60, ways: ["direct", "bytes"] },
];
const FIRST_ROUNDS = 7;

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

function commandFor(way) {
  const server = [process.execPath, fileURLToPath(import.meta.url)];
  const proxy = (...flags) => [schemacap, "proxy", ...flags, "--store", store, "--", ...server];
  return {
    direct: server,
    bytes: proxy("--max-result-bytes", "4000"),
    tokens: proxy("--max-result-tokens", "10000"),
    checked: proxy("--calls", "check"),
    piped: ["sh", "-c", 'cat | "$@" | cat', "sh", ...server],
  }[way];
}

async function connect(way) {
  const [command, ...args] = commandFor(way);
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command, args }));
  return client;
}

let calls = 0;

async function timeCall(client, bytes) {
  const start = performance.now();
  await client.callTool({ name: "log", arguments: { bytes, round: calls++ } });
  return performance.now() - start;
}

const median = (samples) => samples.sort((a, b) => a - b)[samples.length >> 1];
const medians = (samples) => Object.fromEntries(Object.entries(samples).map(([name, all]) => [name, median(all)]));

async function steady({ bytes, rounds, ways }) {
  const clients = await Promise.all(ways.map(connect));
  const times = Object.fromEntries(ways.map((way) => [way, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [index, way] of ways.entries()) times[way].push(await timeCall(clients[index], bytes));
  }
  await Promise.all(clients.map((client) => client.close()));
  return medians(times);
}

// The binary's own pages are shared by all proxies, and so are left out. Only Linux tells them apart.
function privateBytes(pid) {
  const status = `/proc/${pid}/status`;
  return existsSync(status) ? 1024 * Number(readFileSync(status, "utf8").match(/RssAnon:\s*(\d+)/)[1]) : 0;
}

async function first() {
  const samples = { direct: [], tokens: [], privateBytes: [] };
  for (let round = 0; round < FIRST_ROUNDS; round++) {
    for (const way of ["direct", "tokens"]) {
      const client = await connect(way);
      // Warms the server, and is too short for the proxy to count its tokens.
      await timeCall(client, 20);
      samples[way].push(await timeCall(client, 83_000));
      if (way === "tokens") samples.privateBytes.push(privateBytes(client.transport.pid));
      await client.close();
    }
  }
  return medians(samples);
}

async function measure() {
  const measured = { steady: {}, first: await first() };
  for (const row of SIZES) measured.steady[row.size] = await steady(row);
  console.log(JSON.stringify(measured));
}

const [schemacap, store] = process.argv.slice(2);
await (schemacap ? measure() : serve());
