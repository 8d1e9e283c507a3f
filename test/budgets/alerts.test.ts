import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, hours, minutes } from '../support/story.ts';
import { trainUntilPaused } from './fleet.ts';

/** Gives the API, and a function that gives the data of each warning so far. */
async function listening(type, owner = {}) {
  const api = await inMemoryApi();
  await api.post('/billing/webhook_endpoints', { url: 'https://receiver.test/', events: [type], ...owner });
  const deliveries = () => api.services.table.items().filter(({ sk }) => sk.startsWith('handoff#webhook#'));
  return [api, () => deliveries().map(({ data }) => JSON.parse(JSON.parse(data).work.payload).data)];
}
const inOrder = (alerts) => alerts.map(({ percent, spend }) => [percent, spend]).sort(([a], [b]) => a - b);

test.each([
  ['job', { spend_limit: '1000' }],
  ['project', {}],
])("a %s's limit warns once each at 50%, 80% and 100%, with the step that reaches it", async (owner, created) => {
  const [api, alerts] = await listening('budget.threshold_reached');
  if (owner === 'project') await api.post('/billing/projects/proj-1/spend_limit', { amount: '1000' });
  await trainUntilPaused(api, [minutes(6)], { created });
  await api.reconcile();
  expect(inOrder(alerts())).toEqual([
    [50, '500.00'],
    [80, '800.00'],
    [100, '990.00'],
  ]);
  expect(alerts()[0]).toMatchObject({ budget: `${owner}_limit`, limit: '1000.00', customer_id: 'proj-1' });
  expect(api.sent.webhooks).toHaveLength(3);
});

test('its owner can choose the thresholds', async () => {
  const [api, alerts] = await listening('budget.threshold_reached');
  await api.post('/billing/customers/proj-1/spend_limit', { amount: '1000', alert_percents: [25] });
  await trainUntilPaused(api, [minutes(6)]);
  expect(inOrder(alerts())).toEqual([[25, '250.00']]);
});

test.each([
  [null, '200.00'],
  ['350', '350.00'],
])('a balance warns when it runs low (%s), and when it is used up', async (low_balance, available) => {
  const [api, alerts] = await listening('balance.low');
  await api.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'], payment: 'prepaid' });
  await api.post('/billing/credits', { id: 'credit', customer_id: 'acme', amount: '1000', note: '' });
  await api.post('/billing/customers/acme/balance', { low_balance });
  await trainUntilPaused(api, [minutes(6)]);
  expect(
    alerts()
      .map((alert) => alert.available)
      .sort(),
  ).toEqual(['10.00', available]);
});

test('a limit that is raised while a job is stopping has not been used up', async () => {
  const [api, alerts] = await listening('budget.threshold_reached');
  await api.post('/billing/projects/proj-1/spend_limit', { amount: '250' });
  const job = aJob().trains(hours(1));
  await api.send(job.news());
  await api.post('/billing/projects/proj-1/spend_limit', { amount: '5000' });
  await api.send(job.trains(hours(1)).pauses().news());
  expect(alerts()).toMatchObject([{ percent: 100, limit: '250.00' }]);
});

test('a job that is paused for want of a price has not used its budget up', async () => {
  const [api, alerts] = await listening('budget.threshold_reached');
  await api.post('/billing/projects/proj-1/spend_limit', { amount: '5000' });
  await api.send(aJob().trains(hours(1), { usage: [{ meter: 'unknown', quantity: 1000 }] }).events);
  expect([api.sent.commands.length, alerts()]).toEqual([1, []]);
});

test('a project that is its own customer hears of its balance', async () => {
  const [api, alerts] = await listening('balance.low', { project_id: 'proj-1' });
  await api.post('/billing/credits', { id: 'credit', project_id: 'proj-1', amount: '100', note: '' });
  await api.post('/billing/customers/proj-1', { payment: 'prepaid' });
  await trainUntilPaused(api, [minutes(6)]);
  expect(alerts()).toHaveLength(2);
});

test.each(['spend_limit.reached', 'budget.threshold_reached'])(
  '%s for a project with no customer does not go to the customer that has its id',
  async (type) => {
    const api = await inMemoryApi();
    await api.post('/billing/customers', { id: 'proj-1', name: 'Namesake', project_ids: ['proj-2'] });
    const endpoint = { url: 'https://receiver.test/', events: [type] };
    await api.post('/billing/webhook_endpoints', { ...endpoint, customer_id: 'proj-1' });
    const operators = await api.post('/billing/webhook_endpoints', endpoint);
    await api.post('/billing/projects/proj-1/spend_limit', { amount: '150', alert_percents: [50] });
    await api.send(aJob().trains(hours(1)).events);
    expect(api.sent.webhooks.map(({ id }) => id.split('.')[1])).toEqual([operators.id]);
  },
);
