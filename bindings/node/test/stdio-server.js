import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { makeServer } from "./servers.js";

const [kind, store] = process.argv.slice(2);
const make = () => makeServer(kind, { store, toolsFirst: true });
if (kind.startsWith("1")) await make().connect(new StdioServerTransport());
else serveStdio(make);
