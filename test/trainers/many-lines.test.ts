import { expect, test } from 'vitest';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { readRecord } from '../../lib/jobs/store/records.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, at, hours, minutes, tokens } from '../support/story.ts';
import { PRICES, trains, withWorker } from '../workers/worker.ts';
import { billedEveryWay } from './every-way.ts';

const price = { per: 1, prices: [{ from: '2026-01-01', price: '1' }] };
const meters = { ...PRICES.meters, ...Object.fromEntries(Array.from({ length: 320 }, (_, n) => [`m${n}`, price])) };
/** One unit each of the 32 meters that come after `batch` times as many others. */
const newMeters = (batch) => ({
  usage: Array.from({ length: 32 }, (_, n) => ({ meter: `m${32 * batch + n}`, quantity: 1 })),
});

function naming32MetersAStep(steps) {
  const job = aJob().starts();
  for (let step = 0; step < steps; step++) trains(job, 1, newMeters(step));
  return job;
}

test('256 meters have a charge each', async () => {
  const bill = await billedEveryWay(naming32MetersAStep(8).succeeds(), { ...PRICES, meters });
  expect(bill).toMatchObject({ state: 'settled', charged: '336.00', charges: { length: 257 }, doubts: [] });
});

test('further meters are held, and the time and the first 256 are billed', async () => {
  const bill = await billedEveryWay(naming32MetersAStep(10).succeeds(), { ...PRICES, meters });
  expect(bill).toMatchObject({ state: 'held', charged: '356.00', held: [expect.stringContaining('more than 256')] });
});

const recordBytes = async (api) => JSON.stringify((await readRecord(api.services.table, 'job')).data).length;

test('a job that names new meters at every step does not make its record grow with them', async () => {
  const sizes = [];
  for (const steps of [20, 80]) {
    const api = await inMemoryApi();
    api.services.book = priceBookSchema.parse({ ...PRICES, meters });
    await api.send(naming32MetersAStep(steps).events, 10);
    sizes.push(await recordBytes(api));
  }
  expect(sizes[1]).toBeLessThan(1.05 * sizes[0]);
});

test('300 attempts that each name their node are billed on two lines, from a small record', async () => {
  const job = aJob().starts({ dimensions: { node: 'node-1' } });
  for (let attempt = 1; attempt <= 300; attempt++) {
    if (attempt > 1) job.restartsFrom(at(attempt - 1, attempt - 1), { dimensions: { node: `node-${attempt}` } });
    job.trains(minutes(6), tokens('gpt-4.1', 1e6));
  }
  const api = await inMemoryApi();
  await api.send(job.succeeds().events, 20);
  await api.reconcile();
  expect((await api.charges('job')).map(({ amount }) => amount)).toEqual(['3000.00', '600.00']);
  expect(await api.attention()).toEqual([]);
  expect(await recordBytes(api)).toBeLessThan(4096);
});

test('a worker cannot push a charged meter past the limit by naming 256 others before it', async () => {
  const job = aJob().starts();
  const api = await withWorker(job, { prices: { meters } });
  await api.workerSends(
    job
      .trains(hours(1), { usage: [{ meter: 'calls', quantity: 5000 }] })
      .succeeds()
      .news(),
  );
  for (let batch = 0; batch < 8; batch++)
    job.reports('validation.completed', { ...at(1, 0), name: `set-${batch}`, duration_ms: 0, ...newMeters(batch) });
  await api.workerSends();
  await api.reconcile();
  expect((await api.charges('job')).filter(({ amount }) => amount.startsWith('-'))).toEqual([]);
});

test("a worker cannot take back a grader's charge by adding tokens that have no price", async () => {
  const job = aJob().starts();
  const api = await withWorker(job);
  await api.workerSends(job.trains(hours(1), tokens('judge', 1e9)).succeeds().news());
  const graders = [{ model: 'judge', prompt_tokens: 10, completion_tokens: 0, cache_write_tokens: 10 }];
  const { refused } = await api.workerSends(job.validates(0, { graders }).news());
  await api.reconcile();
  expect([refused, (await api.billing()).charged]).toEqual([[], '2100.00']);
});
