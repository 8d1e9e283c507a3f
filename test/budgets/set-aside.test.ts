import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { memoryTable } from '../support/memory-table.ts';
import { aJob, days, hours, minutes } from '../support/story.ts';
import { trainUntilPaused } from './fleet.ts';

const BALANCE = '/billing/customers/acme/balance';
const LIMIT = '/billing/projects/proj-1/spend_limit';
const PROPOSAL = { project_id: 'proj-1', model: 'o4-mini' };
/** A step of this length costs $1. */
const DOLLAR = 36_000;

const authorize = (api, job_id, estimated_amount, fields = {}) =>
  api.post('/billing/authorize', { ...PROPOSAL, job_id, estimated_amount, ...fields });
const setAside = async (api, path = BALANCE) => (await api.get(path)).set_aside;
const available = async (api, job_id) => (await authorize(api, job_id)).available;

/** A prepaid customer, at the moment when stories begin. */
async function acme(amount, options = {}) {
  const api = await inMemoryApi({ now: '2026-01-05T00:00:00Z', ...options });
  const customer = { id: 'acme', name: 'Acme', project_ids: ['proj-1', 'proj-2'], payment: 'prepaid' };
  await api.post('/billing/customers', customer);
  await api.post('/billing/credits', { id: 'credit', customer_id: 'acme', amount, kind: 'prepaid', note: '' });
  return api;
}

async function trains(api, job, steps) {
  for (let step = 0; step < steps; step++) await api.send(job.trains(DOLLAR).news());
  return job;
}

/** A table whose writes pass through `watch.put` first, where a test sets that. */
function watchedTable() {
  const table = memoryTable();
  const watch = {};
  const put = async (item, condition) => {
    await watch.put?.(item);
    return table.put(item, condition);
  };
  return { watch, table: { ...table, put } };
}

test.each([
  ['one pool', null],
  ['two pools', '100'],
])('of twenty jobs that each ask at once for most of a balance, under %s, one is authorized', async (_, amount) => {
  const table = memoryTable();
  const api = await acme('20', { table });
  await api.post(LIMIT, { amount });
  // Each has a table object of its own, so that they share no queue, like separate invocations.
  const invocations = await Promise.all(
    Array.from({ length: 20 }, () => inMemoryApi({ table: { ...table }, now: '2026-01-05T00:00:00Z' })),
  );
  const answers = await Promise.all(invocations.map((each, index) => authorize(each, `job-${index}`, '15')));
  expect(answers.filter(({ allowed }) => allowed)).toMatchObject([{ available: '20.00' }]);
  expect([await setAside(api), await setAside(api, LIMIT)]).toEqual(['15.00', amount ? '15.00' : '0.00']);
});

test('asking again replaces the amount, and a refusal leaves it', async () => {
  const api = await acme('20');
  for (const _ of [1, 2]) expect(await authorize(api, 'job', '15')).toMatchObject({ allowed: true });
  expect(await authorize(api, 'other', '6')).toMatchObject({
    available: '5.00',
    reason: 'The estimate of $6.00 is more than the $5.00 that is left of the prepaid balance.',
  });
  expect(await authorize(api, 'job', '20.01')).toMatchObject({ allowed: false, available: '20.00' });
  expect([await available(api), await available(api, 'job'), await setAside(api)]).toEqual(['5.00', '20.00', '15.00']);
  await authorize(api, 'job', '8');
  expect(await available(api)).toBe('12.00');
  await authorize(api, 'job', '0');
  expect(await available(api)).toBe('20.00');
});

test.each([
  [{ platform: true }, 200],
  [{ customer_id: 'acme' }, 403],
  [{ project_id: 'proj-1' }, 403],
  [{ operator: true, read_only: true }, 403],
])('a key for %o that gives job_id is answered with %i', async (holder, status) => {
  const api = await acme('20');
  const { key } = await api.post('/billing/keys', holder);
  const body = { ...PROPOSAL, job_id: 'job', estimated_amount: '15' };
  expect((await api.request('POST', '/billing/authorize', { body, key })).status).toBe(status);
  expect(await setAside(api)).toBe(status === 200 ? '15.00' : '0.00');
});

test('what a job spends comes out of its amount, and is counted once', async () => {
  const api = await acme('100');
  await authorize(api, 'job', '60');
  const job = await trains(api, aJob(), 10);
  expect(await api.get(BALANCE)).toMatchObject({ available: '90.00', set_aside: '50.00', reserved: '0.00' });
  expect([await available(api), await available(api, 'job')]).toEqual(['40.00', '90.00']);
  expect(await authorize(api, 'other', '40')).toMatchObject({ allowed: true });

  await authorize(api, 'job', '5');
  expect(await setAside(api)).toBe('45.00');
  await trains(api, job, 10);
  expect(await api.get(BALANCE)).toMatchObject({ set_aside: '40.00', reserved: '2.00' });
  expect(api.sent.commands).toEqual([]);
});

test('an authorized job spends its amount, and the others are paused first', async () => {
  const api = await acme('100');
  await authorize(api, 'job-0', '80');
  expect((await trainUntilPaused(api, [DOLLAR, DOLLAR, DOLLAR])).spent).toBeLessThanOrEqual(100);
  expect(api.sent.commands.at(-1).job_id).toBe('job-0');
  expect(Number((await api.job('job-0')).billing.charged)).toBeGreaterThanOrEqual(79);
  expect(await setAside(api)).toBe('0.00');
});

test("an authorized job's steps are quiet, though nothing else is free", async () => {
  const { table, watch } = watchedTable();
  const api = await acme('2000', { table });
  for (let index = 0; index < 10; index++) await authorize(api, `job-${index}`, '200');
  const jobs = Array.from({ length: 10 }, (_, index) => aJob(`job-${index}`));
  for (const job of jobs) await trains(api, job, 1);
  let poolWrites = 0;
  watch.put = ({ pk, sk }) => (poolWrites += Number(pk === 'budget#acme' && sk === 'limit'));
  await trains(api, jobs[0], 100);
  expect(poolWrites).toBeLessThan(5);
});

test("steps in other jobs' quiet windows count, and the unused part of a window does not", async () => {
  const api = await acme('100');
  await trains(api, aJob('running'), 30);
  expect(await authorize(api, 'job', '68.01')).toMatchObject({ allowed: false, available: '68.00' });
  expect(await authorize(api, 'job', '68')).toMatchObject({ allowed: true });
  expect(api.sent.commands).toEqual([]);
});

test.each([
  ['pauses', (job) => job.pauses()],
  ['succeeds', (job) => job.succeeds()],
  ['is cancelled', (job) => job.isCancelled()],
])('the rest is freed when the job %s', async (_, stop) => {
  const api = await acme('100');
  await authorize(api, 'job', '60');
  await api.send(stop(await trains(api, aJob(), 3)).news());
  expect([await setAside(api), await available(api)]).toEqual(['0.00', '97.00']);
});

test('a paused job can be authorized again and resumed, and one that has ended is refused', async () => {
  const api = await acme('100');
  const job = await trains(api, aJob(), 3);
  await api.send(job.pauses().news());
  await authorize(api, 'job', '50');
  await authorize(api, 'other', '47');
  await api.post('/fine_tuning/jobs/job/resume');
  await trains(api, job.resumes(), 5);
  expect(await setAside(api)).toBe('92.00');
  await api.send(job.succeeds().news());
  expect(await authorize(api, 'job', '1')).toMatchObject({ allowed: false, reason: 'Job job has ended.' });
  expect(await setAside(api)).toBe('47.00');
});

test('a job that never comes gets no record, and its amount is freed after silentAfter', async () => {
  const api = await acme('100');
  await authorize(api, 'job', '60');
  await api.post('/billing/customers/acme', { name: 'Acme, Inc.' });
  api.wait(hours(6) - 1);
  await api.reconcile();
  expect(await setAside(api)).toBe('60.00');
  api.wait(1);
  await api.reconcile();
  expect([await setAside(api), await api.job('job'), await api.attention()]).toEqual(['0.00', undefined, []]);
});

test('the amount stays while the job is heard from, even in a quiet window, and not once it is silent', async () => {
  const api = await acme('100');
  await authorize(api, 'job', '60');
  const job = await trains(api, aJob(), 1);
  for (const _ of [1, 2, 3]) {
    api.wait(hours(4));
    await trains(api, job.waits(hours(4)), 1);
    await api.reconcile();
  }
  expect(await setAside(api)).toBe('56.00');
  api.wait(hours(6) + minutes(5));
  await api.reconcile();
  expect(await setAside(api)).toBe('0.00');
});

test('an amount is carried into the next month', async () => {
  const api = await acme('1000', { now: '2026-01-31T23:00:00Z' });
  await api.post(LIMIT, { amount: '100' });
  await api.send(
    aJob('earlier')
      .trains(30 * DOLLAR)
      .succeeds().events,
  );
  await authorize(api, 'job', '60');
  api.wait(hours(2));
  expect(await authorize(api, 'other', '40')).toMatchObject({ allowed: true, available: '40.00' });
});

test('where the second pool refuses at the last moment, the first goes back to what it held', async () => {
  const { table, watch } = watchedTable();
  const api = await acme('50', { table });
  await api.post(LIMIT, { amount: '100' });
  await authorize(api, 'job', '10');
  watch.put = async ({ pk }) => {
    if (pk !== 'limit#proj-1') return;
    watch.put = undefined;
    await authorize(api, 'rival', '30', { project_id: 'proj-2' });
  };
  expect(await authorize(api, 'job', '40')).toMatchObject({ allowed: false, available: '20.00' });
  expect([await setAside(api, LIMIT), await setAside(api)]).toEqual(['10.00', '40.00']);
});

test.each([
  ['is created', (api) => api.send(aJob('job', { project_id: 'proj-2' }).events)],
  ['is authorized again', (api) => authorize(api, 'job', '15', { project_id: 'proj-2' })],
])("a job that %s in another project frees the first project's limit", async (_, move) => {
  const api = await acme('50');
  await api.post(LIMIT, { amount: '100' });
  await authorize(api, 'job', '15');
  await move(api);
  expect([await setAside(api, LIMIT), await setAside(api)]).toEqual(['0.00', '15.00']);
});

test('a job that was created in another project is refused', async () => {
  const api = await acme('50');
  await api.send(aJob('job', { project_id: 'proj-2' }).events);
  expect((await authorize(api, 'job', '15')).reason).toBe('Job job was not created in project proj-1.');
  expect(await setAside(api)).toBe('0.00');
});

test.each([
  ['the first entry', ({ pk, listPk }) => pk.startsWith('limit#proj-1#') && listPk],
  ['joining the line of the second pool', ({ pk }) => pk.startsWith('budget#acme#')],
  ['the second pool', ({ pk }) => pk === 'budget#acme'],
  ['the second entry', ({ pk, listPk }) => pk.startsWith('budget#acme#') && listPk],
])('after a crash before %s, asking again works, and so does leaving it to lapse', async (_, isCrash) => {
  for (const asksAgain of [true, false]) {
    const { table, watch } = watchedTable();
    const api = await acme('20', { table });
    await api.post(LIMIT, { amount: '20' });
    watch.put = (item) => isCrash(item) && Promise.reject(new Error('Throttled'));
    await expect(authorize(api, 'job', '15')).rejects.toThrow('Throttled');
    watch.put = undefined;
    if (asksAgain) expect(await authorize(api, 'job', '15')).toMatchObject({ allowed: true, available: '20.00' });
    expect(await available(api)).toBe('5.00');
    api.wait(days(1));
    await api.reconcile();
    expect([await setAside(api, LIMIT), await setAside(api)]).toEqual(['0.00', '0.00']);
  }
});

test('a limit that is lowered holds against an amount that was set aside', async () => {
  const api = await acme('1000');
  await api.post(LIMIT, { amount: '500' });
  await authorize(api, 'job', '400');
  const job = await trains(api, aJob(), 5);
  await api.post(LIMIT, { amount: '20' });
  expect(await setAside(api, LIMIT)).toBe('15.00');
  await trains(api, job, 13);
  expect(api.sent.commands).toEqual([]);
  await trains(api, job, 1);
  expect(api.sent.commands).toMatchObject([{ job_id: 'job', command: 'pause' }]);
});

test("pools and entries that were stored with eight figures, in the pool's own partition, open as they are", async () => {
  const table = memoryTable();
  const api = await acme('100', { table });
  await trains(api, aJob(), 10);
  for (const item of table.items().filter(({ pk }) => pk.startsWith('budget#acme'))) {
    const shortened = (key, value) => (key === 'totals' || key === 'figures' ? value.slice(0, 8) : value);
    table.remove(item);
    table.overwrite({ ...item, pk: 'budget#acme', data: JSON.stringify(JSON.parse(item.data), shortened) });
  }
  expect(await api.get(BALANCE)).toMatchObject({ available: '90.00', reserved: '2.00', set_aside: '0.00' });
  expect(await authorize(api, 'job', '90')).toMatchObject({ allowed: true });
  expect(await api.get(BALANCE)).toMatchObject({ reserved: '0.00', set_aside: '90.00' });
  expect(table.items().filter(({ sk }) => sk === 'job#job')).toMatchObject([{ pk: 'budget#acme' }]);
});

test('a model that costs nothing is authorized under a budget that is spent, unless it has an estimate', async () => {
  const api = await acme('20');
  const prices = { training: { free: [{ from: '2026-01-05', per_hour: '0' }] } };
  await api.post('/billing/prices', { id: 'free', note: 'A trial', prices });
  await api.send(
    aJob('earlier')
      .trains(25 * DOLLAR)
      .succeeds().events,
  );
  const free = { model: 'free' };
  for (const [jobId, amount] of [[], ['job'], ['job', '0']]) {
    expect(await authorize(api, jobId, amount, free)).toMatchObject({ allowed: true, available: '-5.00' });
    expect(await authorize(api, jobId, amount)).toMatchObject({ allowed: false });
  }
  expect(await authorize(api, 'job', '1', free)).toMatchObject({ allowed: false });
});
