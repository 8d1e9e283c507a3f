import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { CASES, caseEvents } from '../support/cases.ts';
import { longJob } from '../support/long-job.ts';
import { simulateJob } from '../support/platform.ts';
import { seeded } from '../support/random.ts';
import { aJob, at, days, hours, minutes, tokens } from '../support/story.ts';
import { statementOf, total } from './checked-statement.ts';

const work = ({ timeline }) => timeline.filter(({ status }) => status !== 'free');

async function told(story, options) {
  const api = await inMemoryApi(options);
  await api.send(story.news(), 1);
  return api;
}

test("a crash's timeline reads like the billing guide's table", async () => {
  const api = await inMemoryApi();
  await api.send(caseEvents('guide-failure', 'job'));
  const { timeline, totals } = await statementOf(api);
  const began = timeline[0].started_at;

  expect(
    timeline.map((row) => [(row.ended_at - began) / 60, row.total_billed_seconds / 60, row.status, row.description]),
  ).toEqual([
    [0, 0, 'free', 'The job was created'],
    [10, 0, 'free', 'Validating the dataset'],
    [30, 0, 'free', 'Safety checks on the dataset'],
    [60, 0, 'free', 'Waiting in the queue'],
    [90, 0, 'free', 'Setting up training'],
    [90, 0, 'free', 'Attempt 1 started from the base model'],
    [210, 120, 'billed', 'Training, steps 1 to 5'],
    [270, 120, 'lost', 'Training, steps 6 to 8. Not kept, and so free'],
    [270, 120, 'free', 'Attempt 1 failed: The worker crashed. The checkpoint at step 5 of attempt 1 survives'],
    [300, 120, 'free', 'Safety evaluation of the result'],
    [300, 120, 'free', 'The job succeeded, at step 5 of attempt 1'],
  ]);
  expect(totals).toMatchObject({
    clock_seconds: 5 * 3600,
    free_seconds: 2 * 3600,
    billed: { seconds: 7200, amount: '200.00' },
    lost: { seconds: 3600, amount: '100.00' },
  });
});

test('a running job shows how much of its unbilled work a checkpoint holds', async () => {
  const api = await told(aJob().trains(hours(2)).savesCheckpoint().trains(hours(1)));
  expect((await statementOf(api)).totals).toMatchObject({
    not_yet_billed: { amount: '300.00' },
    checkpointed: { seconds: 7200, amount: '200.00' },
    at_risk: { seconds: 3600, amount: '100.00' },
  });
});

test("a pause bills the time, and the same stretch's grader tokens stay accrued", async () => {
  const api = await told(aJob().trains(hours(1), tokens('gpt-4o', 1_000_000)).pauses());
  expect(work(await statementOf(api))).toMatchObject([
    { status: 'billed', amount: '102.50', charged: '100.00', accrued: '2.50' },
  ]);
});

test('charged work that is rolled back shows as a refund to come, and then the charge names it', async () => {
  const job = aJob().trains(hours(1)).savesCheckpoint().trains(hours(2)).pauses().resumes().restartsFrom(at(1, 1));
  const api = await told(job.trains(minutes(30)));
  const before = await statementOf(api);
  expect(before.totals).toMatchObject({
    refund_due: { seconds: -7200, amount: '-200.00' },
    at_risk: { amount: '50.00' },
  });

  await api.send(job.succeeds().news());
  const after = await statementOf(api);
  expect(work(after).map(({ status, charged }) => [status, charged])).toEqual([
    ['billed', '100.00'],
    ['lost', '0.00'],
    ['billed', '50.00'],
  ]);
  expect(after.charges[1]).toMatchObject({
    amount: '-150.00',
    steps: [{ attempt: 2, first: 2, last: 2 }],
    refunded_steps: [{ attempt: 1, first: 2, last: 2 }],
    description: 'Training time for 1 step, less 1 step rolled back, when the job succeeded',
  });
  const behind = await api.all('/billing/jobs/job/steps?limit=1&charge_id=ch-job-2');
  expect(behind).toMatchObject([
    { attempt: 1, step: 2, status: 'lost', amount: '200.00' },
    { attempt: 2, step: 2, status: 'billed', amount: '50.00' },
  ]);
});

test('work that is redone in exactly the same time is billed, though no new charge was needed', async () => {
  const job = aJob().trains(hours(1)).pauses().resumes().restartsFrom(null).trains(hours(1)).succeeds();
  const statement = await statementOf(await told(job));
  expect(statement.charges).toHaveLength(1);
  expect(work(statement).map(({ status }) => status)).toEqual(['lost', 'billed']);
});

test('a correction is an adjustment that names its step, and one that is held takes nothing back', async () => {
  const job = aJob().trains(hours(1)).trains(hours(1)).succeeds();
  const api = await told(job);
  await api.send(job.reports('step.completed', { ...at(1, 2), duration_ms: hours(50), revision: 1 }).news());
  // The reports cover 50 hours on the clock, of which the job has existed for two.
  expect((await statementOf(api)).totals).toMatchObject({
    billed: { amount: '200.00' },
    not_yet_billed: { amount: '4800.00' },
  });

  await api.send(job.reports('step.completed', { ...at(1, 2), duration_ms: minutes(30), revision: 2 }).news());
  await api.send(job.reports('step.completed', { ...at(1, 1), duration_ms: minutes(30), revision: 1 }).news());
  const steps = (first, last) => [{ attempt: 1, first, last }];
  expect((await statementOf(api)).charges.slice(1)).toMatchObject([
    { reason: 'adjustment', amount: '-50.00', steps: [], corrected_steps: steps(2, 2) },
    { reason: 'adjustment', amount: '-50.00', steps: [], corrected_steps: steps(1, 1) },
  ]);
});

test('taking back what is held is an adjustment that names the steps', async () => {
  const job = aJob().trains(hours(1)).pauses().resumes().restartsFrom(at(1, 1)).trains(hours(1)).succeeds();
  const api = await told(job);
  await api.send(job.starts({ from: at(2, 2) }).news());
  const { totals, charges } = await statementOf(api);
  expect(totals.billed.amount).toBe('0.00');
  expect(charges.at(-1)).toMatchObject({ reason: 'adjustment', amount: '-200.00' });
  expect(charges.at(-1).refunded_steps).toContainEqual({ attempt: 2, first: 2, last: 2 });
});

test('a step that was given up on is named as free, and as late once it comes', async () => {
  const job = aJob().trains(hours(1)).trains(hours(1));
  const late = job.withholds();
  const api = await told(job.trains(hours(1)).succeeds());
  api.wait(days(1));
  await api.reconcile();
  const second = [{ attempt: 1, first: 2, last: 2 }];
  const statement = await statementOf(api);
  expect(statement.charges).toMatchObject([{ amount: '200.00', missing_steps: second }]);
  expect(work(statement)[0].description).toBe('Training, steps 1 to 3, without 1 unreported step');

  await api.send([late]);
  expect((await statementOf(api)).charges[1]).toMatchObject({ amount: '100.00', corrected_steps: second });
});

test('the part of a step that a cancellation cut short is a stretch of its own', async () => {
  const job = aJob().trains(hours(1)).waits(minutes(6));
  const statement = await statementOf(await told(job.isCancelled({ unfinished: { duration_ms: minutes(6) } })));
  expect(work(statement)).toMatchObject([{ charged: '100.00' }, { kind: 'unfinished', charged: '10.00' }]);
});

test.each(CASES.filter(({ refused_lines }) => refused_lines.length === 0))('$name adds up', async ({ name }) => {
  const api = await inMemoryApi();
  await api.send(caseEvents(name, 'job'), 1);
  await statementOf(api);
});

test.each(['after_training', 'each_settlement'])(
  'with graders billed %s, any job adds up at any moment, in order or shuffled',
  async (gradersBilled) => {
    for (let seed = 0; seed < 60; seed++) {
      const random = seeded(seed);
      const api = await inMemoryApi({ settings: { gradersBilled } });
      const { events } = simulateJob(random, { jobId: 'job' });
      const arrivals = seed % 2 ? random.shuffled(events) : events;
      for (let sent = 0; sent < arrivals.length; sent += 5) {
        await api.send(arrivals.slice(sent, sent + 5));
        if (await api.job('job')) await statementOf(api);
      }
    }
  },
);

test('a long job with many restarts is told in stretches, and a longer timeline in pages', async () => {
  const api = await inMemoryApi();
  await api.send(longJob(seeded(1), { jobId: 'job', steps: 3000, restarts: 300 }).events, 5000);
  const first = await api.get('/billing/jobs/job/statement');
  const rest = await api.get(`/billing/jobs/job/statement?after=${first.timeline.at(-1).id}&after_charge=ch-job-1`);

  expect([first.timeline.length, first.has_more_timeline, rest.has_more_timeline]).toEqual([1000, true, false]);
  expect(total([...first.timeline, ...rest.timeline], 'charged')).toBe((await api.job('job')).billing.charged);
  expect(rest.charges.map(({ id }) => id)).toEqual(['ch-job-2']);
  expect([first.series.length, first.checkpoints.length, first.checkpoint_count]).toEqual([300, 200, 301]);
  expect(first.checkpoints.at(-1)).toMatchObject({ step: 3000, kept: true });
});

test('the statement of 100,000 steps with 100 restarts is whole, adds up and fits in an answer', async () => {
  const api = await inMemoryApi();
  await api.send(longJob(seeded(2), { jobId: 'job', steps: 100_000, restarts: 100 }).events, 20_000);
  expect((await statementOf(api)).has_more_timeline).toBe(false);
  expect((await api.request('GET', '/billing/jobs/job/statement')).bytes).toBeLessThan(500_000);
});
