// The suite judges a reference server directly, and then behind `schemacap proxy --listen`.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

import { VERSIONS, explain, home, passes, row, run, scenarios, score } from './suite.mjs';

const children = new Set();
// Each has a process group of its own, since a launcher such as npx leaves its server behind.
function stopAll() {
  for (const child of children) if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid);
  children.clear();
}
process.on('exit', stopAll);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(2));

/** Starts the command that `commandFor` gives for a free port, and returns its URL once it listens. */
async function serve(commandFor) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const [program, ...args] = commandFor(String(port));
  const child = spawn(program, args, { env: { ...process.env, PORT: port }, stdio: 'ignore', detached: true });
  await once(child, 'spawn');
  children.add(child);
  for (let tries = 0; tries < 600 && child.exitCode === null; tries++) {
    const socket = connect(port, '127.0.0.1');
    const isUp = await once(socket, 'connect').then(() => true, () => false);
    socket.destroy();
    if (isUp) return `http://127.0.0.1:${port}/mcp`;
    await sleep(100);
  }
  throw new Error(`${program} does not listen on port ${port}`);
}

async function judge(route, url, version, names) {
  const label = `${route}/${version}`;
  // One process for all scenarios is much faster, but a version's suite leaves out the extensions.
  if (version !== 'extension' && !process.env.SCENARIOS) return run(label, version, ['server', '--url', url, '--suite', 'all']);
  const results = [];
  for (const name of names) results.push(...(await run(`${label}/${name}`, version, ['server', '--url', url, '--scenario', name])));
  return new Map(results);
}

/** The members of `checks` for which `others` has no twin. */
function without(checks, others) {
  const rest = [...others];
  return checks.filter((check) => {
    const place = rest.findIndex(({ id, name }) => id === check.id && name === check.name);
    return place < 0 || !rest.splice(place, 1);
  });
}

/** The checks that fail only through the proxy, and those that pass directly and are not reached through it. */
function lost(direct, proxied) {
  const fails = (check) => !passes(check);
  const failed = without(proxied.filter(fails), direct.filter(fails));
  const unreached = without(direct.filter(passes), [...proxied.filter(passes), ...failed]);
  return [...failed, ...unreached.map((check) => ({ ...check, errorMessage: 'not reached' }))];
}

const reference = () => serve(() => process.argv.slice(2));
const proxy = [process.env.SCHEMACAP, 'proxy', '--store', `${home}/store`];
const listener = (...server) => serve((port) => [...proxy, '--listen', port, ...server]);
// Scenarios change a server's state, so each route has its own.
const ROUTES = {
  direct: reference,
  url: async () => listener('--url', await reference()),
  // A second proxy makes a stdio server of the reference.
  command: async () => listener('--', ...proxy, '--url', await reference()),
};

// In front of a command the listener makes the replies: it resumes no stream, and sends a lone answer as JSON.
const NOT_OFFERED = ['server-sse-priming-event', 'server-sse-retry-field', 'server-sse-disconnect-resume', 'server-sse-streams-functional'];

const selected = await scenarios('server');
let losses = 0;
row('scenario', 'version', ...Object.keys(ROUTES));
for (const version of VERSIONS) {
  const names = selected.filter((one) => one.version === version).map((one) => one.name);
  if (names.length === 0) continue;
  const routes = await Promise.all(Object.entries(ROUTES).map(async ([route, start]) => judge(route, await start(), version, names)));
  stopAll();
  for (const name of names) {
    const [direct, url, command] = routes.map((route) => route.get(name) ?? []);
    row(name, version, ...[direct, url, command].map(score));
    for (const check of [...lost(direct, url), ...lost(direct, command).filter(({ id }) => !NOT_OFFERED.includes(id))]) {
      console.log(explain(check));
      losses++;
    }
  }
  const totals = routes.map((route) => names.flatMap((name) => route.get(name) ?? []));
  row('total', version, ...totals.map(score));
  if (version !== 'extension' && !totals[0].some(passes)) throw new Error('the reference server passes no check');
}
console.log(`${losses} regressions`);
process.exitCode = losses > 0 ? 1 : 0;
