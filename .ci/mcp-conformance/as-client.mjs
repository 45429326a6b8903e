// The suite's servers judge `schemacap proxy --url`. A stdio client cannot reach them directly, so every check must pass.

import { explain, passes, row, run, scenarios, score } from './suite.mjs';

const command = `node ${JSON.stringify(`${import.meta.dirname}/client.mjs`)}`;
const all = [];
row('scenario', 'version', 'proxied');
for (const { name, version } of await scenarios('client')) {
  const results = await run(`client/${version}/${name}`, version, ['client', '--scenario', name, '--command', command]);
  const checks = results.get(name) ?? [];
  row(name, version, score(checks));
  for (const check of checks) if (!passes(check)) console.log(explain(check));
  if (checks.length === 0 || !checks.every(passes)) process.exitCode = 1;
  all.push(...checks);
}
row('total', '', score(all));
