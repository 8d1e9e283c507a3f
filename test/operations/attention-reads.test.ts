import { expect, test, vi } from 'vitest';
import { publishGauges } from '../../lib/operations/gauges.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, hours, tokens } from '../support/story.ts';

const heldJob = (id) => aJob(id).trains(hours(1), tokens('house-judge', 1000)).succeeds().events;

async function withHeldJobs() {
  const api = await inMemoryApi();
  await api.send(['1-job', 'job'].flatMap(heldJob));
  return api;
}

test('a list of one kind reads no item of another', async () => {
  const api = await withHeldJobs();
  await api.send(Array.from({ length: 200 }, (_, number) => ({ type: `nonsense-${number}` })));
  const get = vi.spyOn(api.services.table, 'get');
  expect((await api.all('/billing/attention?kind=held&limit=1')).map(({ job_id }) => job_id)).toEqual(['1-job', 'job']);
  expect((await api.get('/billing/attention?kind=stripe')).data).toEqual([]);
  const read = get.mock.calls.map(([{ pk }]) => pk);
  expect(read).toContain('job#job');
  expect(read.filter((pk) => pk.includes('@refused'))).toEqual([]);
  expect(await api.all('/billing/attention?kind=refused&limit=100')).toHaveLength(200);
});

test('gauges that ran out of time publish no zero, which would clear an alarm', async () => {
  const { services, counts } = await withHeldJobs();
  await publishGauges(services, () => 0);
  expect([counts.JobsHeld, counts.JobsSilent]).toEqual([1, undefined]);
  await publishGauges(services, () => Infinity);
  expect([counts.JobsHeld, counts.JobsSilent]).toEqual([3, 0]);
});

test('a record of format 1 is read for its items. One that cannot be read is logged, and the others are still counted', async () => {
  const { services, counts, errors } = await withHeldJobs();
  const asListedByFormat1 = (id) => ({ ...services.table.peek({ pk: `job#${id}`, sk: 'record' }), attentionSk: id });
  services.table.overwrite(asListedByFormat1('job'));
  services.table.overwrite({ ...asListedByFormat1('1-job'), format: '99' });
  await publishGauges(services, () => Infinity);
  expect([counts.JobsHeld, counts.JobsSilent]).toEqual([1, undefined]);
  expect(errors).toMatchObject([{ id: '1-job' }]);
});

test('the gauges read no job, count one that was dismissed once it is back, and read a part of a flood', async () => {
  const api = await withHeldJobs();
  const [{ id }] = (await api.get('/billing/attention')).data;
  await api.post(`/billing/attention/${id}/dismiss`, { until: '2026-01-21' });
  await api.send(Array.from({ length: 600 }, (_, number) => ({ type: `nonsense-${number}` })));
  const get = vi.spyOn(api.services.table, 'get');
  await publishGauges(api.services, () => Infinity);
  expect(api.counts.JobsHeld).toBe(1);
  expect(get.mock.calls.filter(([{ pk }]) => pk.startsWith('job#'))).toEqual([]);
  expect(get.mock.calls.length).toBeLessThanOrEqual(200);
  api.wait(hours(24));
  await publishGauges(api.services, () => Infinity);
  expect(api.counts.JobsHeld).toBe(1 + 2);
});
