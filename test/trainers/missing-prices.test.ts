import { expect, test } from 'vitest';
import { aJob, hours, tokens } from '../support/story.ts';
import { PRICES, trains, withWorker } from '../workers/worker.ts';

const from = '2026-01-01';
const RUNS = { usage: [{ meter: 'runs', quantity: 5 }] };
const addPrices = (api, prices) => api.post('/billing/prices', { id: 'added', note: 'It was missing', prices });
const priceRuns = (api) => addPrices(api, { meters: { runs: { per: 1, prices: [{ from, price: '1' }] } } });

test('a job whose model has no price is paused before its first step', async () => {
  const job = aJob('job', { model: 'unheard-of' });
  const api = await withWorker(job, { balance: '1000' });
  expect((await api.workerSends(job.starts().news())).commands).toMatchObject([{ command: 'pause' }]);
  expect((await api.billing()).paused_by).toBe('no_price');
});

test('a pause for want of a price is withdrawn if the price comes before the worker has stopped', async () => {
  const job = aJob().starts();
  const api = await withWorker(job, { balance: '1000' });
  expect((await api.workerSends(trains(job, 1, RUNS).news())).commands).toMatchObject([{ command: 'pause' }]);
  await priceRuns(api);
  expect(await api.doubts()).toEqual([]);
  expect(await api.billing()).toMatchObject({ pending_command: null, paused_by: null });
  expect((await api.workerSends(trains(job, 1, RUNS).news())).commands).toEqual([]);
});

test('a job that has paused for want of a price can be resumed once the price is added', async () => {
  const job = aJob().starts();
  const api = await withWorker(job, { balance: '1000' });
  await api.workerSends(trains(job, 1, RUNS).news());
  await api.workerSends(job.pauses().news());
  expect(await api.billing()).toMatchObject({ charged: '10.00', paused_by: 'no_price' });
  const resume = async () => (await api.request('POST', '/fine_tuning/jobs/job/resume')).status;
  expect(await resume()).toBe(400);

  await priceRuns(api);
  expect([await resume(), await api.doubts(), (await api.billing()).charged]).toEqual([200, [], '15.00']);
});

async function freeJobUnderASpentLimit() {
  const job = aJob('job', { model: 'free' });
  const api = await withWorker(job, { prices: { training: { ...PRICES.training, free: [{ from, per_hour: '0' }] } } });
  await api.send(aJob('earlier').trains(hours(1)).succeeds().events);
  await api.post('/billing/projects/proj-1/spend_limit', { amount: '50' });
  return { api, job };
}

test('a model that costs nothing trains under a budget that is spent', async () => {
  const { api, job } = await freeJobUnderASpentLimit();
  expect((await api.workerSends(job.starts().news())).commands).toEqual([]);
  expect(await api.trainsUntilTold(undefined, 80)).toBe(Infinity);
  expect(api.sent.commands).toEqual([]);
});

test('such a job is paused by the first step that costs something', async () => {
  const { api, job } = await freeJobUnderASpentLimit();
  await api.workerSends(trains(job.starts(), 5).news());
  expect(await api.trainsUntilTold(() => trains(job, 1, tokens('judge', 1e6)).news())).toBe(1);
  expect((await api.billing()).paused_by).toBe('project_limit');
});
