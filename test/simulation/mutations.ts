import { execFile } from 'node:child_process';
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
    put: "await drainOutbox(services, record); await writeRecord(table, { ...record, outbox: [], check: 'done' }, stored.version + 1); return",
  },
  "the retry of an outbox's errands": {
    file: 'lib/jobs/settle.ts',
    cut: 'await drainOutbox(services, before);',
    put: 'if (passes > 0) await drainOutbox(services, before);',
  },
  'the dropping of summaries behind a late report': {
    file: 'lib/jobs/summaries.ts',
    cut: '!isAtOrBefore(place, upTo)',
    put: 'true',
  },
  'the second look at a repeated event': {
    file: 'lib/jobs/ingest.ts',
    cut: "outcome !== 'conflict'",
    put: "outcome === 'new'",
  },
  'the check that no rival closed the month first': {
    file: 'lib/invoices/close-months.ts',
    cut: 'books.closedThrough === seen.closedThrough',
    put: 'true',
  },
};

/** The first seed at which the simulation fails without the safeguard, or null. */
export async function seedThatCatches(name) {
  const { stdout } = await promisify(execFile)(process.execPath, [
    join(import.meta.dirname, 'mutate-and-run.ts'),
    name,
  ]);
  return JSON.parse(stdout).caughtAtSeed;
}

if (import.meta.main) {
  for (const name of Object.keys(MUTATIONS)) {
    const seed = await seedThatCatches(name);
    console.log(`Without ${name}: ${seed === null ? 'NOT CAUGHT' : `caught at seed ${seed}`}`);
    if (seed === null) process.exitCode = 1;
  }
}
