import { expect, test } from 'vitest';
import { aJob, at, minutes, tokens } from '../support/story.ts';
import { PRICES, withWorker } from '../workers/worker.ts';
import { billedEveryWay } from './every-way.ts';

const prices = [{ from: '2026-01-01', price: '1' }];
const meters = { ...PRICES.meters, storage: { per: 1, prices, grows: true } };
const used = (meter, quantity) => ({ usage: [{ meter, quantity }] });

/** Steps of $10, which use `first` times their own number of a meter. */
function growing(meter, first, steps, job = aJob().starts()) {
  for (let step = 1; step <= steps; step++) job.trains(minutes(6), used(meter, first * step));
  return job;
}

test.each([
  [4, '1040.00', []],
  [5, '550.00', ['running_totals 1000.00']],
  [9, '990.00', ['running_totals 3600.00']],
])('%i steps that report running totals of a meter are charged %s, and hold %j', async (steps, charged, doubts) => {
  expect(await billedEveryWay(growing('calls', 100, steps).succeeds(), PRICES)).toMatchObject({ charged, doubts });
});

test('a quantity that warms up and then stays level for longer is billed in full', async () => {
  const job = growing('calls', 1, 5);
  for (let step = 6; step <= 20; step++) job.trains(minutes(6), used('calls', 5));
  expect(await billedEveryWay(job.succeeds(), PRICES)).toMatchObject({ charged: '290.00', doubts: [] });
});

test('storage that grows by 8 GB a step is billed in full where the price book says that it grows', async () => {
  const bill = await billedEveryWay(growing('storage', 8, 20).succeeds(), { ...PRICES, meters });
  expect(bill).toMatchObject({ state: 'settled', charged: '1880.00', doubts: [] });
});

test("a meter that grows does not hide another's running totals", async () => {
  const job = aJob().starts();
  for (let step = 1; step <= 9; step++)
    job.trains(minutes(6), { usage: ['storage', 'calls'].map((meter) => ({ meter, quantity: step })) });
  const bill = await billedEveryWay(job.succeeds(), { ...PRICES, meters });
  expect(bill).toMatchObject({ charged: '144.00', doubts: ['running_totals 36.00'] });
});

test('a job with money left is not paused for a held quantity, and its balance counts the quantity', async () => {
  const job = aJob().starts();
  const api = await withWorker(job, { balance: '100000' });
  const steps = growing('calls', 8, 20, job).news();
  expect(await api.trainsUntilTold(() => [steps.shift()], 20)).toBe(Infinity);
  expect((await api.billing()).held).toEqual([expect.stringContaining('in doubt is $1,520.00')]);
  expect(await api.available()).toBe('98120.00');
});

test('held quantities count towards a limit at their reported price', async () => {
  const job = aJob('job', { spend_limit: '1000' }).starts();
  const api = await withWorker(job);
  const steps = growing('calls', 10, 20, job).news();
  // Eleven steps come to $770, and two more of $120 do not fit.
  expect(await api.trainsUntilTold(() => [steps.shift()], 20)).toBe(11);
});

test.each([
  ['bill_as_reported', [], '2300.00'],
  ['write_off', ['running_totals 1450.00'], '400.00'],
])('after %s of ten steps, ten more that go on growing raise %j', async (action, doubts, charged) => {
  const job = aJob().starts();
  const api = await withWorker(job);
  const events = growing('calls', 10, 20, job).succeeds().news();
  await api.workerSends(events.slice(0, 10));
  await api.reconcile();
  await api.resolve(action);
  await api.workerSends(events.slice(10));
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([doubts, charged]);
});

test('tokens that grow smoothly with the time of their steps are billed, in a job that restarts', async () => {
  const job = aJob().starts();
  for (let step = 1; step <= 30; step++) {
    job.trains(36_000 * step, tokens('judge', 500_000 * step));
    if (step === 15) job.crashes(at(1, 15)).restartsFrom(at(1, 15));
  }
  expect(await billedEveryWay(job.succeeds(), PRICES)).toMatchObject({ charged: '930.00', doubts: [] });
});

test('time that the clock has no room for does not count towards a limit', async () => {
  const job = aJob('job', { spend_limit: '200' }).starts();
  const api = await withWorker(job);
  expect(await api.trainsUntilTold(() => job.trains(minutes(6), { duration_ms: minutes(60) }).news())).toBe(19);
});

test("the attention list's total adds up a job's holds, since each holds a part of its own", async () => {
  const job = growing('calls', 100, 9);
  const cutShort = { reached: at(1, 9), unfinished: { duration_ms: minutes(66) } };
  const api = await withWorker(job.waits(minutes(6)).isCancelled(cutShort));
  expect((await api.doubts()).sort()).toEqual(['running_totals 3600.00', 'unfinished 100.00']);
  expect((await api.get('/billing/attention/summary')).amount).toBe('3700.00');
});
