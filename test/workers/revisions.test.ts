import { expect, test } from 'vitest';
import { aJob, at, days, hours, minutes, tokens } from '../support/story.ts';
import { trains, withWorker } from './worker.ts';

const refusal = (index, words) => ({ index, reason: expect.stringContaining(words) });

test('a worker makes no credit by revising a step upwards before the month closes, and back afterwards', async () => {
  const job = aJob();
  const api = await withWorker(job, { balance: '10' });
  const events = job.starts().trains(minutes(3)).succeeds().news();
  await api.workerSends(events);
  const upwards = { ...events[1], usage: [{ meter: 'calls', quantity: 60_000 }], revision: 1 };
  expect((await api.workerSends([upwards])).refused).toEqual([refusal(0, 'may revise only a validation')]);

  api.wait(days(30));
  await api.reconcile();
  expect((await api.workerSends([{ ...events[1], revision: 2 }])).refused).toHaveLength(1);
  await api.reconcile();
  expect((await api.get('/billing/invoices')).data).toMatchObject([{ month: '2026-01', total: '0.00' }]);
  expect([(await api.billing()).charged, await api.available()]).toEqual(['5.00', '5.00']);
  expect((await api.attention()).map(({ kind }) => kind)).toEqual(['refused', 'refused']);
});

test('a worker cannot turn a success into a failure, and the platform can still correct the end', async () => {
  const job = aJob();
  const api = await withWorker(job);
  await api.workerSends(job.starts().trains(hours(10)).trains(minutes(33.6)).succeeds().news());
  const failure = { ...job.fails(at(1, 0)).withholds(), revision: 100 };
  expect((await api.workerSends([failure])).refused).toEqual([refusal(0, 'may revise only a validation')]);
  expect(await api.job('job')).toMatchObject({ status: 'succeeded', billing: { charged: '1056.00' } });

  expect((await api.platformSends([{ ...failure, checkpoint: at(1, 1), revision: 1 }])).refused).toEqual([]);
  expect(await api.job('job')).toMatchObject({ status: 'failed', billing: { charged: '1000.00' } });
});

test("a worker's revision of anything but a validation is refused, and the request's other events are stored", async () => {
  const job = aJob();
  const api = await withWorker(job);
  job.reports('phase.started', { phase: 'setup' }).starts().trains(hours(1)).savesCheckpoint().pauses().resumes();
  const events = job.crashes(at(1, 1)).isCancelled().news();
  const { refused } = await api.workerSends(events.flatMap((event) => [event, { ...event, revision: 1 }]));
  expect(refused).toEqual(events.map((_, index) => refusal(2 * index + 1, 'may revise only a validation')));
  expect(await api.billing()).toMatchObject({ state: 'settled', charged: '100.00' });
});

/** A job that was charged $120 for its time and $2 for a validation's tokens. Gives that validation too. */
async function validated() {
  const job = aJob();
  const api = await withWorker(job);
  job.starts().trains(hours(1)).validates(minutes(12), tokens('judge', 1e6));
  const validation = job.events.at(-1);
  await api.workerSends(job.succeeds().news());
  return { api, validation };
}

test('a worker adds a second data set to a validation, and may send that revision twice', async () => {
  const { api, validation } = await validated();
  const both = { ...validation, ...tokens('judge', 3e6), duration_ms: minutes(18), time: validation.time + 360 };
  for (const _ of [1, 2]) expect((await api.workerSends([{ ...both, revision: 1 }])).refused).toEqual([]);
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([[], '136.00']);
});

test.each([
  ['less time', { duration_ms: minutes(11) }],
  ['more time and fewer tokens', { duration_ms: minutes(13), ...tokens('judge', 1) }],
  ['its tokens moved to another grader', tokens('another', 1e6)],
  ['its tokens marked as cached', { graders: [{ ...tokens('judge', 1e6).graders[0], cached_tokens: 1e6 }] }],
])('a validation that a worker revises with %s is refused', async (_, fields) => {
  const { api, validation } = await validated();
  const { refused } = await api.workerSends([{ ...validation, ...fields, revision: 1 }]);
  expect(refused).toEqual([refusal(0, 'only upwards')]);
  expect((await api.billing()).charged).toBe('122.00');
});

test('a worker cannot take back its own upward revision, in the same request or the next', async () => {
  const { api, validation } = await validated();
  const [upwards, back] = [
    { ...validation, ...tokens('judge', 5e6), revision: 1 },
    { ...validation, revision: 2 },
  ];
  expect((await api.workerSends([upwards, back])).refused).toEqual([refusal(1, 'only upwards')]);
  expect((await api.workerSends([back])).refused).toEqual([refusal(0, 'only upwards')]);
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([[], '130.00']);
});

test.each([1, 100, 101])("the platform's revision %i replaces a worker's revision 100, for good", async (revision) => {
  const { api, validation } = await validated();
  await api.workerSends([{ ...validation, ...tokens('judge', 5e6), revision: 100 }]);
  expect((await api.platformSends([{ ...validation, ...tokens('judge', 2e6), revision }])).refused).toEqual([]);
  expect((await api.workerSends([{ ...validation, ...tokens('judge', 4e6), revision: 99 }])).refused).toHaveLength(1);
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([[], '124.00']);
});

test("a worker's repeat of a cancellation with an earlier time changes nothing", async () => {
  const job = trains(aJob().starts(), 10).isCancelled();
  const cancellation = job.events.at(-1);
  const api = await withWorker(job);
  expect((await api.workerSends([{ ...cancellation, time: cancellation.time - 3000 }])).refused).toEqual([]);
  expect(await api.job('job')).toMatchObject({ finished_at: cancellation.time, billing: { charged: '100.00' } });
  expect(await api.doubts()).toEqual([]);
});

test.each(['workerSends', 'platformSends'])(
  "no charge is dated before its job's creation, when %s an early end",
  async (sends) => {
    const job = aJob();
    const createdAt = job.events[0].time;
    const api = await withWorker(job);
    await api[sends](trains(job.starts(), 10).waits(-days(40)).succeeds().news());
    expect(await api.charges('job')).toMatchObject([{ amount: '100.00', created_at: createdAt }]);
  },
);

test('a worker cannot move charged work to cheaper hardware with a late start of attempt 1', async () => {
  const prices = {
    training: {
      'o4-mini': [
        { from: '2026-01-01', per_hour: '100' },
        { from: '2026-01-01', when: { gpu: 'old' }, per_hour: '1' },
      ],
    },
  };
  const job = trains(aJob(), 10).pauses();
  const api = await withWorker(job, { prices });
  const { refused } = await api.workerSends(job.starts({ dimensions: { gpu: 'old' } }).news());
  expect(refused).toEqual([refusal(0, 'once the job has been charged')]);
  expect(await api.billing()).toMatchObject({ charged: '100.00', accrued: '0.00' });
});

test.each([
  ['as nothing', (step) => ({ ...step, duration_ms: 0 })],
  ['at the moment of its start', (step) => ({ ...step, time: Date.UTC(2026, 0, 5, 0, 0, 1) / 1000 })],
])("the platform's steps replace those that its worker has reported first, %s", async (_, lowered) => {
  const job = aJob().starts({ overlapping: true });
  const api = await withWorker(job);
  const steps = trains(job, 10).news();
  await api.workerSends(steps.map(lowered));
  expect((await api.platformSends([...steps, ...job.succeeds().news()])).refused).toEqual([]);
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([[], '100.00']);
});

test("pauses that a worker dates inside the platform's steps take no time off them, and its limit holds", async () => {
  const job = aJob('job', { spend_limit: '300' }).starts();
  const api = await withWorker(job);
  let receipt = await api.platformSends(job.trains(hours(1)).news());
  for (let step = 1; step < 10 && receipt.commands.length === 0; step++) {
    const [pause, resume] = job
      .pauses()
      .waits(minutes(59))
      .resumes()
      .waits(-minutes(59) - 2000)
      .news();
    await api.workerSends([pause, resume]);
    receipt = await api.platformSends(job.trains(hours(1)).news());
  }
  await api.platformSends(job.succeeds().news());
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([[], '200.00']);
});
