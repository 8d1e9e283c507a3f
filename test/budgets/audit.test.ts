import { expect, test } from 'vitest';
import { NO_FIGURES } from '../../lib/jobs/budgets/pools.ts';
import { shardOf } from '../../lib/platform/table/sort-keys.ts';
import { aJob, days, hours, minutes } from '../support/story.ts';
import { forceEntry, storedSpend, tamper, twoCustomers } from './two-customers.ts';

const DOLLAR = 10n ** 12n;
const ENTRY = [shardOf('budget#acme', 'job'), 'job#job'];
const [SPENT, HELD, ACCRUED, RESERVED] = [0, 1, 2, 3];
const audit = async (api) => (await api.post('/billing/jobs/job/audit', {})).findings;
const figuresOf = ({ services: { table } }, pk, sk) => {
  const { figures, totals } = JSON.parse(table.peek({ pk, sk }).data);
  return figures ?? totals;
};
const setFigure = (figure, dollars) => (api) =>
  tamper(api, ...ENTRY, (entry) => (entry.figures[figure] = String(dollars * DOLLAR)));

/** A job of $200, and a later one of $100, so that the first one's entry is no longer in the pool's outbox. */
async function withJobs(story = aJob('job').trains(hours(2)).succeeds()) {
  const api = await twoCustomers();
  await api.send(story.events);
  await api.send(aJob('later').trains(hours(1)).succeeds().events);
  await api.reconcile();
  return api;
}

test.each([
  ['counts too much', setFigure(SPENT, 900n)],
  ['counts too little', setFigure(SPENT, 1n)],
  ['holds what is not held', setFigure(HELD, 5n)],
  ['has accrued what was charged', setFigure(ACCRUED, 200n)],
  ['reserves for a job that has ended', setFigure(RESERVED, 50n)],
  ['is missing', (api) => api.services.table.remove({ pk: ENTRY[0], sk: ENTRY[1] })],
])("the audit repairs an entry that %s, and leaves the pool's totals right", async (_, damage) => {
  const api = await withJobs();
  const stored = () => [figuresOf(api, ...ENTRY), figuresOf(api, 'budget#acme', 'limit')];
  const before = stored();
  damage(api);
  expect(await audit(api)).toEqual([]);
  expect(stored()).toEqual(before);
});

test("the audit repairs a running job's entry", async () => {
  const api = await withJobs(aJob('job').trains(hours(2)));
  setFigure(SPENT, 900n)(api);
  expect(await audit(api)).toEqual([]);
  expect(figuresOf(api, ...ENTRY)[SPENT]).toBe(String(200n * DOLLAR));
  expect(storedSpend(api)).toEqual({ acme: 300, 'proj-1': 300 });
});

test('an entry that settling cannot repair is a mismatch, until it is right again', async () => {
  const api = await withJobs();
  setFigure(SPENT, 900n)(api);
  tamper(api, ...ENTRY, (entry) => (entry.recordVersion = 1000));
  const reason =
    "The budget of customer acme counts $900.00 as spent in this month for the job, and the job's events come to $200.00.";
  expect(await audit(api)).toEqual([{ kind: 'mismatch', code: 'budgets', reason }]);
  expect(await api.attention()).toMatchObject([{ id: 'job!mismatch!budgets' }]);

  tamper(api, ...ENTRY, (entry) => (entry.recordVersion = 1));
  expect(await audit(api)).toEqual([]);
  expect(await api.attention()).toEqual([]);
  expect(storedSpend(api)).toEqual({ acme: 300, 'proj-1': 300 });
});

test.each([
  ['takes a job out of a pool that it has left', 0, [], { acme: 100 }],
  [
    'reports such an entry if it cannot remove it',
    1000,
    [/acme counts the job, which does not belong to it/],
    { acme: 300 },
  ],
])('the audit %s', async (_, versionsAhead, reasons, spend) => {
  const api = await withJobs(aJob('job').trains(hours(2)));
  await api.post('/billing/jobs/job/rebill', { id: 'move', note: 'Wrong', project_id: 'proj-3' });
  const recordVersion = JSON.parse(api.services.table.peek({ pk: ENTRY[0], sk: ENTRY[1] }).data).recordVersion;
  const entry = { recordVersion: recordVersion + versionsAhead, figures: { ...NO_FIGURES, spent: 200n * DOLLAR } };
  await forceEntry(api, { kind: 'customer', id: 'acme' }, 'job', entry);
  expect(storedSpend(api).acme).toBe(300);
  expect((await audit(api)).map(({ reason }) => reason)).toEqual(reasons.map((each) => expect.stringMatching(each)));
  expect(storedSpend(api)).toEqual({ ...spend, 'proj-1': 100, bolt: 200, 'proj-3': 200 });
});

test('steps in a quiet window are no fault, so the audit leaves the entry alone', async () => {
  const job = aJob('job').trains(minutes(6));
  const api = await withJobs(job);
  job.news();
  await api.send(job.trains(minutes(6)).trains(minutes(6)).news());
  expect(await audit(api)).toEqual([]);
  expect(figuresOf(api, ...ENTRY)[SPENT]).toBe(String(10n * DOLLAR));
});

test("reconciliation recounts a pool's totals once, and reads all its entries at no other time", async () => {
  const api = await withJobs(aJob('job').trains(hours(2)));
  const accrued = () => BigInt(figuresOf(api, 'budget#acme', 'limit')[ACCRUED]) / DOLLAR;
  const damage = () => tamper(api, 'budget#acme', 'limit', (pool) => (pool.totals[ACCRUED] = String(777n * DOLLAR)));
  damage();
  tamper(api, 'budget#acme', 'limit', (pool) => delete pool.isChecked);
  await api.reconcile();
  expect(accrued()).toBe(200n);
  damage();
  api.wait(days(13));
  await api.reconcile();
  expect(accrued()).toBe(777n);
});

test("a grant leaves the second sweep of a new balance's jobs to reconciliation", async () => {
  const api = await withJobs();
  const sweepsLeft = () => JSON.parse(api.services.table.peek({ pk: 'budget#acme', sk: 'limit' }).data).sweeps;
  await api.post('/billing/customers/acme', { payment: 'prepaid' });
  await api.post('/billing/credits', { id: 'wire', customer_id: 'acme', kind: 'prepaid', amount: '500', note: 'Wire' });
  expect(sweepsLeft()).toBe(1);
  await api.reconcile();
  expect(sweepsLeft()).toBe(0);
});

test('an entry that both versions stored during a deployment counts once', async () => {
  const api = await withJobs(aJob('job').trains(hours(2)));
  const { table } = api.services;
  table.overwrite({ ...table.peek({ pk: ENTRY[0], sk: ENTRY[1] }), pk: 'budget#acme' });
  tamper(api, 'budget#acme', 'limit', (pool) => delete pool.isChecked);
  await api.reconcile();
  expect(storedSpend(api)).toEqual({ acme: 300, 'proj-1': 300 });
  expect((await api.get('/billing/customers/acme/balance')).jobs).toHaveLength(1);
});
