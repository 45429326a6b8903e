// The TypeScript snippets of the README and the guides run, given the names that a reader would have.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import "./helpers.js";

const FOR_AN_AGENT = `
import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
const [content, usage] = [[{ type: "text", text: "Done." }], { inputTokens: {}, outputTokens: {} }];
const model = new MockLanguageModelV3({ doGenerate: { content, usage, finishReason: {}, warnings: [] } });
const tools = { ping: tool({ inputSchema: jsonSchema({ type: "object" }), execute: () => "pong" }) };
const [prompt, stopWhen] = ["Go.", stepCountIs(2)];
export const isWorking = () => result.text === "Done." && model.doGenerateCalls[0].tools.length === 2;`;

const FOR_A_SERVER = "export const isWorking = () => server instanceof McpServer;";

for (const page of ["README.md", "docs/writing-a-server.md", "docs/agents.md"]) {
  test(`the snippets of ${page} run`, async () => {
    const snippets = [...readFileSync(join(process.env.PROJECT, page), "utf8").matchAll(/```ts\n(.*?)```/gs)];
    assert.ok(snippets.length > 0);
    for (const [index, [, code]] of snippets.entries()) {
      // Packages are found from the folder of the module.
      const file = new URL(`snippet-${page.replaceAll(/\W/g, "-")}-${index}.mjs`, import.meta.url);
      writeFileSync(file, `${code.includes("protect(") ? FOR_A_SERVER : FOR_AN_AGENT}\n${code}`);
      assert.ok((await import(file)).isWorking(), code);
    }
  });
}
