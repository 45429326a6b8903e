import { createMcpHandler } from "@modelcontextprotocol/server";
import { cap, check, retrieve, rewrite } from "schemacap";
import { makeServer } from "./servers.js";

const JOBS = { cap, check, retrieve, rewrite };

export default {
  async fetch(request, env) {
    const name = new URL(request.url).pathname.slice(1);
    if (name in JOBS) {
      try {
        return Response.json(JOBS[name](...(await request.json())));
      } catch (error) {
        return Response.json({ error: error.message });
      }
    }
    const kv = name === "shared" ? env.KV : undefined;
    return createMcpHandler(() => makeServer("2.x McpServer", { kv })).fetch(request);
  },
};
