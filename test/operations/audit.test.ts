import { expect, test } from 'vitest';
import { readEvent } from '../../lib/input/event.ts';
import { storeEvents } from '../../lib/jobs/store/events.ts';
import { readSnapshot, writeSnapshot } from '../../lib/jobs/store/snapshots.ts';
import { auditJob } from '../../lib/operations/audit.ts';
import { CASES } from '../support/cases.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { aJob, at, hours, minutes } from '../support/story.ts';

async function systemWith(events) {
  const system = inMemorySystem();
  await system.send(events, 10);
  return system;
}
const codes = async (system, id = 'job') =>
  (await auditJob(system.services, id)).findings.map(({ kind, code }) => `${kind} ${code}`);

function tamper({ services: { table } }, isChosen, change) {
  const item = table.items().find(isChosen);
  const data = JSON.parse(item.data);
  change(data);
  table.overwrite({ ...item, data: JSON.stringify(data) });
}

/** These logs are wrong on purpose, and an audit repeats their flags. */
const FLAGS = { 'impossible-time': ['suspect clock_time'], 'repeat-conflict-correction': ['suspect conflict'] };

test.each(CASES.filter(({ name }) => name !== 'nothing-survives'))('$name audits clean', async ({ name, events }) => {
  expect(await codes(await systemWith(events), 'ftjob-1')).toEqual(FLAGS[name] ?? []);
});

test.each([
  [
    'a ledger entry',
    ({ pk, sk }) => pk.startsWith('ledger#') && sk.startsWith('charge#'),
    (charge) => (charge.amount = '1.00'),
    ['ledger'],
  ],
  [
    'a charge',
    ({ pk, sk }) => pk === 'job#job' && sk.startsWith('charge#'),
    (charge) => (charge.amount = '1.00'),
    ['charges', 'ledger'],
  ],
  [
    "the record's total",
    ({ sk }) => sk === 'record',
    (record) => (record.state.lines[0].amount = '1.00'),
    ['events', 'charges'],
  ],
])('the audit of a job that has ended notices a change to %s', async (_, isChosen, change, expected) => {
  const system = await systemWith(aJob().trains(hours(1)).succeeds().events);
  tamper(system, isChosen, change);
  await system.reconcile();
  expect((await system.attention()).map(({ id }) => id)).toEqual(expected.map((code) => `job!mismatch!${code}`).sort());
  expect(system.counts.AuditMismatches).toBe(1);
});

test('the audit bills an event that was stored by a message that was then lost', async () => {
  const job = aJob().trains(hours(1)).validates(hours(1));
  const stored = readEvent(job.withholds());
  const system = await systemWith(job.succeeds().events);
  await storeEvents(system.services.table, 'job', [stored]);
  expect(await auditJob(system.services, 'job')).toEqual({ findings: [], chargesMade: 1 });
  expect((await system.job('job')).billing.charged).toBe('200.00');
});

test('the audit mends a wrong snapshot from the steps themselves', async () => {
  const job = aJob();
  for (let step = 0; step < 400; step++) job.trains(minutes(3));
  const system = await systemWith(job.events);
  const { table } = system.services;
  const { data, version } = await readSnapshot(table, 'job', 'snapshot');
  await writeSnapshot(
    table,
    'job',
    'snapshot',
    { ...data, runs: data.runs.map((run) => ({ ...run, usage: new Map() })) },
    version,
  );
  expect((await system.job('job')).billing.accrued).not.toBe('2000.00');
  expect(await codes(system)).toEqual([]);
  expect((await system.job('job')).billing.accrued).toBe('2000.00');
});

test.each([
  ['null_checkpoint', aJob().trains(hours(1)).savesCheckpoint().fails(null)],
  ['failure_before_cancel', aJob().trains(hours(1)).crashes(null).waits(59_000).isCancelled()],
  ['short_steps', aJob().trains(hours(1), { duration_ms: 3600 }).trains(hours(1), { duration_ms: 3600 }).succeeds()],
  [
    'short_steps',
    aJob().reports('attempt.started', { attempt: 1, from: null }).trains(hours(1), { duration_ms: 3600 }).succeeds(),
  ],
])('%s is flagged', async (code, { events }) => {
  expect(await codes(await systemWith(events))).toEqual([`suspect ${code}`]);
});

test.each([
  [
    'a crash before any checkpoint',
    aJob().trains(hours(1)).crashes(null).restartsFrom(null).trains(hours(1)).savesCheckpoint().succeeds(),
  ],
  ['a crash well before a cancellation', aJob().trains(hours(1)).crashes(null).waits(61_000).isCancelled()],
  [
    'a long pause between two steps',
    aJob().trains(minutes(1)).pauses().waits(hours(99)).resumes().trains(minutes(1)).succeeds(),
  ],
])('%s is not', async (_, { events }) => {
  expect(await codes(await systemWith(events))).toEqual([]);
});

test('a correction mends a flag', async () => {
  const job = aJob().trains(hours(1)).savesCheckpoint().fails(null);
  const system = await systemWith(job.news());
  await system.reconcile();
  expect(await system.attention()).toMatchObject([{ kind: 'suspect' }]);
  await system.send(job.reports('job.failed', { checkpoint: at(1, 1), revision: 1 }).news());
  await system.reconcile();
  expect(await system.attention()).toEqual([]);
});
