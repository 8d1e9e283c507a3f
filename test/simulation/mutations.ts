import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Safeguards to take out, one at a time. A simulation that cannot notice their absence proves nothing. */
export const MUTATIONS = {
  'the version check on a record': {
    file: 'lib/platform/table/documents.ts',
    cut: "{ attribute: 'version', equals: String(version) }",
    put: "{ attribute: 'pk', equals: item.pk }",
  },
  'the repeat in settle': {
    file: 'lib/jobs/settle.ts',
    cut: 'if (!mustLookAgain) return',
    put: "await drainOutbox(services, record, request); await writeRecord(table, { ...record, outbox: [], check: 'done' }, stored.version + 1); return",
  },
  "the retry of an outbox's messages": {
    file: 'lib/jobs/settle.ts',
    cut: 'await drainOutbox(services, before, request);',
    put: 'if (passes > 0) await drainOutbox(services, before, request);',
  },
  'the rewind for a report behind the watermark': {
    file: 'lib/jobs/watermark.ts',
    cut: '!isAtOrBefore(place, record.watermark)',
    put: 'true',
  },
  'the second look at a repeated event': {
    file: 'lib/jobs/ingest.ts',
    cut: "outcome !== 'conflict')",
    put: "outcome === 'new')",
  },
  'the check that no rival closed the month first': {
    file: 'lib/invoices/close-months.ts',
    cut: 'state.closedThrough === seen.closedThrough',
    put: 'true',
  },
};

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
  const found = {};
  for (const name of Object.keys(MUTATIONS)) {
    found[name] = await seedThatCatches(name);
    console.log(`Without ${name}: ${found[name] === null ? 'NOT CAUGHT' : `caught at seed ${found[name]}`}`);
    if (found[name] === null) process.exitCode = 1;
  }
  writeFileSync(RECORD, `${JSON.stringify(found, null, 2)}\n`);
}
