import { expect, test, vi } from 'vitest';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, at, days, hours, minutes, tokens } from '../support/story.ts';
import { fixture } from '../upgrade/released.ts';

const REPORT = '/billing/lost_work?month=2026-01&through=2026-03';
const NOW = { now: '2026-03-20T00:00:00Z' };
const begun = (id, created) => aJob(id, created).starts().trains(hours(1)).savesCheckpoint();
const crashed = (id, created) => begun(id, created).trains(hours(2)).crashes(at(1, 1));

async function rowsOf(system, key) {
  const { data } = await system.get(`${REPORT}&limit=100`, key);
  return data.map((row) =>
    [row.month, row.customer_id, row.reason, row.hours, row.free.amount, row.billed.amount].join(' '),
  );
}

// biome-ignore format: a table
test.each([
  ['no loss', begun().succeeds(), []],
  ['a crash, while the job still runs', crashed(), ['crash 2.00 200.00 0.00']],
  ['a crash that loses grader tokens', begun().trains(hours(1), tokens('gpt-4.1', 5_000_000)).crashes(at(1, 1)), ['crash 1.00 110.00 0.00']],
  ['a crash and an older checkpoint', crashed().restartsFrom(null).trains(hours(1)).succeeds(), ['crash 2.00 200.00 0.00', 'restart 1.00 100.00 0.00']],
  ['a failure before any checkpoint, which is never charged', aJob().starts().trains(hours(3)).fails(null), ['job_failure 3.00 300.00 0.00']],
  ["the customer's own rollback", begun().trains(hours(2)).restartsFrom(at(1, 1), { caused_by: 'customer' }), ['customer 2.00 0.00 200.00']],
  ['a pause at an earlier checkpoint', begun().trains(minutes(30)).pauses(at(1, 1)), ['other 0.50 50.00 0.00']],
  ['a validation that has come before the first step', aJob().starts().validates(hours(1)), []],
])('%s', async (_, job, rows) => {
  const system = await inMemoryApi(NOW);
  await system.send(job.events, 1);
  expect(await rowsOf(system)).toEqual(rows.map((row) => `2026-01 proj-1 ${row}`));
});

test('under "lost_work": "billed" a crash is reported, as billed', async () => {
  const book = priceBookSchema.parse({
    lost_work: 'billed',
    training: { '*': [{ from: '2026-01-01', per_hour: '10' }] },
  });
  const system = await inMemoryApi(NOW);
  system.services.book = book;
  await system.send(crashed().events);
  expect(await rowsOf(system)).toEqual(['2026-01 proj-1 crash 2.00 0.00 20.00']);
});

test('a loss counts in the month in which the work was done', async () => {
  const system = await inMemoryApi(NOW);
  await system.send(crashed('other').events);
  await system.send(begun().trains(hours(1)).waits(days(30)).trains(hours(4)).crashes(at(1, 1)).events);
  expect(await rowsOf(system)).toEqual([
    '2026-01 proj-1 crash 3.00 300.00 0.00',
    '2026-02 proj-1 crash 4.00 400.00 0.00',
  ]);
  expect((await system.get('/billing/lost_work?month=2026-01')).data).toMatchObject([
    { job_count: 2, model: 'o4-mini-2025-04-16' },
  ]);
});

test('a correction changes a loss, and work that is kept after all leaves the report', async () => {
  const system = await inMemoryApi(NOW);
  const job = crashed();
  const step = job.events.findLast(({ type }) => type === 'step.completed');
  await system.send([...job.events, ...job.news()]);
  await system.send([{ ...step, duration_ms: hours(1), revision: 1 }]);
  expect(await rowsOf(system)).toEqual(['2026-01 proj-1 crash 1.00 100.00 0.00']);
  await system.send(job.restartsFrom(at(1, 2)).news());
  expect(await rowsOf(system)).toEqual([]);
});

test('a rebill moves a loss, and each customer sees only its own', async () => {
  const system = await inMemoryApi(NOW);
  await system.send([...crashed('moved').fails(at(1, 1)).events, ...crashed('stays', { project_id: 'proj-2' }).events]);
  const keys = [await system.makeKey('proj-1'), await system.makeKey('proj-2')];
  expect(await rowsOf(system, keys[0])).toEqual(['2026-01 proj-1 crash 2.00 200.00 0.00']);
  await system.post('/billing/jobs/moved/rebill', { id: 'move', note: 'Wrong project', project_id: 'proj-2' });
  expect(await rowsOf(system, keys[0])).toEqual([]);
  expect(await rowsOf(system, keys[1])).toEqual(['2026-01 proj-2 crash 4.00 400.00 0.00']);
  expect(await rowsOf(system)).toEqual(await rowsOf(system, keys[1]));
});

test('a crash between the marker and the record leaves the loss to be counted once', async () => {
  const system = await inMemoryApi(NOW);
  const job = begun().trains(hours(2));
  await system.send(job.news());
  const { table } = system.services;
  const { put } = table;
  const spy = vi
    .spyOn(table, 'put')
    .mockImplementation((item, condition) =>
      item.sk === 'record' ? Promise.reject(new Error('Down')) : put(item, condition),
    );
  const failure = job.crashes(at(1, 1)).news();
  await system.request('POST', '/billing/events', { body: failure }).catch(() => undefined);
  spy.mockRestore();
  expect(await rowsOf(system)).toEqual([]);
  await system.send(failure);
  expect(await rowsOf(system)).toEqual(['2026-01 proj-1 crash 2.00 200.00 0.00']);
});

test('pages of one row give each row once', async () => {
  const system = await inMemoryApi(NOW);
  for (const project_id of ['a', 'a-b', 'a.b', 'Z'])
    for (const model of ['o4-mini', 'org/other model'])
      await system.send(
        crashed(`${project_id}-${model.length}`, { project_id, model })
          .restartsFrom(null)
          .waits(days(30))
          .trains(hours(1))
          .crashes(null).events,
      );
  const { data } = await system.get(`${REPORT}&limit=100`);
  expect(data).toHaveLength(24);
  expect(await system.all(`${REPORT}&limit=1`)).toEqual(data);
});

test.each([
  ['month=2026-03&through=2026-01', 'through'],
  ['month=2026-01&through=2028-01', 'through'],
  ['month=March&through=2026-01', 'month'],
  ['month=2026-01&after=nonsense', 'after'],
  ['month=2026-01&after=2025-01!a!b!0', 'after'],
])('%s is refused', async (query, param) => {
  const { status, body } = await (await inMemoryApi(NOW)).request('GET', `/billing/lost_work?${query}`);
  expect([status, body.error.param]).toEqual([400, param]);
});

test.each(['0.1.0', 'format-2'])('the jobs that %s stored are counted, and their bills stay', async (folder) => {
  const { records, justUpgraded } = fixture(folder);
  const system = await justUpgraded();
  const billings = () => Promise.all(records.map(async ({ jobId }) => (await system.job(jobId)).billing));
  const before = await billings();
  const rows = await system.all('/billing/lost_work?month=2025-06&through=2026-12');
  const lostSeconds = before.reduce((sum, { lost_seconds }) => sum + lost_seconds, 0);
  expect(lostSeconds).toBeGreaterThan(0);
  expect(rows.reduce((sum, { free }) => sum + free.seconds, 0)).toBe(lostSeconds);
  expect(await billings()).toEqual(before);
});

test('the report is refused, and not cut short, until earlier jobs have been counted', async () => {
  const system = await fixture('format-2').justUpgraded();
  const hurried = () => system.request('GET', REPORT, { seconds: 10 });
  expect(await hurried()).toMatchObject({ status: 409, body: { error: { code: 'upgrade_in_progress' } } });
  await system.reconcileAt('2026-03-10T12:05:00Z');
  expect((await hurried()).body.data).not.toEqual([]);
});
