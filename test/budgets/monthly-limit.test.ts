import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { memoryTable } from '../support/memory-table.ts';
import { aJob, days, hours } from '../support/story.ts';

const LIMIT = '/billing/projects/proj-1/spend_limit';
const paused = (api) => api.sent.commands.map(({ job_id }) => job_id).sort();

test('three jobs that share a limit are all paused at it, once, and no other job is', async () => {
  const api = await inMemoryApi();
  await api.post(LIMIT, { amount: '500' });
  const jobs = ['a', 'b', 'c'].map((id) => aJob(id));
  const others = [aJob('elsewhere', { project_id: 'proj-2' }).trains(hours(9)), aJob('not-started')];
  await api.send([...jobs.map((job) => job.trains(hours(1))), ...others].flatMap((job) => job.news()));
  expect((await api.reconcile()).jobs_paused).toBe(0);

  await api.send(jobs.flatMap((job) => job.trains(hours(1)).news()));
  expect((await api.reconcile()).jobs_paused).toBe(3);
  expect((await api.reconcile()).jobs_paused).toBe(0);
  expect(paused(api)).toEqual(['a', 'b', 'c']);
  expect(api.sent.commands[0]).toMatchObject({ command: 'pause', reason: 'spend_limit' });
});

test("the month's charges count, and a resume waits for a higher limit or a new month", async () => {
  const api = await inMemoryApi();
  await api.send([...aJob('done').trains(hours(3)).succeeds().events, ...aJob('job').trains(hours(2)).pauses().events]);
  const resume = () => api.request('POST', '/fine_tuning/jobs/job/resume');

  expect(await api.post(LIMIT, { amount: '500' })).toMatchObject({ month: '2026-01', spend: '500.00', reached: true });
  expect((await resume()).body.error).toMatchObject({ code: 'spend_limit_reached' });
  await api.post(LIMIT, { amount: '500.01' });
  expect((await resume()).status).toBe(200);

  await api.post(LIMIT, { amount: '10' });
  api.wait(days(12));
  expect(await api.get(LIMIT)).toMatchObject({ month: '2026-02', amount: '10.00', spend: '0.00', reached: false });
  expect((await resume()).status).toBe(200);
});

test('a limit that is already passed pauses at once, and one that is removed pauses nothing more', async () => {
  const api = await inMemoryApi();
  await api.send(aJob('first').trains(hours(1)).events);
  await api.post(LIMIT, { amount: '50' }, await api.makeKey('proj-1'));
  expect(paused(api)).toEqual(['first']);

  expect(await api.post(LIMIT, { amount: null })).toMatchObject({ amount: null, accrued: '100.00', reached: false });
  await api.send(aJob('second').trains(hours(1)).events);
  await api.reconcile();
  expect(paused(api)).toEqual(['first']);
});

test('a job that settles while the spend is being read counts once', async () => {
  const table = memoryTable();
  let beforeTotals = () => {};
  const query = async (request, after) => {
    if (request.between?.[0].startsWith('total#')) await beforeTotals();
    return table.query(request, after);
  };
  const api = await inMemoryApi({ table: { ...table, query } });
  const job = aJob().trains(hours(1));
  await api.send(job.news());
  beforeTotals = () => api.send(job.succeeds().news());

  expect((await api.get(LIMIT)).spend).toBe('100.00');
  expect((await api.job('job')).billing.charged).toBe('100.00');
});

test('a charge that is committed and not yet in the ledger counts', async () => {
  const table = memoryTable();
  const put = (item, condition) =>
    item.pk.startsWith('ledger#') ? Promise.reject(new Error('Throttled')) : table.put(item, condition);
  const api = await inMemoryApi({ table: { ...table, put } });
  await expect(api.send(aJob().trains(hours(1)).pauses().events)).rejects.toThrow('Throttled');
  expect(await api.get(LIMIT)).toMatchObject({ charged: '100.00', accrued: '0.00' });
});
