// Loads `proxy --listen` with many clients at once, and reports lost calls and memory. Linux only; no packages.
//   node benches/listen.mjs SCHEMACAP [CALLS] [SETUP...]
// With `--serve`, this is the server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { Agent, createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const CLIENTS = 200;
const SETUPS = ["url-sessions", "url-credentials", "command-anonymous"];
const LARGE_EVERY = 100;
const LOG = Array.from({ length: 600 }, (_, n) => `PASS case ${n} (${n % 70} ms)\n`).join("");
const META = { "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} };

function answer(line) {
  const { id, method, params } = JSON.parse(line);
  const { tag, isLarge } = params.arguments ?? {};
  const result = method === "initialize"
    ? { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "bench", version: "1" } }
    : { content: [{ type: "text", text: `<${tag}>\n${isLarge ? LOG : ""}` }] };
  return JSON.stringify({ jsonrpc: "2.0", id, result });
}

function serve(kind) {
  if (kind === "command") return createInterface({ input: process.stdin }).on("line", (line) => console.log(answer(line)));
  const server = createServer({ keepAliveTimeout: 120_000 }, async (asked, reply) => {
    reply.setHeader("content-type", "application/json").end(answer(await text(asked)));
  }).listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
}

const firstLine = async (input) => (await once(createInterface({ input }), "line"))[0];

async function measure(schemacap, calls, setup) {
  const [kind, clients] = setup.split("-");
  const serving = [fileURLToPath(import.meta.url), "--serve", kind];
  const hosted = kind === "url" && spawn(process.execPath, serving);
  const server = hosted ? ["--url", await firstLine(hosted.stdout)] : ["--", process.execPath, ...serving];
  const store = mkdtempSync(join(tmpdir(), "schemacap-bench-"));
  const proxy = spawn(schemacap, ["proxy", "--listen", "0", "--max-result-bytes", "4000", "--store", store, ...server]);
  const ended = once(proxy, "exit");
  const agent = new Agent({ keepAlive: true });
  try {
    const url = (await firstLine(proxy.stderr)).match(/http:\S+/)[0];
    const post = async (headers, id, method, params) => {
      const signal = AbortSignal.timeout(60_000);
      const asked = request(url, { method: "POST", agent, signal, headers: { "content-type": "application/json", ...headers } });
      const [reply] = await once(asked.end(JSON.stringify({ jsonrpc: "2.0", id, method, params })), "response");
      return { session: reply.headers["mcp-session-id"], message: JSON.parse(await text(reply)) };
    };
    const megabytes = () => Math.round(readFileSync(`/proc/${proxy.pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1] / 102.4) / 10;
    const memory = [];
    let [done, lost] = [0, 0];
    const start = performance.now();
    await Promise.all(Array.from({ length: CLIENTS }, async (_, client) => {
      const headers = clients === "sessions"
        ? { "mcp-session-id": (await post({}, 0, "initialize", { protocolVersion: "2025-11-25" })).session }
        : { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "log" };
      if (clients === "credentials") headers.authorization = `Bearer client-${client}`;
      // Every client counts its ids from 1, so a mix-up shows as another call's tag.
      for (let id = 1; id <= calls / CLIENTS; id++) {
        const [tag, isLarge] = [`${client}.${id}`, (client + id) % LARGE_EVERY === 0];
        const params = { name: "log", arguments: { tag, isLarge }, _meta: clients === "sessions" ? undefined : META };
        const { message } = await post(headers, id, "tools/call", params).catch(() => ({}));
        const shown = JSON.stringify(message?.result ?? "");
        const isRight = message?.id === id && shown.includes(`<${tag}>`) && shown.includes("offload://") === isLarge;
        if (!isRight || shown.length > 4000) lost++;
        if (++done % (calls / 10) === 0) memory.push(megabytes());
      }
    }));
    const perSecond = Math.round(done / ((performance.now() - start) / 1000));
    console.log(JSON.stringify({ setup, calls: done, lost, perSecond, megabytes: memory }));
    // Each client remembers 256 calls, so memory may rise for the first 51,200.
    if (lost || memory.at(-1) > memory[5] * 1.1) process.exitCode = 1;
  } finally {
    agent.destroy();
    proxy.kill();
    await ended;
    if (hosted) hosted.kill();
    rmSync(store, { recursive: true });
  }
}

const [first, second = "100000", ...setups] = process.argv.slice(2);
if (first === "--serve") serve(second);
else for (const setup of setups.length ? setups : SETUPS) await measure(first, Number(second), setup);
