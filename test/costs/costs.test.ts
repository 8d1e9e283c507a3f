import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { formatCents, sumCents } from '../support/dollars.ts';
import { simulateJob } from '../support/platform.ts';
import { seeded } from '../support/random.ts';
import { aJob, at, hours } from '../support/story.ts';

/** A job that is charged this many dollars at `time`. */
function charged(id, dollars, time, created = {}) {
  const { events } = aJob(id, created).trains(36_000 * dollars);
  return [...events, { type: 'job.succeeded', job_id: id, time, checkpoint: at(1, 1) }];
}

test('three charges in one second are each on one page, and every page has the whole total', async () => {
  const api = await inMemoryApi();
  await api.send(['a', 'b', 'c'].flatMap((id) => charged(id, 1, '2026-01-10T00:00:00Z')));
  const first = await api.get('/billing/costs?group_by=job&limit=2');
  const second = await api.get('/billing/costs?group_by=job&limit=2&after=b');
  expect(first).toMatchObject({ total: '3.00', has_more: true, data: [{ key: 'a' }, { key: 'b' }] });
  expect(second).toMatchObject({ total: '3.00', has_more: false, data: [{ key: 'c', amount: '1.00' }] });
  expect((await api.all('/fine_tuning/jobs?limit=2')).map(({ id }) => id)).toEqual(['c', 'b', 'a']);
});

test("a day's filter takes in neither neighbour", async () => {
  const api = await inMemoryApi({ now: '2026-03-01T00:00:00Z' });
  await api.send([
    ...charged('before', 1, '2026-02-23T23:59:59.999Z'),
    ...charged('first', 2, '2026-02-24T00:00:00Z'),
    ...charged('last', 4, '2026-02-25T00:59:59+01:00'),
    ...charged('after', 8, '2026-02-25T00:00:00Z'),
  ]);
  expect(await api.get('/billing/costs?from=2026-02-24&to=2026-02-24')).toMatchObject({
    total: '6.00',
    data: [{ key: '2026-02-24', amount: '6.00', charge_count: 2, seconds: 216 }],
  });
});

test('costs by day, job, model and project agree with each other and with the jobs', async () => {
  const api = await inMemoryApi();
  const random = seeded(3);
  for (let n = 0; n < 40; n++) {
    const job = { jobId: `job-${n}`, projectId: `proj-${n % 3}`, startMs: Date.UTC(2026, 0, 1 + (n % 9)) };
    await api.send(simulateJob(random, job).events);
  }
  const jobs = await api.all('/fine_tuning/jobs?limit=100');
  const sumOf = (figure) => formatCents(sumCents(jobs.map(({ billing }) => ({ amount: billing[figure] }))));
  for (const grouping of ['day', 'job', 'model', 'project']) {
    const costs = await api.all(`/billing/costs?group_by=${grouping}&limit=2`);
    expect(costs.length).toBeGreaterThan(2);
    expect(formatCents(sumCents(costs))).toBe(sumOf('charged'));
  }
  expect(await api.get('/billing/costs')).toMatchObject({ total: sumOf('charged'), accrued: sumOf('accrued') });
});

test("a project sees its own costs, accrual and credit, and an operator everyone's", async () => {
  const api = await inMemoryApi();
  await api.send([
    ...charged('done', 5, '2026-01-10T00:00:00Z'),
    ...aJob('running', { project_id: 'proj-2' }).trains(hours(1)).events,
  ]);
  await api.post('/billing/credits', { id: 'welcome', project_id: 'proj-3', amount: '7.50', note: 'Welcome' });
  const figures = ({ project_id, total, accrued, credit_balance }) => [project_id, total, accrued, credit_balance];

  expect(figures(await api.get('/billing/costs'))).toEqual([null, '5.00', '100.00', '7.50']);
  expect(figures(await api.get('/billing/costs?project_id=proj-1'))).toEqual(['proj-1', '5.00', '0.00', '0.00']);
  expect(figures(await api.get('/billing/costs', await api.makeKey('proj-2')))).toEqual([
    'proj-2',
    '0.00',
    '100.00',
    '0.00',
  ]);
});

test.each([
  ['from=2026-02-30', 'from'],
  ['from=1969-01-01', 'from'],
  ['from=2026-02-02&to=2026-02-01', 'to'],
  ['group_by=week', 'group_by'],
])('%s is refused', async (query, param) => {
  const answer = await (await inMemoryApi()).request('GET', `/billing/costs?${query}`);
  expect(answer).toMatchObject({ status: 400, body: { error: { param } } });
});
