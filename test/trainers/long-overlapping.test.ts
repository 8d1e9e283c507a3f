import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { statementOf } from '../statements/checked-statement.ts';
import { seeded } from '../support/random.ts';
import { aJob, at, billOf } from '../support/story.ts';

const STEPS = 3000;
const PACE_SECONDS = 36;

/**
 * An asynchronous trainer that ends a step every 36 seconds. `secondsOf` gives each step's length. The time that it owes
 * for is counted here second by second.
 */
function longTrainer(secondsOf) {
  const job = aJob().starts({ overlapping: true });
  const isCovered = new Uint8Array(STEPS * PACE_SECONDS);
  for (let step = 1; step <= STEPS; step++) {
    const [seconds, ended] = [secondsOf(step), step * PACE_SECONDS];
    job.trains(1000 * PACE_SECONDS, { duration_ms: 1000 * seconds });
    isCovered.fill(1, Math.max(ended - seconds, 0), ended);
  }
  return { job, owedSeconds: isCovered.reduce((sum, each) => sum + each, 0) };
}

const TRAINERS = {
  'steps that always overlap': (random) => () => random.int(40, 120),
  'gaps between its steps': (random) => () => random.int(10, 50),
  'gaps, and stragglers that reach far back': (random) => (step) =>
    step % 450 === 0 ? PACE_SECONDS * random.int(100, 300) + 7 : random.int(10, 50),
};
const ORDERS = {
  'in order': (events) => events,
  shuffled: (events) => seeded(2).shuffled(events),
  'with every hundredth step late': (events) =>
    events.toSorted((a, b) => +(a.step % 100 === 50) - +(b.step % 100 === 50)),
};

test.each(Object.keys(TRAINERS).flatMap((trainer) => Object.keys(ORDERS).map((order) => [trainer, order])))(
  'a long job with %s, %s, is billed from its snapshots as from a file',
  async (trainer, order) => {
    const { job, owedSeconds } = longTrainer(TRAINERS[trainer](seeded(1)));
    const api = await inMemoryApi();
    await api.send(ORDERS[order](job.events), 50);
    expect((await api.job('job')).usage_metrics.training_time_seconds).toBe(owedSeconds);

    await api.send([job.succeeds().events.at(-1)]);
    await api.reconcile();
    expect((await api.job('job')).billing).toEqual(billOf(job).billing);
    expect(await api.charges('job')).toMatchObject([{ seconds: owedSeconds }]);
    expect([(await api.post('/billing/jobs/job/audit')).findings, await api.attention()]).toEqual([[], []]);
    await statementOf(api);
  },
);

test.each([
  ['a failure far behind its front', (job) => job.fails(at(1, 1234))],
  [
    'a cancellation whose last step reaches far back',
    (job) => job.waits(1000).isCancelled({ unfinished: { duration_ms: 9e6 } }),
  ],
  [
    'a late validation of an early step',
    (job) => job.reports('validation.completed', { ...at(1, 7), duration_ms: 5e7 }).succeeds(),
  ],
  [
    'a late report of a pause',
    (job) => job.waits(-5e7).pauses(at(1, 1611)).waits(5000).resumes().waits(5e7).succeeds(),
  ],
])('a long job with gaps that ends with %s is billed from its snapshots as from a file', async (_, ends) => {
  const { job } = longTrainer(TRAINERS['gaps between its steps'](seeded(1)));
  const api = await inMemoryApi();
  await api.send(job.events, 50);
  const sent = job.events.length;
  await api.send(ends(job).events.slice(sent), 1);
  await api.reconcile();
  expect((await api.job('job')).billing).toEqual(billOf(job).billing);
  expect((await api.post('/billing/jobs/job/audit')).findings).toEqual([]);
  await statementOf(api);
});
