import assert from "node:assert/strict";
import { test } from "node:test";
import { generateText, stepCountIs, ToolLoopAgent, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { Budget, cap, check, compact, repair, retrieve, rewrite } from "schemacap";
import { capped } from "schemacap/ai";
import { z } from "zod";
import { referenceIn } from "./fixtures.js";
import { command } from "./helpers.js";

const FACT = "case 1137 gave the coupon 7610";
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const LOG = times(3000, (n) => `case ${n} gave the coupon ${(n * 7919) % 10007}\n`).join("");

test("calls share a budget until it is reset", async () => {
  const budget = new Budget({ replyBytes: 15_000 });
  const read = budget.wrap(async (n) => `run ${n}\n${LOG}`);
  await assert.rejects(budget.wrap(() => Promise.reject(new Error("no page"))));
  for (let reply = 0; reply < 2; reply++) {
    const results = await Promise.all(times(15, read));
    assert.ok(results.join("").length > 7000 && results.join("").length <= 15_000);
    assert.ok(results[0].includes(budget.retrieveTool.name));
    budget.reset();
    assert.match(budget.retrieve({ ref: referenceIn(results[0]), grep: "case 1137 " }), /7610/);
    budget.reset();
  }
});

test("what is no JSON is converted or refused by name", () => {
  for (const value of [new Map([[1, 2]]), new Date(0), { big: 1n }, new URLSearchParams("a=b"), new Headers()]) {
    assert.equal(cap(value), value);
  }
  const cut = cap({ notes: new Map([["log", LOG]]) }, { maxResultBytes: 900 });
  assert.deepEqual(JSON.parse(retrieve(referenceIn(JSON.stringify(cut)))), { notes: { log: LOG } });
  assert.throws(() => cap(Promise.resolve("late")), /Promise/);
  const schema = z.object({ limit: z.number().max(50) });
  assert.equal(rewrite([{ name: "a", inputSchema: schema }])[0].inputSchema.properties.limit.maximum, 50);
  assert.throws(() => rewrite([{ name: "a", inputSchema: schema.shape }]), /`limit` is a zod schema/);
  assert.deepEqual(repair({ limit: "8" }, schema), { limit: 8 });
  assert.throws(() => repair({ limit: 80 }, schema), /\/limit/);
});

test("a view is the command's, and keeps bytes and the caller's own messages", () => {
  const result = { type: "tool-result", toolCallId: "1", toolName: "test", output: { type: "text", value: LOG } };
  const messages = [
    { role: "user", content: "Go." },
    { role: "tool", content: [result] },
  ];
  assert.deepEqual(compact(messages), JSON.parse(command(["compact"], JSON.stringify(messages)).stdout));
  const image = { type: "image", image: new Uint8Array([1, 2, 3]) };
  const view = compact([messages[0], { role: "user", content: [result, image] }]);
  assert.equal(view[0], messages[0]);
  assert.equal(view[1].content[1].image, image.image);
});

const Filter = z.object({ anyOf: z.lazy(() => z.array(Filter)) });
const tools = {
  readLog: tool({
    inputSchema: z.object({ run: z.number(), where: Filter.optional() }),
    execute: ({ run }) => `run ${run}\n${LOG}`,
  }),
};
const reads = (turn, count) => times(count, (n) => ["readLog", { run: turn * 100 + n }]);
const resultsIn = ({ prompt }) =>
  prompt.filter(({ role }) => role === "tool").flatMap(({ content }) => content.map(({ output }) => output.value));

/** The SDK's fake model, which makes the calls that `script` gives for each step. */
function scripted(script) {
  const model = new MockLanguageModelV3({
    async doGenerate(sent) {
      const step = model.doGenerateCalls.length;
      const calls = script(step, sent).map(([toolName, input], n) => ({
        type: "tool-call",
        toolCallId: `${step}.${n}`,
        toolName,
        input: JSON.stringify(input),
      }));
      return {
        content: calls.length ? calls : [{ type: "text", text: "Done." }],
        finishReason: { unified: calls.length ? "tool-calls" : "stop" },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  });
  return model;
}

test("the AI SDK: fifteen calls share a budget, and a cut fact is retrieved", async () => {
  const model = scripted((step, sent) => {
    if (step === 2) return [[sent.tools[1].name, { ref: referenceIn(resultsIn(sent)[0]), grep: "case 1137 " }]];
    return step === 1 ? reads(0, 15) : [];
  });
  const settings = { model, tools, activeTools: ["readLog"], prompt: "Find the coupon.", stopWhen: stepCountIs(5) };
  const { steps } = await generateText(capped(settings, { replyBytes: 20_000, maxDepth: 4 }));
  const [first, second, third] = model.doGenerateCalls;
  assert.equal(first.tools.length, 2);
  assert.deepEqual(check(first.tools, { maxDepth: 4 }).findings, []);
  const shown = resultsIn(second).join("");
  assert.ok(resultsIn(second).length === 15 && shown.length > 10_000 && shown.length <= 20_000);
  assert.ok(!shown.includes(FACT) && resultsIn(third).at(-1).includes(FACT));
  assert.equal(steps[0].toolResults[0].output, `run 0\n${LOG}`);
});

test("the AI SDK: a long run stays within its window", async () => {
  const model = scripted((step) => (step < 20 ? reads(step, 4) : []));
  const options = { window: 4000, tokenizer: "chars4", onWarning: assert.fail };
  await new ToolLoopAgent(capped({ model, tools, stopWhen: stepCountIs(50) }, options)).generate({ prompt: "Go." });
  assert.equal(model.doGenerateCalls.length, 20);
  for (const sent of model.doGenerateCalls.slice(1)) {
    assert.ok((JSON.stringify(sent.tools) + resultsIn(sent).join("")).length / 4 <= 4000);
    assert.ok(resultsIn(sent).slice(-4).join("").length > 2400);
  }
});

test("a repair changes no other argument, and no digit", () => {
  const schema = { properties: { id: { type: "integer" } } };
  const at = new Date(0);
  assert.equal(repair({ id: "8", at }, schema).at, at);
  assert.throws(() => repair({ id: "9007199254740993" }, schema), /\/id: the number is too large/);
});

test("the AI SDK: the caller's own step holds, and a tool that is not sent is not counted", async () => {
  const model = scripted(() => []);
  const idle = { wide: tool({ description: LOG, inputSchema: z.object({}) }) };
  const experimental_prepareStep = () => ({ system: "Mine.", activeTools: [] });
  const settings = { model, tools: idle, prompt: "Go.", experimental_prepareStep };
  await generateText(capped(settings, { window: 4000, onWarning: assert.fail }));
  const [sent] = model.doGenerateCalls;
  assert.deepEqual([sent.prompt[0].content, sent.tools ?? []], ["Mine.", []]);
});
