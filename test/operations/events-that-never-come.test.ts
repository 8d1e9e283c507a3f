import { expect, test } from 'vitest';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { inMemorySystem, sqsEvent } from '../support/in-memory.ts';
import { aJob, at, days, hours, minutes, tokens } from '../support/story.ts';

const charged = async (system) => (await system.charges('job')).map(({ reason, amount }) => `${reason} ${amount}`);
const after = async (system, ms) => {
  system.wait(ms);
  return system.reconcile();
};

test('24 hours after it arrived a billing event settles without its missing step, which is billed if it does come', async () => {
  const system = inMemorySystem();
  const job = aJob().trains(hours(1)).trains(hours(2));
  const missing = job.withholds();
  await system.send(job.trains(hours(4)).succeeds().events);

  await after(system, hours(24) - 1);
  expect(await system.attention()).toMatchObject([
    { kind: 'waiting', reason: 'Billing waits for step 2 of attempt 1.' },
  ]);

  expect(await after(system, 1)).toMatchObject({ charges_made: 1, jobs_audited: 1 });
  expect((await system.job('job')).billing).toMatchObject({ state: 'settled', missing: ['step 2 of attempt 1'] });
  expect(await system.attention()).toMatchObject([{ kind: 'gave_up' }]);
  await system.invoke('reconcile', {});
  expect(system.counts.GapsGivenUp).toBe(1);

  await system.send([missing]);
  expect(await charged(system)).toEqual(['succeeded 500.00', 'adjustment 200.00']);
  expect((await system.job('job')).billing.missing).toEqual([]);
  expect(await system.attention()).toEqual([]);
});

test('a step once given up is not waited for again, and a new gap is', async () => {
  const system = inMemorySystem();
  const job = aJob().trains(hours(1));
  job.withholds();
  await system.send(job.trains(hours(1)).pauses().news());
  await after(system, days(1));
  await system.send(job.resumes().trains(hours(1)).pauses().news());
  expect(await charged(system)).toEqual(['paused 100.00', 'paused 100.00']);

  job.resumes().trains(hours(1)).withholds();
  await system.send(job.succeeds().news());
  await after(system, hours(1));
  expect((await system.job('job')).billing).toMatchObject({ state: 'waiting', missing: ['step 4 of attempt 1'] });
});

test('a job without job.created waits for good, on the attention list', async () => {
  const system = inMemorySystem();
  const [created, ...rest] = aJob().trains(hours(1)).succeeds().events;
  await system.send(rest);
  await after(system, days(400));
  expect(await system.attention()).toMatchObject([
    { kind: 'waiting', job_id: 'job', reason: expect.stringContaining('job.created') },
  ]);
  await system.send([created]);
  expect(await charged(system)).toEqual(['succeeded 100.00']);
  expect(await system.attention()).toEqual([]);
});

test('a held line is billed once it has a price, and the new book re-prices nothing else', async () => {
  const system = inMemorySystem();
  const graders = [...tokens('gpt-4o', 1e6).graders, ...tokens('judge', 1e6).graders];
  const job = aJob().trains(hours(1), { graders });
  await system.send(job.pauses().news());
  expect(await system.attention()).toMatchObject([{ kind: 'held', action: expect.stringContaining('prices add') }]);
  await system.send(job.resumes().trains(hours(1)).succeeds().news());

  const perMillion = (price) => [{ from: '2025-01-01', prompt: price, cached: price, completion: price }];
  const training = { 'o4-mini': [{ from: '2025-01-01', per_hour: '999' }] };
  system.services.book = priceBookSchema.parse({
    training,
    graders: { judge: perMillion('7'), 'gpt-4o': perMillion('999') },
  });
  await system.reconcile();
  expect(await charged(system)).toEqual(['paused 100.00', 'succeeded 100.00', 'succeeded 2.50', 'succeeded 7.00']);
  expect((await system.job('job')).billing).toMatchObject({ state: 'settled', accrued: '0.00' });
  expect(await system.attention()).toEqual([]);
});

test('a running job keeps its prices when the book is edited', async () => {
  const system = inMemorySystem();
  const job = aJob();
  await system.send(job.trains(hours(1)).trains(hours(1), tokens('gpt-4o', 1e6)).news(), 1);
  system.services.book = priceBookSchema.parse({});
  await system.send(job.succeeds().news());
  expect(await charged(system)).toEqual(['succeeded 200.00', 'succeeded 2.50']);
});

test('an impossible time flags the job until the reports are corrected', async () => {
  const system = inMemorySystem();
  const { events } = aJob()
    .trains(hours(1))
    .trains(hours(1), { duration_ms: hours(2) })
    .succeeds();
  await system.send(events);
  await after(system, days(3));
  expect(await system.attention()).toMatchObject([
    { kind: 'suspect', amount: '100.00', reason: expect.stringContaining('3h 00m 00s') },
  ]);
  await system.send([{ ...events[2], revision: 1, duration_ms: hours(1) }]);
  expect(await charged(system)).toEqual(['succeeded 200.00']);
  expect(await system.attention()).toEqual([]);
});

test('grader tokens are billed 30 days into a pause, and only what is new at the end', async () => {
  const system = inMemorySystem({ now: '2026-01-05T01:00:01Z' });
  const job = aJob().trains(hours(1), tokens('gpt-4o', 1e6));
  await system.send(job.pauses().news());
  await after(system, days(30) - 1);
  expect(await charged(system)).toEqual(['paused 100.00']);
  await after(system, 1);
  expect((await system.charges('job'))[1]).toMatchObject({
    reason: 'long_pause',
    created_at: Date.parse('2026-02-04T01:00:01Z') / 1000,
  });

  await system.send(job.resumes().restartsFrom(at(1, 1)).trains(hours(1), tokens('gpt-4o', 2e6)).succeeds().news());
  expect(await charged(system)).toEqual(['paused 100.00', 'long_pause 2.50', 'succeeded 100.00', 'succeeded 5.00']);
});

test('a pause that an attempt has followed is not a long pause', async () => {
  const system = inMemorySystem();
  await system.send(aJob().trains(hours(1), tokens('gpt-4o', 1e6)).pauses().resumes().restartsFrom(at(1, 1)).events, 1);
  await after(system, days(60));
  expect(await charged(system)).toEqual(['paused 100.00']);
});

test('a job is flagged after six silent hours, and no longer once it reports or pauses', async () => {
  const system = inMemorySystem({ now: '2026-01-05T02:00:00Z' });
  const job = aJob();
  await system.send(job.trains(hours(1)).trains(hours(1)).news(), 1);
  await after(system, hours(6) - 1);
  expect(await system.attention()).toEqual([]);
  await after(system, 1);
  expect(await system.attention()).toMatchObject([{ kind: 'silent', job_id: 'job' }]);

  await system.send(job.trains(hours(6)).news());
  expect(await system.attention()).toEqual([]);
  await system.send(job.waits(hours(5)).reports('phase.started', { phase: 'downloading' }).news());
  await after(system, hours(7));
  expect(await system.attention()).toEqual([]);
  await system.send(job.pauses().news());
  await after(system, days(2));
  expect(await system.attention()).toEqual([]);
});

test('grader tokens whose message was lost are billed all the same', async () => {
  const system = inMemorySystem();
  await system.invoke('ingest', sqsEvent([aJob().trains(hours(1), tokens('gpt-4o', 1e6)).succeeds().events]));
  await after(system, minutes(5));
  expect(await charged(system)).toEqual(['succeeded 100.00', 'succeeded 2.50']);
});
