import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer as McpServerV1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { protect } from "schemacap";
import { deepValue, referenceIn } from "./fixtures.js";
import { newFolder } from "./helpers.js";
import { assertProtected } from "./promises.js";
import { INFO, KINDS, makeServer } from "./servers.js";

const STDIO_SERVER = fileURLToPath(new URL("stdio-server.js", import.meta.url));

async function connect(t, client, transport) {
  await client.connect(transport);
  t.after(() => client.close());
  return client;
}

async function inMemory(t, server) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await server.connect(far);
  return connect(t, new ClientV1(INFO), near);
}

async function listen(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return new URL(`http://127.0.0.1:${server.address().port}/mcp`);
}

const fromFetch = (handle) => async (request, response) => {
  const { method, headers, url } = request;
  const body = method === "POST" ? request : undefined;
  const reply = await handle(new Request(`http://${headers.host}${url}`, { method, headers, body, duplex: "half" }));
  response.writeHead(reply.status, Object.fromEntries(reply.headers)).flushHeaders();
  Readable.from(reply.body ?? []).pipe(response);
};

for (const kind of Object.keys(KINDS)) {
  const stdio = () => ({ command: process.execPath, args: [STDIO_SERVER, kind, newFolder()] });

  if (kind.startsWith("1")) {
    test(`${kind} over stdio`, async (t) => {
      await assertProtected(await connect(t, new ClientV1(INFO), new StdioV1(stdio())));
    });

    test(`${kind} over HTTP, with a session`, async (t) => {
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
      await makeServer(kind).connect(transport);
      const url = await listen(t, (request, response) => transport.handleRequest(request, response));
      await assertProtected(await connect(t, new ClientV1(INFO), new HttpV1(url)));
    });

    test(`${kind} over HTTP, made for each request`, async (t) => {
      const url = await listen(t, async (request, response) => {
        const server = makeServer(kind);
        const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
        response.on("close", () => server.close());
        await server.connect(transport);
        await transport.handleRequest(request, response);
      });
      await assertProtected(await connect(t, new ClientV1(INFO), new HttpV1(url)));
    });
    continue;
  }

  test(`${kind} over HTTP, with a session`, async (t) => {
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
    await makeServer(kind).connect(transport);
    t.after(() => transport.close());
    const url = await listen(t, fromFetch(transport.handleRequest.bind(transport)));
    await assertProtected(await connect(t, new Client(INFO), new StreamableHTTPClientTransport(url)));
  });

  for (const mode of ["legacy", { pin: "2026-07-28" }]) {
    const client = () => new Client(INFO, { versionNegotiation: { mode } });

    test(`${kind} over stdio, ${mode.pin ?? mode}`, async (t) => {
      await assertProtected(await connect(t, client(), new StdioClientTransport(stdio())));
    });

    test(`${kind} over HTTP, made for each request, ${mode.pin ?? mode}`, async (t) => {
      const url = await listen(t, fromFetch(createMcpHandler(() => makeServer(kind)).fetch));
      await assertProtected(await connect(t, client(), new StreamableHTTPClientTransport(url)));
    });
  }
}

test("a server that is already connected", async (t) => {
  const server = new McpServerV1(INFO);
  KINDS["1.x McpServer"][1](server);
  const client = await inMemory(t, server);
  assert.equal(protect(server, { maxDepth: 5, maxResultBytes: 3000 }), server);
  await assertProtected(client);
});

test("a server that connects a second time", async (t) => {
  const server = makeServer("1.x McpServer");
  await (await inMemory(t, server)).close();
  await assertProtected(await inMemory(t, server));
});

test("calls at once get their own results", async (t) => {
  const client = await inMemory(t, makeServer("1.x McpServer", { calls: "repair" }));
  const [log, deep] = await Promise.all([
    client.callTool({ name: "log", arguments: {} }),
    client.callTool({ name: "deep", arguments: { a: JSON.stringify(deepValue(7, 1)) } }),
  ]);
  assert.ok(referenceIn(log));
  assert.equal(deep.content[0].text, "ran");
});

test("a hidden tool is neither listed nor run", async (t) => {
  const client = await inMemory(t, makeServer("1.x Server", { hide: "log" }));
  assert.ok(!(await client.listTools()).tools.some(({ name }) => name === "log"));
  await assert.rejects(client.callTool({ name: "log", arguments: {} }), /log/);
});

test("progress and cancelling pass through", async (t) => {
  const server = protect(new McpServerV1(INFO));
  const cancelled = new Promise((resolve) => {
    server.registerTool("wait", {}, async ({ signal, sendNotification, _meta }) => {
      const aborted = once(signal, "abort");
      await sendNotification({ method: "notifications/progress", params: { ..._meta, progress: 1 } });
      resolve(await aborted.then(() => signal.reason));
      return { content: [] };
    });
  });
  const client = await inMemory(t, server);
  const control = new AbortController();
  const options = { signal: control.signal, onprogress: () => control.abort("enough") };
  await assert.rejects(client.callTool({ name: "wait" }, undefined, options));
  assert.equal(await cancelled, "enough");
});

test("a key-value store carries originals between instances", async (t) => {
  const values = new Map();
  const kv = { get: async (key) => values.get(key), put: async (key, value) => values.set(key, value) };
  const instance = () => inMemory(t, makeServer("1.x McpServer", { kv, store: newFolder() }));
  const ref = referenceIn(await (await instance()).callTool({ name: "log", arguments: {} }));
  const found = await (await instance()).callTool({ name: "schemacap_retrieve", arguments: { ref, grep: "2345" } });
  assert.match(found.content[0].text, /PASS case 2345 é/);
});

test("a key-value store that fails gives warnings, and the local copy serves", async (t) => {
  const [warnings, fail] = [[], () => Promise.reject(new Error("down"))];
  const options = { kv: { get: fail, put: fail }, onWarning: (warning) => warnings.push(warning) };
  const client = await inMemory(t, makeServer("1.x McpServer", options));
  await assertProtected(client);
  const absent = await client.callTool({ name: "schemacap_retrieve", arguments: { ref: "0".repeat(16) } });
  assert.equal(absent.isError, true);
  assert.match(warnings.join(), /refused an original: Error: down.*cannot be read/);
});

test("mistakes throw at the line itself", () => {
  assert.throws(() => protect({}), /needs an McpServer or a Server/);
  assert.throws(() => protect(new McpServerV1(INFO), { maxDept: 3 }), /maxDepth/);
  assert.throws(() => protect(new McpServerV1(INFO), { kv: {} }), /`get` and `put`/);
  assert.throws(() => protect(protect(new McpServerV1(INFO)).server), /already protected/);
});
