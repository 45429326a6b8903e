// Runs scenarios of the suite, and reads their checks.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';

export const home = process.env.CONFORMANCE_HOME;
// The last version with sessions and the first without. Extensions have no version.
export const VERSIONS = ['2025-11-25', '2026-07-28', 'extension'];

async function suite(args) {
  const options = { stdio: ['ignore', 'pipe', 'ignore'], timeout: 600_000 };
  const child = spawn(join(home, 'node_modules/.bin/conformance'), args, options);
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
  return output;
}

/** Each selected scenario for `role` at each of its versions, without those on authorization. */
export async function scenarios(role) {
  const selected = new RegExp(process.env.SCENARIOS ?? '');
  const all = [...(await suite(['list', `--${role}`])).matchAll(/^ +- (\S+) \[(.*)\]$/gm)]
    .filter(([, name]) => !name.startsWith('auth/') && selected.test(name))
    .flatMap(([, name, versions]) => VERSIONS.filter((one) => versions.includes(one)).map((version) => ({ name, version })));
  if (all.length === 0) throw new Error('no scenario is selected');
  return all;
}

/** Runs the suite at one version, and gives the checks by scenario. Its files stay under `results/label`. */
export async function run(label, version, args) {
  const directory = join(home, 'results', label);
  rmSync(directory, { recursive: true, force: true });
  await suite([...args, '--output-dir', directory, ...(version === 'extension' ? [] : ['--spec-version', version])]);
  const nameOf = (file) => basename(dirname(file)).replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, '');
  const read = (file) => JSON.parse(readFileSync(join(directory, file), 'utf8'));
  const counts = (check) => ['SUCCESS', 'WARNING', 'FAILURE'].includes(check.status);
  return new Map(globSync('**/checks.json', { cwd: directory }).map((file) => [nameOf(file), read(file).filter(counts)]));
}

export const passes = (check) => check.status === 'SUCCESS';
export const score = (checks) => `${checks.filter(passes).length}/${checks.length}`;
export const explain = (check) => `    ${check.id}: ${(check.errorMessage ?? check.description).slice(0, 300)}`;
export const row = (name, version, ...scores) =>
  console.log(name.padEnd(48) + version.padEnd(12) + scores.map((one) => one.padStart(10)).join(''));
