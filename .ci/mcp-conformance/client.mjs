// A stdio client for the suite's scenarios. It knows nothing of HTTP, which is left to `schemacap proxy --url`.

import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createInterface } from 'node:readline';

const { SCHEMACAP, CONFORMANCE_HOME, MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context } = process.env;
const version = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION;
const isStateless = version >= '2026-07-28';
const clientInfo = { name: 'schemacap-conformance', version: '1' };
const capabilities = { elicitation: {}, roots: {}, sampling: {} };
const UNSUPPORTED_VERSION = -32022;

const args = ['proxy', '--store', `${CONFORMANCE_HOME}/store`, '--url', process.argv.at(-1)];
const proxy = spawn(SCHEMACAP, args, { stdio: ['pipe', 'pipe', 'inherit'] });
const send = (message) => proxy.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const waiting = new Map();
let lastId = 0;

createInterface({ input: proxy.stdout }).on('line', (line) => {
  const message = JSON.parse(line);
  if (!message.method) waiting.get(message.id)?.(message);
  else if ('id' in message) send({ id: message.id, result: answer(message) });
});

function answer({ method, params }) {
  if (method === 'roots/list') return { roots: [] };
  return method === 'elicitation/create' ? { action: 'accept', content: fill(params.requestedSchema) } : {};
}

/** An object with the schema's defaults, and a value for each other required property. */
function fill({ properties = {}, required = [] } = {}) {
  const samples = { string: 'text', number: 2, integer: 2, boolean: true, array: [], object: {}, null: null };
  const wanted = Object.entries(properties).filter(([key, schema]) => 'default' in schema || required.includes(key));
  return Object.fromEntries(wanted.map(([key, schema]) => [key, schema.default ?? samples[schema.type]]));
}

async function request(method, params = {}, mayRetry = true) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientInfo': clientInfo,
    'io.modelcontextprotocol/clientCapabilities': capabilities,
  };
  const { result, error } = await new Promise((resolve) => {
    waiting.set(++lastId, resolve);
    send({ id: lastId, method, params: isStateless ? { ...params, _meta } : params });
  });
  if (mayRetry && error?.code === UNSUPPORTED_VERSION && error.data.supported.includes(version)) return request(method, params, false);
  if (error) throw new Error(`${method}: ${error.message}`);
  return result;
}

/** `meanwhile` runs between a request for input and its answer. */
async function call(name, input = {}, meanwhile = () => {}) {
  const result = await request('tools/call', { name, arguments: input });
  if (result.resultType !== 'input_required') return;
  await meanwhile();
  const inputResponses = Object.fromEntries(Object.entries(result.inputRequests ?? {}).map(([key, one]) => [key, answer(one)]));
  await request('tools/call', { name, arguments: input, inputResponses, requestState: result.requestState });
}

const listTools = async () => (await request('tools/list')).tools.filter(({ name }) => name !== 'schemacap_retrieve');

async function callEveryTool() {
  for (const tool of await listTools()) await call(tool.name, fill(tool.inputSchema));
}

/** Reads each skill's files in turn, up to the first that differs from what the listing promised. */
async function loadSkills() {
  for (const skill of (await request('skills/list')).skills) {
    for (const { uri, digest, size } of skill.resources) {
      const [{ text }] = (await request('resources/read', { uri })).contents;
      const isIntact = Buffer.byteLength(text) === size && digest === `sha256:${createHash('sha256').update(text).digest('hex')}`;
      const states = ([key, value]) => text.includes(`\n${key}: ${value}\n`);
      if (!isIntact || (uri === skill.uri && !Object.entries(skill.frontmatter).every(states))) break;
    }
  }
}

const scripts = {
  initialize: listTools,
  'json-schema-ref-no-deref': listTools,
  'request-metadata': () => request('server/discover'),
  'sep-2640-client-no-prefetch': () => request('skills/list'),
  'sep-2640-client-verify-digest': loadSkills,
  'sep-2640-client-verify-size': loadSkills,
  'sep-2640-client-verify-frontmatter': loadSkills,
  async 'json-schema-2020-12-preservation'() {
    const tool = (await listTools()).find(({ name }) => name === 'json_schema_2020_12_tool');
    await call('json_schema_echo', { schema: tool.inputSchema });
  },
  async 'http-custom-headers'() {
    await listTools();
    for (const one of JSON.parse(context).toolCalls) await call(one.name, one.arguments);
  },
  async 'http-standard-headers'() {
    await callEveryTool();
    for (const { uri } of (await request('resources/list')).resources) await request('resources/read', { uri });
    for (const { name } of (await request('prompts/list')).prompts) await request('prompts/get', { name });
  },
  async 'sep-2322-client-request-state'() {
    await call('test_mrtr_echo_state', {}, () => call('test_mrtr_unrelated'));
    await call('test_mrtr_no_state');
    await call('test_mrtr_no_result_type');
  },
};

try {
  if (!isStateless) {
    await request('initialize', { protocolVersion: version, capabilities, clientInfo });
    send({ method: 'notifications/initialized' });
  }
  await (scripts[scenario] ?? callEveryTool)();
} finally {
  proxy.stdin.end();
}
