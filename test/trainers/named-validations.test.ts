import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, at, minutes, tokens } from '../support/story.ts';
import { trains, withWorker } from '../workers/worker.ts';
import { billedEveryWay } from './every-way.ts';

const NAMES = [undefined, 'code', 'hard maths #2', 'maths', 'résumés'];

/** Each step is $10, and each of its validations is $5 of time and $2 of tokens. */
function evaluated(job, steps) {
  for (let step = 1; step <= steps; step++) {
    trains(job, 1);
    for (const name of NAMES) job.validates(minutes(3), { name, ...tokens('gpt-4.1', 1e6) });
  }
  return job;
}

test('each data set that is evaluated at a step is billed, and is lost with that step', async () => {
  const bill = await billedEveryWay(evaluated(aJob().starts(), 3).fails(at(1, 2)));
  expect(bill).toMatchObject({ charged: '90.00', lost_seconds: 1260, doubts: [] });
});

test('a repeat of a named validation is billed once, and a correction changes only that one', async () => {
  const api = await inMemoryApi();
  const { events } = evaluated(aJob().starts(), 1).succeeds();
  await api.send([...events, ...events], 1);
  await api.send([{ ...events.find(({ name }) => name === 'code'), graders: [], revision: 1 }]);
  expect([(await api.job('job')).billing.charged, await api.attention()]).toEqual(['43.00', []]);
});

test.each([1, 2, 100])('the steps and the events list each validation once, in pages of %i', async (limit) => {
  const api = await inMemoryApi();
  const job = aJob().starts().validates(minutes(3), { name: 'maths' });
  await api.send(evaluated(job, 2).succeeds().events);
  const ofStep = (step) => [`step ${step} null`, ...NAMES.map((name) => `validation ${step} ${name ?? null}`)];
  const steps = await api.all(`/billing/jobs/job/steps?limit=${limit}`);
  expect(steps.map(({ kind, step, name }) => `${kind} ${step} ${name}`)).toEqual([
    'validation 0 maths',
    ...ofStep(1),
    ...ofStep(2),
  ]);

  const events = await api.all(`/fine_tuning/jobs/job/events?limit=${limit}`);
  const validations = events.filter(({ message }) => message.startsWith('Validation'));
  expect(new Set(events.map(({ id }) => id)).size).toBe(events.length);
  expect(new Set(validations.map(({ message }) => message)).size).toBe(11);
});

test("a limit reserves for all of a step's data sets together", async () => {
  const job = aJob('job', { spend_limit: '200', hyperparameters: { eval_interval: 1 } }).starts();
  const api = await withWorker(job);
  const step = () => trains(job, 1).validates(minutes(6), { name: 'code' }).validates(minutes(12), { name: 'maths' });
  expect(await api.trainsUntilTold(() => step().news())).toBe(4);
});
