import { seeded } from '../../support/random.ts';
import { weatherOf } from '../weather.ts';

/** What keeps a bill right through crashes, races and repeats. */
export const AGAINST_FAULTS = {
  'the version check on a record': {
    file: 'lib/platform/table/documents.ts',
    cut: "{ attribute: 'version', equals: String(version) }",
    put: "{ attribute: 'pk', equals: item.pk }",
  },
  'the repeat in settle': {
    file: 'lib/jobs/settle.ts',
    cut: 'if (!mustLookAgain) return',
    put: "await drainOutbox(services, { data: record, version: stored.version + 1 }, request); await writeRecord(table, { ...record, outbox: [], schedule: { ...record.schedule, check: 'done' } }, stored.version + 1); return",
    // A retry or a reconciliation hides this race.
    isLikely: (seed) => Object.keys(weatherOf(seeded(seed)).faults).join() === 'stall',
  },
  "the retry of an outbox's messages": {
    file: 'lib/jobs/settle.ts',
    cut: 'await drainOutbox(services, stored, request);',
    put: 'if (passes > 1) await drainOutbox(services, stored, request);',
  },
  'the rewind for a report behind the watermark': {
    file: 'lib/jobs/watermark.ts',
    cut: '!isAtOrBefore(place, guard.watermark)',
    put: 'true',
  },
  'the follow-up of a repeated event': {
    file: 'lib/jobs/ingest.ts',
    cut: "outcome !== 'conflict')",
    put: "outcome === 'new')",
  },
  'the rule that a failed outbox waits for the next delivery': {
    file: 'lib/jobs/outbox.ts',
    cut: 'deliver(services, message, record).then(',
    put: 'Array(40).fill().reduce((last) => last.catch(() => deliver(services, message, record)), deliver(services, message, record)).then(',
  },
  'the rule that bill-graders does not feed its own queue': {
    file: 'lib/jobs/outbox.ts',
    cut: '&& !billsGraders(by)',
    put: '',
  },
};

const ofBudgets = (file, cut, put) => ({ file: `lib/${file}.ts`, cut, put, check: 'budgets' });

/** What keeps jobs under the budgets that they share. */
export const AGAINST_OVERSPENDING = {
  "the reserve for other jobs' steps": ofBudgets(
    'core/budgets/grant',
    'spent + reserved + (isResuming',
    'spent + (isResuming',
  ),
  'the recall of quiet windows': ofBudgets(
    'jobs/budgets/rebalance',
    'makeRoom(services, id, recall, hasTime);',
    'Promise.resolve();',
  ),
  'the check that an entry is no newer than its pool': ofBudgets(
    'jobs/budgets/commit',
    'entry.data.poolVersion > before.version',
    'false',
  ),
  'the commit of a move before the job joins its new pools': ofBudgets(
    'jobs/budgets/moves',
    '(id === nextId ? id : null)',
    'nextId',
  ),
};
