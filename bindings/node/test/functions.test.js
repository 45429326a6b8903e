import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { test } from "node:test";
import { cap, check, retrieve, rewrite } from "schemacap";
import { deepSchema, deepValue, LOG, nested, ROWS, referenceIn } from "./fixtures.js";
import { command, newFolder } from "./helpers.js";

const RESULT = { content: [{ type: "text", text: LOG }], structuredContent: { rows: ROWS } };
const quiet = { onWarning() {} };
const toolWith = (inputSchema) => [{ name: "tool", inputSchema }];
const ring = (length) =>
  Object.fromEntries(
    Array.from({ length }, (_, n) => [
      n,
      { type: "object", properties: { a: { $ref: `#/$defs/${(n + 1) % length}` } } },
    ]),
  );
const flagsFor = (options) =>
  Object.entries(options).map(([key, value]) => `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}=${value}`);

for (const path of process.env.CATALOGS.split("\n")) {
  test(`the same output as the command on ${basename(path)}`, () => {
    const catalog = JSON.parse(readFileSync(path, "utf8"));
    for (const options of [{ maxDepth: 4 }, { profile: "all" }]) {
      const printed = (...args) => JSON.parse(command([...args, ...flagsFor(options)], JSON.stringify(catalog)).stdout);
      const unnamed = (report) => JSON.stringify(report, (key, value) => (key === "source" ? undefined : value));
      assert.equal(unnamed(check(catalog, options)), unnamed(printed("check", "--format=json")));
      assert.equal(JSON.stringify(rewrite(catalog, { ...options, ...quiet })), JSON.stringify(printed("rewrite")));
    }
  });
}

test("cap gives the same output as the command", () => {
  for (const options of [{ maxResultTokens: 700 }, { maxResultBytes: 2000 }]) {
    const flags = ["cap", "--retrieve-tool=read", ...flagsFor(options)];
    const capped = (value) => cap(value, { ...options, retrieveTool: "read" });
    assert.deepEqual(capped(RESULT), JSON.parse(command(flags, JSON.stringify(RESULT)).stdout));
    assert.equal(capped(LOG), command([...flags, "--text"], LOG).stdout);
  }
});

test("the package and the command share the user's store", () => {
  const ours = referenceIn(cap(`ours\n${LOG}`, { maxResultBytes: 1000 }));
  assert.equal(command(["retrieve", ours]).stdout, `ours\n${LOG}`);
  const theirs = referenceIn(command(["cap", "--text", "--max-result-bytes=1000"], `theirs\n${LOG}`).stdout);
  assert.equal(retrieve(theirs), `theirs\n${LOG}`);
  assert.match(retrieve(theirs, { lines: "1" }), /theirs/);
});

test("originals are private, expire and are swept", () => {
  const store = join(newFolder(), "store");
  const options = { store, maxResultBytes: 1000, storeMaxBytes: Math.round(LOG.length * 2.5) };
  const reference = referenceIn(cap(LOG, options));
  const originals = () => readdirSync(store, { recursive: true }).filter((name) => name.endsWith(".txt"));
  const files = () => originals().map((name) => join(store, name));
  assert.deepEqual(
    [store, ...files()].map((path) => statSync(path).mode & 0o777),
    [0o700, 0o600],
  );
  utimesSync(files()[0], 0, 0);
  assert.equal(retrieve(reference, { store }), LOG);
  for (const start of "abcd") cap(start + LOG, options);
  assert.equal(files().length, 2);
  assert.throws(() => retrieve(reference, { store }), /expired/);
});

test("a store that cannot be written gives a warning, on standard error by default", (t) => {
  const store = join(newFolder(), "file");
  writeFileSync(store, "");
  const warn = t.mock.method(console, "warn", () => {});
  assert.ok(cap(LOG, { store, maxResultBytes: 1000 }).length <= 1000);
  assert.match(warn.mock.calls[0].arguments[0], /^schemacap: what was cut cannot be retrieved.*(ENOTDIR|EEXIST)/);
});

test("bad options and input throw", () => {
  const tools = toolWith({ type: "object" });
  assert.throws(() => check(tools, { maxDept: 3 }), /maxDepth/);
  assert.throws(() => check(tools, { maxDepth: "deep" }), /maxDepth/);
  assert.throws(() => check(tools, { maxDepth: Number.NaN }), /maxDepth/);
  assert.throws(() => check(tools, { profile: "opnai" }), /openai/);
  assert.throws(() => check(tools, { profile: "./absent.json" }), /absent.json.*ENOENT/);
  assert.throws(() => check(tools, 3), /options must be an object/);
  assert.throws(() => rewrite(undefined), /needs a JSON value/);
  assert.throws(() => rewrite(7), /tools/);
  assert.throws(() => retrieve("../secret"), /is no reference/);
});

test("the deepest input that is read does not overflow the stack", () => {
  const schemas = [
    deepSchema(495),
    { type: "object", properties: { a: nested(990, (items) => ({ type: "array", items }), { type: "string" }) } },
    { type: "object", properties: { a: nested(990, (not) => ({ not }), { type: "string" }) } },
    { type: "object", properties: { a: nested(495, (inner) => ({ anyOf: [inner, { type: "null" }] }), {}) } },
    { type: "object", default: deepValue(990, 1), properties: { a: { const: deepValue(990, 1) } } },
    { type: "object", properties: { a: { $ref: "#" }, b: { type: "array", items: { $ref: "#" } } } },
    { type: "object", properties: { a: { $ref: "#/$defs/0" } }, $defs: ring(300) },
  ];
  for (const schema of schemas) {
    assert.equal(check(toolWith(schema)).findings[0].rule, "max-depth");
    for (const options of [{ prove: true }, { profile: "all" }, { maxDepth: 900 }]) {
      const { findings } = check(rewrite(toolWith(schema), { ...options, ...quiet }), options);
      assert.ok(!findings.some(({ rule }) => rule === "max-depth"));
    }
  }
  const result = { content: [], structuredContent: deepValue(998, LOG) };
  for (const outputSchema of [undefined, { properties: { a: { $ref: "#" } } }]) {
    assert.ok(JSON.stringify(cap(result, { maxResultBytes: 20_000, outputSchema })).length <= 20_000);
  }
  assert.throws(() => check(toolWith(deepSchema(600))), /1,?000/);
});

test("an overflow leaves the next call unharmed", () => {
  const tools = toolWith(deepSchema(495));
  const expected = check(tools);
  const endless = toolWith({ type: "object", properties: { a: { $ref: "#/$defs/0" } }, $defs: ring(30_000) });
  for (let round = 0; round < 3; round++) assert.throws(() => check(endless), /too deep or too large/);
  assert.deepEqual(check(tools), expected);
});

test("require gives the same functions", () => {
  assert.equal(createRequire(import.meta.url)("schemacap").check, check);
});
