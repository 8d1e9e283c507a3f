import { expect, test, vi } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, hours, minutes, tokens } from '../support/story.ts';

const from = '2026-01-01';
const add = (system, id, prices) => system.post('/billing/prices', { id, note: 'Agreed', prices });
const hourly = (per_hour) => ({ training: { 'o4-mini-2025-04-16': [{ from, per_hour }] } });

test('a job that is held for a price is billed by the next reconciliation after the price is added', async () => {
  const system = await inMemoryApi();
  const work = { ...tokens('judge', 1_000_000), usage: [{ meter: 'sandbox', quantity: 300 }] };
  await system.send(aJob().trains(hours(1), work).succeeds().events);
  await system.reconcile();
  expect((await system.job('job')).billing).toMatchObject({ state: 'held', charged: '100.00' });

  await add(system, 'missing', {
    graders: { judge: [{ from, prompt: '2', cached: '1', completion: '8' }] },
    meters: { sandbox: { per: 100, prices: [{ from, price: '5' }] } },
  });
  await system.reconcile();
  expect((await system.job('job')).billing).toMatchObject({ state: 'settled', charged: '117.00', held: [] });
  expect(await system.attention()).toEqual([]);
});

test('a job keeps the price that it began with, and one that is created after a part gets the new one', async () => {
  const system = await inMemoryApi();
  const earlier = aJob('earlier').trains(hours(1));
  await system.send(earlier.news());
  await add(system, 'cut', hourly('60'));
  await system.send([...earlier.succeeds().news(), ...aJob('later').trains(hours(1)).succeeds().events]);
  const charged = async (id) => (await system.job(id)).billing.charged;
  expect([await charged('earlier'), await charged('later')]).toEqual(['100.00', '60.00']);
  for (const id of ['earlier', 'later'])
    expect(await system.post(`/billing/jobs/${id}/audit`)).toMatchObject({ findings: [], charges_made: 0 });
});

test('a steady step does not read the prices', async () => {
  const system = await inMemoryApi();
  await add(system, 'cut', hourly('60'));
  const job = aJob().trains(minutes(1)).trains(minutes(1));
  await system.send(job.news(), 1);
  const get = vi.spyOn(system.services.table, 'get');
  await system.send(job.trains(minutes(1)).trains(minutes(1)).news(), 1);
  expect(get.mock.calls.map(([{ pk }]) => pk)).toEqual(['job#job', 'job#job']);
});
