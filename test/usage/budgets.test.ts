import { expect, test } from 'vitest';
import { memoryTable } from '../support/memory-table.ts';
import { aShop, used } from './shop.ts';

async function prepaid(amount, options) {
  const shop = await aShop(options);
  await shop.post('/billing/customers', {
    id: 'acme',
    name: 'Acme',
    project_ids: ['proj-1', 'proj-2'],
    payment: 'prepaid',
  });
  await shop.post('/billing/credits', { id: 'c', customer_id: 'acme', amount, kind: 'prepaid', note: 'Paid ahead' });
  return shop;
}
const authorize = (shop, project_id = 'proj-1') => shop.post('/billing/authorize', { project_id });

test('usage lowers a balance at once, and by the same amount when it is charged and invoiced', async () => {
  const shop = await prepaid('100');
  await shop.send([used('a', '2026-03-04T10', { calls: 30 })]);
  expect(await shop.balance('acme')).toMatchObject({ available: '70.00', accrued: '30.00' });
  expect(await authorize(shop)).toMatchObject({ allowed: true, available: '70.00' });
  await shop.reconcileOn('2026-03-05');
  expect(await shop.balance('acme')).toMatchObject({ available: '70.00', accrued: '0.00', uninvoiced: '30.00' });
  await shop.reconcileOn('2026-04-05');
  expect(await shop.balance('acme')).toMatchObject({ available: '70.00', credit: '70.00' });
});

test('a balance is right after each write of the reconciliation that charges a day', async () => {
  const table = memoryTable();
  const seen = new Set();
  let look = null;
  async function put(item, condition) {
    const isWritten = await table.put(item, condition);
    const looking = look;
    look = null;
    if (looking) seen.add((await looking()).available);
    look ??= looking;
    return isWritten;
  }
  const shop = await prepaid('100', { table: { ...table, put } });
  await shop.send([used('a', '2026-03-04T10', { calls: 30, storage: 250 })]);
  look = () => shop.balance('acme');
  await shop.reconcileOn('2026-03-05');
  expect([[...seen], (await shop.ledger('acme')).length]).toEqual([['69.00'], 2]);
});

test("a project's limit counts its own usage of this month, and a customer's counts all its projects'", async () => {
  const shop = await prepaid('1000');
  await shop.post('/billing/projects/proj-1/spend_limit', { amount: '10' });
  await shop.post('/billing/customers/acme/spend_limit', { amount: '50' });
  await shop.send([
    used('a', '2026-03-04T10', { calls: 10 }),
    used('b', '2026-02-28T10', { calls: 99 }),
    used('c', '2026-03-04T10', { calls: 25 }, { project_id: 'proj-2' }),
  ]);
  expect(await shop.get('/billing/projects/proj-1/spend_limit')).toMatchObject({
    spend: '10.00',
    usage_spend: '10.00',
    finished_jobs_spend: '0.00',
    reached: true,
  });
  expect(await authorize(shop)).toMatchObject({
    allowed: false,
    reason: "Nothing is left of the project's monthly limit.",
  });
  expect(await authorize(shop, 'proj-2')).toMatchObject({ allowed: true, available: '15.00' });
  await shop.reconcileOn('2026-04-01');
  expect(await authorize(shop)).toMatchObject({ allowed: true, available: '10.00' });
});

test('usage that uses up a balance pauses a running job, sends the warnings, and is flagged', async () => {
  const shop = await prepaid('100');
  await shop.post('/billing/webhook_endpoints', { url: 'https://receiver.test/', events: ['balance.low'] });
  const job = { job_id: 'job-1', time: '2026-03-04T11:58:00Z' };
  await shop.send([
    { ...job, type: 'job.created', project_id: 'proj-2', model: 'o4-mini' },
    { ...job, type: 'attempt.started', attempt: 1, from: null },
    { ...job, type: 'step.completed', attempt: 1, step: 1, duration_ms: 36_000, time: '2026-03-04T11:59:00Z' },
  ]);
  await shop.send([used('a', '2026-03-04T10', { calls: 85 })]);
  expect([shop.sent.commands.length, shop.sent.webhooks.length]).toEqual([0, 1]);
  await shop.send([used('b', '2026-03-04T10', { calls: 20 })]);
  expect(shop.sent.commands).toMatchObject([{ job_id: 'job-1', command: 'pause' }]);
  expect(shop.sent.webhooks).toHaveLength(2);
  expect(await shop.attention()).toMatchObject([{ kind: 'over_budget', amount: '6.00' }]);
  await shop.send([used('c', '2026-03-04T10', { calls: 4 })]);
  await shop.reconcileOn('2026-03-04T12:05:00Z');
  expect(await shop.attention()).toMatchObject([{ kind: 'over_budget', amount: '10.00' }]);
});

test("usage of a grant's last day is paid by that grant, also before it has been charged", async () => {
  const shop = await prepaid('100');
  await shop.post('/billing/credits', {
    id: 'trial',
    customer_id: 'acme',
    amount: '25',
    note: 'A trial',
    expires_on: '2026-03-05',
  });
  await shop.send([used('a', '2026-03-04T10', { calls: 20 })]);
  shop.goTo('2026-03-05T01:00:00Z');
  await shop.send([used('b', '2026-03-05T00', { calls: 3 })]);
  expect((await shop.balance('acme')).available).toBe('97.00');
  await shop.reconcileOn('2026-04-05');
  expect((await shop.balance('acme')).available).toBe('97.00');
});
