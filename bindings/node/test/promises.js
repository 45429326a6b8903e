import assert from "node:assert/strict";
import { check } from "schemacap";
import { deepValue, LOG, ROWS, referenceIn } from "./fixtures.js";
import { OPTIONS } from "./servers.js";

/** All that `protect` promises, as a client of a server from servers.js sees it. */
export async function assertProtected(client) {
  const call = (name, args = {}) => client.callTool({ name, arguments: args });
  const read = async (args) => (await call("schemacap_retrieve", args)).content[0].text;
  const capped = async (name) => {
    const result = await call(name);
    assert.ok(!result.isError && Buffer.byteLength(JSON.stringify(result)) <= OPTIONS.maxResultBytes);
    return result;
  };

  const { tools } = await client.listTools();
  assert.deepEqual(tools.map(({ name }) => name).sort(), ["deep", "log", "rows", "schemacap_retrieve"]);
  assert.deepEqual(check(tools, { maxDepth: OPTIONS.maxDepth }).findings, []);
  assert.match(await read({ ref: "schema://deep", pointer: "/properties/a".repeat(8) }), /number/);

  assert.equal((await call("deep", deepValue(8, 1))).content[0].text, "ran");
  assert.equal((await call("deep", deepValue(8, "below the cut"))).isError, true);

  const log = await capped("log");
  assert.match(JSON.stringify(log), /FAIL case 1700/);
  assert.ok((await read({ ref: referenceIn(log), grep: "case 2345 " })).includes(LOG.split("\n")[2345]));

  // The client validates this against the output schema that it was given.
  const rows = await capped("rows");
  assert.ok(rows.structuredContent.rows.length > 5 && rows.structuredContent.rows.length < ROWS.length);
  assert.match(await read({ ref: referenceIn(rows), pointer: "/structuredContent/rows/444" }), /row 444/);
}
