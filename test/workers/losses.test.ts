import { expect, test } from 'vitest';
import { statementOf } from '../statements/checked-statement.ts';
import { aJob, at, days, hours, minutes, tokens } from '../support/story.ts';
import { trains, withWorker } from './worker.ts';

/** Ten steps of an hour were charged at a pause, three weeks ago. */
async function chargedAtAPause(fields = {}) {
  const job = aJob();
  const api = await withWorker(job);
  job.starts();
  for (let step = 1; step <= 10; step++) job.trains(hours(1), fields);
  await api.workerSends(job.pauses().news());
  return { api, job: job.waits(days(21)) };
}

async function restartedAndFailed() {
  const { api, job } = await chargedAtAPause();
  const [start, failure] = job.restartsFrom(at(1, 5)).fails(at(1, 5)).news();
  await api.workerSends([start, failure]);
  return { api, start, failure };
}

test("charged work is not given back on a worker's word, and the job is flagged with its price", async () => {
  const { api } = await restartedAndFailed();
  expect(await api.doubts()).toEqual(['charged_loss 500.00']);
  expect(await api.charges('job')).toMatchObject([{ reason: 'paused', amount: '1000.00' }]);
  expect((await statementOf(api)).totals).toMatchObject({ billed: { amount: '1000.00' }, lost: { amount: '0.00' } });
});

test("a statement shows no tokens for standing work whose tokens were never charged, and nor does the graders' charge", async () => {
  const { api, job } = await chargedAtAPause(tokens('judge', 1e6));
  await api.workerSends(job.restartsFrom(at(1, 5)).fails(at(1, 5)).news());
  const { timeline } = await statementOf(api);
  expect(timeline.filter(({ amount }) => Number(amount) !== 0).map(({ amount }) => amount)).toEqual([
    '510.00',
    '500.00',
  ]);
  expect((await api.charges('job')).at(-1)).toMatchObject({ amount: '10.00', steps: [{ first: 1, last: 5 }] });
});

test.each([
  ['the platform sends the start with its own key', ({ api, start }) => api.platformSends([start]), '500.00'],
  ['the platform sends the start on the queue', ({ api, start }) => api.send([start]), '500.00'],
  ['the platform sends the failure', ({ api, failure }) => api.platformSends([failure]), '500.00'],
  ['an operator writes the work off', ({ api }) => api.resolve('write_off'), '500.00'],
  ['an operator accepts the reports', ({ api }) => api.resolve('bill_as_reported'), '500.00'],
])('the charge comes back once %s', async (_, confirms, charged) => {
  const story = await restartedAndFailed();
  await confirms(story);
  expect([await story.api.doubts(), (await story.api.billing()).charged]).toEqual([[], charged]);
  expect((await statementOf(story.api)).totals.lost.amount).toBe('500.00');
});

test('a worker cannot confirm a loss by repeating it', async () => {
  const { api, start, failure } = await restartedAndFailed();
  await api.workerSends([start, failure]);
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([['charged_loss 500.00'], '1000.00']);
});

test.each([
  ['a failure with no checkpoint', (job) => job.fails(null)],
  ['a success at an early step', (job) => job.succeeds(at(1, 1))],
  ['a second pause at an early step', (job) => job.resumes().restartsFrom(at(1, 1)).pauses(at(1, 1))],
  ['a cancellation that is dated before the work', (job) => job.waits(-days(21) - hours(10)).isCancelled()],
  ['a crash and a cancellation', (job) => job.resumes().waits(1000).crashes(null).waits(hours(1)).isCancelled()],
  ['a new model from the base', (job) => job.resumes().restartsFrom(null).trains(0).succeeds()],
  [
    'a pause within a step, which shortens the clock',
    (job) =>
      job
        .waits(-days(21) - hours(5))
        .pauses(at(1, 5))
        .waits(minutes(50))
        .resumes(),
  ],
  [
    'two attempts that each follow the other',
    (job) => job.restartsFrom(at(3, 11)).restartsFrom(at(2, 11)).trains(0).succeeds(),
  ],
])('a worker gets nothing back with %s, and the job is on the attention list', async (_, goesOn) => {
  const { api, job } = await chargedAtAPause();
  await api.workerSends(goesOn(job).news());
  await api.reconcile();
  expect((await api.billing()).charged).toBe('1000.00');
  expect((await api.attention()).filter(({ kind }) => kind !== 'mismatch')).not.toEqual([]);
  await statementOf(api);
});

test("work that is done again after a worker's unconfirmed rollback is billed on top of the charge that stands", async () => {
  const { api, job } = await chargedAtAPause(tokens('judge', 1e6));
  job.resumes().restartsFrom(at(1, 5));
  const start = job.events.at(-1);
  await api.workerSends(job.trains(hours(2), tokens('judge', 1e6)).succeeds().news());
  // The tokens of the five lost steps had not been charged, so they are free.
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([['charged_loss 500.00'], '1212.00']);
  await statementOf(api);

  await api.platformSends([start]);
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([[], '712.00']);
  await statementOf(api);
});

/** The platform has cancelled a job half an hour into its second step, and the worker then says that it had crashed. */
async function crashedBeforeTheCancellation() {
  const job = aJob().starts().trains(hours(1)).waits(minutes(30));
  const cancellation = job.isCancelled({ unfinished: { duration_ms: minutes(30) } }).events.at(-1);
  const api = await withWorker(job);
  const [failure] = job.waits(-minutes(20)).crashes(at(1, 1)).news();
  await api.workerSends([failure]);
  return { api, cancellation, failure };
}

test.each([
  ['the platform reports the failure', ({ api, failure }) => api.platformSends([failure])],
  [
    'the cancellation is corrected',
    ({ api, cancellation }) => api.send([{ ...cancellation, unfinished: null, revision: 1 }]),
  ],
  ['an operator decides', ({ api }) => api.resolve('write_off')],
])(
  "the charge for a cancelled job's unfinished step stands against its worker's word until %s",
  async (_, confirms) => {
    const story = await crashedBeforeTheCancellation();
    const { api } = story;
    expect([await api.doubts(), (await api.billing()).charged]).toEqual([['charged_loss 50.00'], '150.00']);
    await statementOf(api);

    await confirms(story);
    expect([await api.doubts(), (await api.billing()).charged]).toEqual([[], '100.00']);
  },
);

test("the charge for an unfinished step stands though a free step, reported after the job's end, overlaps it", async () => {
  const job = aJob().starts({ overlapping: true }).trains(hours(1));
  job.waits(minutes(30)).isCancelled({ reached: at(1, 1), unfinished: { duration_ms: minutes(30) } });
  const api = await withWorker(job);
  await api.platformSends(job.waits(-minutes(30)).trains(minutes(40)).news());
  expect((await api.billing()).charged).toBe('150.00');
  await api.workerSends(job.waits(-minutes(30)).crashes(at(1, 1)).news());
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([['charged_loss 50.00'], '150.00']);
});

test('a worker cannot take back a validation that it added, by pausing at its step before the cancellation', async () => {
  const job = trains(aJob().starts(), 4).waits(minutes(10)).isCancelled();
  const api = await withWorker(job);
  job.waits(hours(1)).reports('validation.completed', { ...at(1, 3), duration_ms: 0, ...tokens('judge', 1e9) });
  await api.workerSends();
  await api.workerSends(job.waits(-minutes(65)).pauses(at(1, 3)).news());
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([['charged_loss 2010.00'], '2040.00']);
});

test('a worker gets nothing back by adding a step to a cancelled job together with a crash', async () => {
  const job = trains(aJob().starts(), 4).waits(hours(1)).isCancelled();
  const api = await withWorker(job);
  await api.workerSends(
    trains(job.waits(-hours(1)), 1)
      .crashes(null)
      .news(),
  );
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([['charged_loss 40.00'], '40.00']);
});

test('a worker that keeps restarting from step 1 is flagged and paused after two attempts', async () => {
  const job = aJob();
  const api = await withWorker(job, { balance: '100' });
  await api.workerSends(trains(job.starts(), 1).savesCheckpoint().news());
  let trained = 0;
  const steps = await api.trainsUntilTold(() => {
    if (trained++ % 7 === 0 && trained > 1) job.savesCheckpoint().restartsFrom(at(1, 1));
    return trains(job, 1).news();
  });
  // The second attempt's loss takes the lost work past an hour, and the third attempt's start reports that loss.
  expect(steps).toBe(15);
  expect(await api.doubts()).toEqual(['unconfirmed_loss 140.00']);
  expect(await api.billing()).toMatchObject({ charged: '0.00', accrued: '20.00', paused_by: 'balance' });
});

test.each([
  [2, 10, []],
  [2, 11, ['unconfirmed_loss 110.00']],
  [20, 20, []],
  [20, 21, ['unconfirmed_loss 210.00']],
])(
  'with %i steps kept, %i that only the worker says are lost are free and give the flags %j',
  async (kept, lost, flags) => {
    const job = aJob();
    const api = await withWorker(job);
    await api.workerSends(
      trains(job.starts(), kept + lost)
        .fails(at(1, kept))
        .news(),
    );
    expect([await api.doubts(), (await api.billing()).charged]).toEqual([flags, `${10 * kept}.00`]);
  },
);

test.each([
  ['attempt.failed', (api, events) => api.platformSends(events.filter(({ type }) => type === 'attempt.failed'))],
  ['attempt.started', (api, events) => api.send(events.slice(-1))],
  ['resolve', (api) => api.resolve('write_off')],
])(
  'a balance counts unconfirmed work until %s confirms its loss, and a later loss is flagged anew',
  async (_, confirms) => {
    const job = aJob();
    const api = await withWorker(job, { balance: '1000' });
    const events = trains(job.starts(), 22).crashes(at(1, 2)).restartsFrom(at(1, 2)).news();
    await api.workerSends(events);
    expect([await api.doubts(), await api.available()]).toEqual([['unconfirmed_loss 200.00'], '780.00']);

    await confirms(api, events);
    expect([await api.doubts(), await api.available()]).toEqual([[], '980.00']);

    await api.workerSends(trains(job, 12).crashes(at(1, 2)).news());
    expect([await api.doubts(), await api.available()]).toEqual([['unconfirmed_loss 120.00'], '860.00']);
  },
);

test('crashes that the platform reports are free and raise no flag, however many there are', async () => {
  const job = aJob();
  const api = await withWorker(job, { balance: '200' });
  await api.workerSends(trains(job.starts(), 1).news());
  for (let attempt = 1; attempt <= 6; attempt++) {
    expect((await api.workerSends(trains(job, 7).news())).commands).toEqual([]);
    await api.platformSends(job.crashes(at(1, 1)).news());
    await api.workerSends(job.restartsFrom(at(1, 1)).news());
  }
  expect([await api.doubts(), await api.available()]).toEqual([[], '190.00']);
});
