import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CHECKS } from './checks.ts';
import { MUTATIONS } from './safeguards/index.ts';

/** For each safeguard, the seed that last caught its absence. `npm run mutate` writes it. */
const RECORD = join(import.meta.dirname, 'catching-seeds.json');
const seeds = JSON.parse(readFileSync(RECORD, 'utf8'));

/** A seed at which the simulation fails without the safeguard, or null. The recorded one is tried first. */
export async function seedThatCatches(name) {
  const script = join(import.meta.dirname, 'mutate-and-run.ts');
  const { stdout } = await promisify(execFile)(process.execPath, [script, name, seeds[name] ?? 0]);
  const seed = JSON.parse(stdout);
  const run = await CHECKS[MUTATIONS[name].check ?? 'queue']();
  // This throws if the seed fails with the safeguard in place too, and so shows nothing.
  if (seed !== null) await run(seed);
  return seed;
}

if (import.meta.main) {
  const found = Object.fromEntries(Object.keys(MUTATIONS).map((name) => [name, seeds[name]]));
  // An argument picks the safeguards whose names hold it.
  for (const name of Object.keys(MUTATIONS).filter((each) => each.includes(process.argv[2] ?? ''))) {
    found[name] = await seedThatCatches(name);
    console.log(`Without ${name}: ${found[name] === null ? 'NOT CAUGHT' : `caught at seed ${found[name]}`}`);
    if (found[name] === null) process.exitCode = 1;
    writeFileSync(RECORD, `${JSON.stringify(found, null, 2)}\n`);
  }
}
