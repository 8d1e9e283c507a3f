import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { AGAINST_FALSE_ALARMS, AGAINST_MISREPORTS } from './safeguards/doubts.ts';
import { AGAINST_FAULTS } from './safeguards/faults.ts';

/**
 * Safeguards to take out, one at a time: in `file`, `cut` is replaced by `put`. A simulation that cannot notice their
 * absence proves nothing. `check` names the one of `CHECKS` that should, and is `queue` unless it says otherwise.
 */
export const MUTATIONS = { ...AGAINST_FAULTS, ...AGAINST_MISREPORTS, ...AGAINST_FALSE_ALARMS };

/** For each safeguard, the seed that last caught its absence. `npm run mutate` writes it. */
const RECORD = join(import.meta.dirname, 'catching-seeds.json');
const seeds = JSON.parse(readFileSync(RECORD, 'utf8'));

/** A seed at which the simulation fails without the safeguard, or null. The recorded one is tried first. */
export async function seedThatCatches(name) {
  const script = join(import.meta.dirname, 'mutate-and-run.ts');
  const { stdout } = await promisify(execFile)(process.execPath, [script, name, seeds[name] ?? 0]);
  return JSON.parse(stdout);
}

if (import.meta.main) {
  const found = Object.fromEntries(Object.keys(MUTATIONS).map((name) => [name, seeds[name]]));
  // An argument picks the safeguards whose names hold it.
  for (const name of Object.keys(MUTATIONS).filter((each) => each.includes(process.argv[2] ?? ''))) {
    found[name] = await seedThatCatches(name);
    console.log(`Without ${name}: ${found[name] === null ? 'NOT CAUGHT' : `caught at seed ${found[name]}`}`);
    if (found[name] === null) process.exitCode = 1;
  }
  writeFileSync(RECORD, `${JSON.stringify(found, null, 2)}\n`);
}
