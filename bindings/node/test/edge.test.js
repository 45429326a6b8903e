import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { build } from "esbuild";
import { cap, rewrite } from "schemacap";
import { deepSchema, deepValue, LOG, referenceIn } from "./fixtures.js";
import { newFolder } from "./helpers.js";
import { assertProtected } from "./promises.js";
import { INFO } from "./servers.js";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const [values, ports] = [new Map(), {}];
const namespace = createServer(async (request, response) => {
  const [key] = request.url.split("?");
  if (request.method === "PUT") values.set(key, await text(request));
  response.writeHead(values.has(key) ? 200 : 404).end(values.get(key));
});
let workerd;

before(async () => {
  const folder = newFolder();
  // With this platform, a `node:` import fails the build.
  await build({
    entryPoints: [here("worker.js")],
    outdir: folder,
    bundle: true,
    format: "esm",
    platform: "browser",
    conditions: ["workerd"],
    loader: { ".wasm": "copy" },
    assetNames: "[name]",
  });
  copyFileSync(here("workerd.capnp"), join(folder, "workerd.capnp"));
  await once(namespace.listen(0, "127.0.0.1"), "listening");
  const args = ["serve", "workerd.capnp", "--control-fd=3", `--external-addr=kv=127.0.0.1:${namespace.address().port}`];
  const binary = createRequire(import.meta.url)("workerd").default;
  workerd = spawn(binary, args, { cwd: folder, stdio: ["ignore", "inherit", "inherit", "pipe"] });
  for await (const line of createInterface(workerd.stdio[3])) {
    const { socket, port } = JSON.parse(line);
    ports[socket] = port;
    if (ports.one && ports.two) break;
  }
});

after(() => {
  workerd?.kill("SIGKILL");
  namespace.close();
});

const url = (isolate, path) => new URL(`http://127.0.0.1:${ports[isolate]}/${path}`);
const run = async (job, ...args) =>
  (await fetch(url("one", job), { method: "POST", body: JSON.stringify(args) })).json();

async function connect(t, isolate, path) {
  const client = new Client(INFO, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  await client.connect(new StreamableHTTPClientTransport(url(isolate, path)));
  t.after(() => client.close());
  return client;
}

test("a protected server runs in workerd", async (t) => {
  await assertProtected(await connect(t, "one", "mcp"));
});

test("another isolate finds an original only through KV", async (t) => {
  const ref = referenceIn(await (await connect(t, "one", "shared")).callTool({ name: "log", arguments: {} }));
  const call = { name: "schemacap_retrieve", arguments: { ref, grep: "2345" } };
  assert.equal((await (await connect(t, "two", "mcp")).callTool(call)).isError, true);
  assert.match((await (await connect(t, "two", "shared")).callTool(call)).content[0].text, /PASS case 2345 é/);
});

test("the functions give what they give on Node, on deep input too", async () => {
  const tools = [{ name: "deep", inputSchema: deepSchema(495) }];
  assert.deepEqual(await run("rewrite", tools), rewrite(tools));
  for (const result of [LOG, deepValue(990, LOG)]) {
    const options = { maxResultTokens: 500 };
    assert.equal(JSON.stringify(await run("cap", result, options)), JSON.stringify(cap(result, options)));
  }
});

test("the oldest originals leave memory", async () => {
  const options = { maxResultBytes: 1000, storeMaxBytes: LOG.length * 3 };
  const references = [];
  for (const start of "abcde") references.push(referenceIn(await run("cap", start + LOG, options)));
  assert.match((await run("retrieve", references[0])).error, /not in the store/);
  assert.equal(await run("retrieve", references[4]), `e${LOG}`);
});
