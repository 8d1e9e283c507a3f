/* A scheduler restarts workers, and only the job's key reports. Each step is $10. */
import { expect, test } from 'vitest';
import { statementOf } from '../statements/checked-statement.ts';
import { aJob, at, minutes } from '../support/story.ts';
import { trains, withWorker } from './worker.ts';

async function started(options = {}) {
  const job = aJob().reports('phase.started', { phase: 'queued' });
  const api = await withWorker(job, options);
  job.waits(minutes(5)).starts();
  /** As `rft-billing-job start` does when the scheduler runs it again. */
  const requeue = async (sends = api.platformSends) => {
    await api.workerSends(job.news());
    await sends(job.waits(minutes(2)).reports('phase.started', { phase: 'queued' }).news());
  };
  /** Attempt 1 goes on from step `after`, beside the story's own attempt. */
  const bothTrain = (after, steps) => {
    for (let step = after + 1; step <= after + steps; step++)
      trains(job, 1).reports('step.completed', { ...at(1, step), duration_ms: minutes(6) });
    return job;
  };
  const outcome = async () => {
    const { refused } = await api.workerSends();
    await api.reconcile();
    const { state, charged } = await api.billing();
    const attention = (await api.attention()).map(({ code }) => code);
    return [state, charged, ...refused, ...attention];
  };
  return { api, job, requeue, bothTrain, outcome };
}

/** Attempt 1 has saved step 10 and reached step 14, when attempt 2 starts from its checkpoint. */
async function overlapping() {
  const story = await started();
  trains(trains(story.job, 10).savesCheckpoint(), 4);
  await story.requeue();
  story.job.restartsFrom(at(1, 10));
  return story;
}

test('a node is lost after a checkpoint', async () => {
  const { job, outcome } = await overlapping();
  expect(await outcome()).toEqual(['open', '0.00']);
  trains(job, 10).succeeds();
  expect(await outcome()).toEqual(['settled', '200.00']);
});

test('a node is lost twice, hours before the first checkpoint, and once after it', async () => {
  const { job, requeue, outcome } = await started();
  for (const _ of [1, 2]) {
    trains(job, 20);
    await requeue();
    job.restartsFrom(null);
    expect(await outcome()).toEqual(['open', '0.00']);
  }
  trains(trains(job, 21).savesCheckpoint(), 1);
  await requeue();
  trains(job.restartsFrom(at(3, 21)), 1).succeeds();
  expect(await outcome()).toEqual(['settled', '220.00']);
});

test('a worker cannot excuse a loss by saying that the job was queued', async () => {
  const { api, job, requeue } = await started();
  trains(job, 20);
  await requeue(api.workerSends);
  await api.workerSends(job.restartsFrom(null).news());
  expect(await api.doubts()).toEqual(['unconfirmed_loss 200.00']);
});

test.each([
  ['that had a checkpoint', (job) => trains(job, 20).savesCheckpoint(), (job) => job.restartsFrom(at(1, 1)), '190.00'],
  ['that starts later', (job) => job, (job) => trains(job.restartsFrom(null), 20).restartsFrom(null), '200.00'],
  ['that trains on for hours', (job) => trains(job, 1), (job) => trains(job, 19).restartsFrom(null), '200.00'],
])('a requeue does not excuse the loss of an attempt %s', async (_, before, after, amount) => {
  const { api, job, requeue } = await started();
  before(job);
  await requeue();
  await api.workerSends(after(job).news());
  expect(await api.doubts()).toEqual([`unconfirmed_loss ${amount}`]);
});

test("a worker cannot hide its checkpoint from that rule behind another attempt's", async () => {
  const { api, job, requeue } = await started();
  const early = job.reports('checkpoint.saved', at(9, 1)).withholds();
  trains(trains(job, 5).savesCheckpoint(), 15);
  await requeue();
  await api.workerSends([{ ...early, time: early.time + 60 }, ...job.restartsFrom(null).news()]);
  expect(await api.doubts()).toEqual(['unconfirmed_loss 200.00']);
});

test('a worker that has itself requeued again and again is flagged and paused', async () => {
  const { api, job, requeue } = await started({ balance: '100' });
  let restarts = 0;
  for (let commands = []; commands.length === 0 && restarts < 30; restarts++) {
    trains(job, 7);
    await requeue();
    ({ commands } = await api.workerSends(job.restartsFrom(null).news()));
  }
  expect([restarts, await api.doubts()]).toEqual([4, ['unconfirmed_loss 280.00']]);
});

test.each([
  [60, []],
  [61, ['unconfirmed_loss 610.00']],
])('a requeue excuses six hours at most: %i steps', async (steps, doubts) => {
  const { api, job, requeue } = await started();
  trains(job, steps);
  await requeue();
  await api.workerSends(job.restartsFrom(null).news());
  expect(await api.doubts()).toEqual(doubts);
});

test('a requeue gives no charge back', async () => {
  const { api, job, requeue, outcome } = await started();
  trains(job, 20).pauses().resumes();
  await requeue();
  job.restartsFrom(null).fails(null);
  expect(await outcome()).toEqual(['settled', '200.00', 'charged_loss']);
  expect(await api.doubts()).toEqual(['charged_loss 200.00']);
});

test('the replaced worker trains on, saves and is killed', async () => {
  const { job, bothTrain, outcome } = await overlapping();
  bothTrain(14, 5).reports('checkpoint.saved', at(1, 19));
  job.reports('attempt.failed', { attempt: 1, checkpoint: at(1, 19) });
  expect(await outcome()).toEqual(['open', '0.00']);
  trains(job, 5).succeeds();
  expect(await outcome()).toEqual(['settled', '200.00']);
});

test('the replaced worker saves its first checkpoint too late for its replacement', async () => {
  const { job, requeue, bothTrain, outcome } = await started();
  trains(job, 14);
  await requeue();
  job.restartsFrom(null);
  bothTrain(14, 1).reports('checkpoint.saved', at(1, 15));
  bothTrain(15, 1).reports('attempt.failed', { attempt: 1, checkpoint: at(1, 15) });
  expect(await outcome()).toEqual(['open', '0.00']);
  trains(job, 18).succeeds();
  expect(await outcome()).toEqual(['settled', '200.00']);
});

test('a replacement that passes over a checkpoint which was there is still flagged', async () => {
  const { job, requeue, outcome } = await started();
  trains(job, 2).savesCheckpoint();
  await requeue();
  trains(job.restartsFrom(null), 20).succeeds();
  expect(await outcome()).toEqual(['settled', '200.00', 'start_from_nothing']);
});

test('the replaced worker finishes first', async () => {
  const { api, job, bothTrain, outcome } = await overlapping();
  bothTrain(14, 6).succeeds(at(1, 20));
  trains(job, 1);
  expect(await outcome()).toEqual(['settled', '200.00']);
  expect((await statementOf(api)).totals.lost.amount).toBe('70.00');
});

test('the replaced worker finishes first, when both began at the base model', async () => {
  const { job, requeue, bothTrain, outcome } = await started();
  trains(job, 4);
  await requeue();
  job.restartsFrom(null);
  bothTrain(4, 10).savesCheckpoint();
  bothTrain(14, 6).succeeds(at(1, 20));
  expect(await outcome()).toEqual(['settled', '200.00']);
});

test('a success at an old attempt that got less far is still flagged', async () => {
  const { job, bothTrain, outcome } = await overlapping();
  trains(job, 9);
  bothTrain(14, 1).succeeds(at(1, 15));
  expect(await outcome()).toEqual(['settled', '150.00', 'work_left_out']);
});

test('a worker cannot make hours free by finishing an old attempt in moments', async () => {
  const { job, outcome } = await started();
  trains(trains(job, 1).savesCheckpoint().restartsFrom(at(1, 1)), 19);
  for (let step = 2; step <= 20; step++) job.waits(1).reports('step.completed', { ...at(1, step), duration_ms: 1 });
  job.succeeds(at(1, 20));
  expect(await outcome()).toEqual(['settled', '10.00', 'unconfirmed_loss']);
});

test('both workers finish', async () => {
  const { job, bothTrain, outcome } = await overlapping();
  trains(job, 4);
  bothTrain(14, 6).succeeds(at(1, 20)).succeeds(at(2, 20));
  expect(await outcome()).toEqual(['settled', '200.00']);
});

test.each([
  [at(2, 13), at(1, 17)],
  [at(1, 17), at(2, 13)],
])('both workers obey a cancellation, first at %o', async (first, second) => {
  const { bothTrain, outcome } = await overlapping();
  bothTrain(14, 3).isCancelled({ reached: first }).isCancelled({ reached: second });
  expect(await outcome()).toEqual(['settled', '130.00']);
});

test("a worker's second end takes nothing from the first", async () => {
  const { job, outcome } = await started();
  trains(job, 20)
    .succeeds()
    .waits(-minutes(60))
    .isCancelled({ reached: at(1, 1) });
  expect(await outcome()).toEqual(['settled', '200.00']);
});

test('one worker that succeeds twice is told of the conflict', async () => {
  const { api, job } = await started();
  await api.workerSends(trains(job, 2).succeeds().news());
  const { refused } = await api.workerSends(trains(job, 3).succeeds().news());
  expect(refused).toMatchObject([{ reason: expect.stringContaining('Conflict') }]);
  expect(await api.doubts()).toEqual(['conflict 30.00']);
});

test("a job's key learns where its job stands", async () => {
  const { api, job } = await started();
  const { key } = await api.post('/billing/keys', { job_id: 'job' });
  const stateAfter = async (story) => {
    if (story) await api.workerSends();
    const state = await api.get('/billing/jobs/job/launch_state', key);
    return [state.status, state.command?.command, state.has_started, state.open_attempt, state.checkpoint];
  };
  expect(await stateAfter()).toEqual(['queued', undefined, false, null, null]);
  expect(await stateAfter(trains(job, 3))).toEqual(['running', undefined, true, 1, null]);
  await api.post('/fine_tuning/jobs/job/pause');
  expect(await stateAfter(job.crashes(at(1, 2)))).toEqual(['running', 'pause', true, null, at(1, 2)]);
  expect(await stateAfter(job.pauses(at(1, 2)))).toEqual(['paused', undefined, true, null, at(1, 2)]);
  await api.post('/fine_tuning/jobs/job/resume');
  expect(await stateAfter()).toEqual(['paused', 'resume', true, null, at(1, 2)]);
  job.restartsFrom(at(1, 2));
  expect(await stateAfter(trains(job, 1).succeeds())).toEqual(['succeeded', undefined, true, null, null]);
});
