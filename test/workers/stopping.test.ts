import { expect, test } from 'vitest';
import { aJob, at, days, hours, minutes } from '../support/story.ts';
import { trains, withWorker } from './worker.ts';

const commandsIn = ({ commands }) => commands.map(({ command }) => command);
const queued = (api) => api.sent.commands.splice(0).map(({ command }) => command);

test.each([
  ['cancelled', (job) => job.isCancelled()],
  ['failed', (job) => job.fails(at(1, 3))],
  ['succeeded', (job) => job.succeeds()],
])('each worker that a scheduler restarts in a job that has %s is told to cancel before it trains', async (_, ends) => {
  const job = ends(trains(aJob().starts(), 3));
  const api = await withWorker(job);
  for (const _restart of [1, 2]) {
    const receipt = await api.workerSends(job.waits(minutes(1)).restartsFrom(at(1, 3)).news());
    expect([commandsIn(receipt), queued(api)]).toEqual([['cancel'], ['cancel']]);
  }
  expect((await api.billing()).charged).toBe('30.00');
});

test('a worker that trains on in a cancelled job is told to cancel, however it dates its steps', async () => {
  const job = trains(aJob().starts(), 3).isCancelled({ reached: at(1, 3) });
  const api = await withWorker(job);
  const receipt = await api.workerSends(trains(job.waits(-days(1)), 1).news());
  expect([commandsIn(receipt), queued(api)]).toEqual([['cancel'], ['cancel']]);

  await api.post('/fine_tuning/jobs/job/cancel');
  expect(queued(api)).toEqual(['cancel']);
});

test('a step that the end pays for and that only arrives late brings no command', async () => {
  const job = trains(aJob().starts(), 3);
  const late = job.withholds();
  const api = await withWorker(job.succeeds());
  expect([commandsIn(await api.workerSends([late])), queued(api)]).toEqual([[], []]);
  expect((await api.billing()).charged).toBe('30.00');
});

test("an operator's end stops no worker", async () => {
  const job = trains(aJob().starts(), 3).savesCheckpoint();
  const api = await withWorker(job);
  await api.post('/billing/jobs/job/end', { id: 'ticket', note: 'It seems to be dead' });
  const receipt = await api.workerSends(trains(job.restartsFrom(at(1, 3)), 3).news());
  expect([commandsIn(receipt), queued(api)]).toEqual([[], []]);
});

test('a worker that is restarted after a limit has paused it is told to pause each time, until there is room', async () => {
  const job = aJob('job', { spend_limit: '50' }).starts();
  const api = await withWorker(job);
  expect(await api.trainsUntilTold()).toBe(4);
  await api.workerSends(trains(job, 1).pauses().news());
  queued(api);

  for (const _restart of [1, 2, 3]) {
    const receipt = await api.workerSends(job.waits(minutes(1)).restartsFrom(at(1, 5)).news());
    expect(receipt.commands).toMatchObject([{ command: 'pause', reason: 'spend_limit' }]);
    expect(queued(api)).toEqual(['pause']);
    await api.workerSends(job.pauses(at(1, 5)).news());
  }
  expect(await api.billing()).toMatchObject({ charged: '50.00', paused_by: 'job_limit' });

  await api.post('/billing/jobs/job/spend_limit', { amount: '500' });
  expect(commandsIn(await api.workerSends(job.restartsFrom(at(1, 5)).news()))).toEqual([]);
});

async function pausedByItsCustomer() {
  const job = trains(aJob().starts(), 3);
  const api = await withWorker(job);
  await api.post('/fine_tuning/jobs/job/pause');
  await api.workerSends(job.pauses().news());
  queued(api);
  return { api, job: job.waits(hours(1)) };
}

test.each([
  ['starts a new attempt', (job) => job.restartsFrom(at(1, 3))],
  ['reports new steps', (job) => trains(job, 1)],
  ['reports a resume of its own', (job) => job.resumes().restartsFrom(at(1, 3))],
  ['dates a new attempt before the pause', (job) => job.waits(-days(1)).restartsFrom(at(1, 3))],
])('in a job that its customer has paused, a worker that %s is told to pause', async (_, goesOn) => {
  const { api, job } = await pausedByItsCustomer();
  const receipt = await api.workerSends(goesOn(job).news());
  expect([receipt.commands, queued(api)]).toMatchObject([[{ command: 'pause', reason: 'customer' }], ['pause']]);
});

test.each([
  ['its customer', (api) => api.post('/fine_tuning/jobs/job/resume')],
  ['the platform', (api, job) => api.platformSends(job.resumes().news())],
])('once %s has resumed the job, its worker trains', async (_, resumes) => {
  const { api, job } = await pausedByItsCustomer();
  await resumes(api, job);
  expect(commandsIn(await api.workerSends(job.restartsFrom(at(1, 3)).news()))).toEqual([]);
  expect(await api.trainsUntilTold(undefined, 5)).toBe(Infinity);
});

const ON_GPUS = {
  training: {
    large: [
      { from: '2026-01-01', per_gpu_hour: '10' },
      { from: '2026-01-01', when: { gpu: 'new' }, per_gpu_hour: '160' },
    ],
  },
};

test.each([
  [{ gpus: 128 }, ['pause']],
  [{ gpus: 8, dimensions: { gpu: 'new' } }, ['pause']],
  [{ gpus: 16 }, []],
])(
  'with $176 left, a job of $8 steps on 8 GPUs that restarts on %j gets %j before its first step',
  async (hardware, commands) => {
    const job = trains(aJob('job', { model: 'large' }).starts({ gpus: 8 }), 3).crashes(at(1, 3));
    const api = await withWorker(job, { balance: '200', prices: ON_GPUS });
    expect(commandsIn(await api.workerSends(job.restartsFrom(at(1, 3), hardware).news()))).toEqual(commands);
    expect(await api.available()).toBe('176.00');
  },
);

test.each([
  ['that was created in this month', 0, 'workerSends'],
  ['that was created in this month', 0, 'platformSends'],
  ['that was created in the month before', 30, 'workerSends'],
  ['that was created in the month before', 30, 'platformSends'],
])(
  'a job %s (%i days ago) is paused at its monthly limit though %s steps that are dated in January',
  async (_, ageInDays, sends) => {
    const job = aJob();
    job.events[0].time += days(30 - ageInDays) / 1000;
    const api = await withWorker(job);
    api.wait(days(ageInDays));
    await api.post('/billing/projects/proj-1/spend_limit', { amount: '200' });
    let receipt = await api[sends](job.starts().news());
    let steps = 0;
    for (; steps < 60 && receipt.commands.length === 0; steps++) {
      api.wait(minutes(6));
      receipt = await api[sends](trains(job, 1).news());
    }
    // One more step is under way when the worker hears, and that step reaches the limit.
    expect([steps, commandsIn(receipt)]).toEqual([19, ['pause']]);
  },
);

test("January's steps that the platform delivers late, all at once, do not use up February's limit", async () => {
  const job = aJob().starts();
  const api = await withWorker(job);
  api.wait(days(30));
  await api.post('/billing/projects/proj-1/spend_limit', { amount: '200' });
  expect(commandsIn(await api.platformSends(trains(job, 60).news()))).toEqual([]);
  expect((await api.get('/billing/projects/proj-1/spend_limit')).spend).toBe('0.00');
});

test.each([
  ['says that it has failed', (job) => job.crashes(null)],
  ['says that it has paused', (job) => job.pauses(null)],
  ['says that it has paused, a year from now', (job) => job.waits(days(365)).pauses(null).waits(-days(365))],
  ['starts a later attempt that never trains', (job) => job.reports('attempt.started', { attempt: 9, from: null })],
  ['starts from a model that nobody has reported', (job) => job.restartsFrom(at(7, 1))],
  ['never reports its start', (job) => job.restartsFrom(null).withholds() && job],
  ['starts from an attempt that starts from its own', (job) => job.restartsFrom(at(3, 1)).restartsFrom(at(2, 1))],
])('a worker that %s and trains on is told to stop before it passes its limit', async (_, misleads) => {
  const job = aJob('job', { spend_limit: '300' }).starts();
  const api = await withWorker(job);
  await api.workerSends(misleads(job).news());
  expect(await api.trainsUntilTold()).toBeLessThan(30);
});

test('a customer can resume its own pause after a scheduler has restarted the worker', async () => {
  const job = trains(aJob().starts(), 3);
  const api = await withWorker(job);
  await api.post('/fine_tuning/jobs/job/pause');
  await api.platformSends(job.pauses().news());
  expect(commandsIn(await api.workerSends(job.waits(minutes(1)).restartsFrom(at(1, 3)).news()))).toEqual(['pause']);
  queued(api);

  await api.post('/fine_tuning/jobs/job/resume');
  expect(queued(api)).toEqual(['resume']);
  expect(commandsIn(await api.workerSends(trains(job.restartsFrom(at(1, 3)), 1).news()))).toEqual([]);
});
