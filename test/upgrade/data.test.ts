import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { deployment, justUpgraded, records, released } from './released.ts';

/** 0.1.0 held this job, for six hours of steps in three. Today's rules bill the three, and flag the rest. */
const HELD = 'impossible-time';

test('the fixture holds every kind of thing that an upgrade meets', () => {
  const items = released('table');
  const outboxes = records.map(({ outbox }) => outbox);
  expect(new Set(items.map(({ format }) => format))).toEqual(new Set(['1']));
  expect(new Set(released('queues').map(({ queue }) => queue)).size).toBe(6);
  expect(new Set(outboxes.flat().map(({ kind }) => kind))).toEqual(new Set(['charge', 'bill_graders', 'limit_pause']));
  expect(Math.max(...outboxes.map(({ length }) => length))).toBe(50);
  expect(records.find(({ jobId }) => jobId === 'long').summaries).toHaveLength(2);
});

test('before anything is written, the API answers as 0.1.0 did', async () => {
  const system = await justUpgraded();
  await system.expectAnswers(released('answers').filter(({ path }) => path !== `/fine_tuning/jobs/${HELD}`));
  expect((await system.job(HELD)).billing).toMatchObject({ state: 'open', charged: '0.00', accrued: '300.00' });
});

test('each key may do what it could', async () => {
  const { request } = await justUpgraded();
  const statusOf = async (key, path) => (await request('GET', path, { key: deployment.keys[key] })).status;
  const { body: own } = await request('GET', '/fine_tuning/jobs', { key: deployment.keys.project });
  expect(own.data.map(({ project_id }) => project_id)).toEqual(Array(5).fill('proj-2'));
  expect(await statusOf('project', '/billing/invoices/inv-proj-2-0001')).toBe(200);
  expect(await statusOf('project', '/billing/invoices/inv-proj-1-0001')).toBe(404);
  expect(await statusOf('project', '/fine_tuning/jobs/long')).toBe(404);
  expect(await statusOf('project', '/billing/attention')).toBe(403);
  expect(await statusOf('revoked', '/fine_tuning/jobs')).toBe(401);
});

test('its messages and later events come to the bills and invoices that 0.1.0 made of them, and audit clean', async () => {
  const system = await justUpgraded();
  await system.emptyQueues();
  system.wait(Date.parse('2026-02-03T16:00:00Z') - system.services.now());
  await system.send(released('later-events'), 1);
  await system.reconcileAt('2026-02-03T16:00:00Z');
  await system.reconcileAt('2026-03-03T00:00:00Z');

  const lasting = released('answers').filter(({ path }) => /\/jobs\//.test(path));
  const answers = new Map([...lasting, ...released('later-answers')].map((answer) => [answer.path, answer]));
  // 0.1.0 netted a correction of $10 into February's $113.67. It now gets a credit note, and the balance ends the same.
  const isOfProject2 = (path) => /^\/billing\/(credits|invoices)\?project_id=proj-2/.test(path);
  const attention = answers.get('/billing/attention?limit=100').body;
  attention.data = attention.data.map((item) => (item.job_id === HELD ? { ...item, kind: 'suspect' } : item));
  await system.expectAnswers([...answers.values()].filter(({ path }) => !path.includes(HELD) && !isOfProject2(path)));
  expect((await system.get('/billing/invoices?project_id=proj-2')).data).toMatchObject([
    { subtotal: '123.67', total: '0.00', credit_balance: '4226.28' },
    { subtotal: '-10.00', credit_note: true },
    answers.get('/billing/invoices?project_id=proj-2').body.data[1],
  ]);
  for (const { jobId: id } of records) {
    // Today's rules would bill `overlapping` by the clock. Its bill stays, and is flagged.
    const code = { overlapping: 'earlier_rules', [HELD]: 'clock_time' }[id];
    const findings = code ? [{ kind: 'suspect', code }] : [];
    expect.soft(await system.post(`/billing/jobs/${id}/audit`), id).toMatchObject({ findings, charges_made: 0 });
  }
  const inStripe = system.stripe.all().map(({ metadata, total }) => `${metadata.rft_billing_invoice} ${total}`);
  expect(inStripe.sort()).toEqual(['inv-proj-1-0002 60440', 'inv-proj-2-0001 0', 'inv-proj-2-0003 0']);
  expect(system.errors).toEqual([]);
});

test('what had not been sent is sent, under its old id and secret, and nothing is sent again', async () => {
  const system = await justUpgraded();
  await system.emptyQueues();
  await system.reconcileAt('2026-02-03T16:00:00Z');

  const ids = system.webhooks.map(
    ({ body, headers }) => new Webhook(deployment.webhookSecret).verify(body, headers).id,
  );
  expect(ids).toEqual([...new Set(ids)]);
  expect(ids).toEqual(expect.arrayContaining(deployment.undelivered));
  expect(ids.filter((id) => deployment.delivered.includes(id))).toEqual([]);
  expect(system.sent.commands).toContainEqual(
    expect.objectContaining({ command: 'pause', job_id: 'outbox-with-a-pause' }),
  );
});

test('its unfinished deliveries are moved from beside the invoices, and are then due only once', async () => {
  const system = await justUpgraded();
  const dueIn = (prefix) =>
    system.services.table
      .items()
      .filter(({ pk, sk, duePk }) => pk.startsWith(prefix) && sk.startsWith('handoff#') && duePk);
  const unfinished = dueIn('books#').map(({ sk }) => sk);
  expect(unfinished).not.toEqual([]);
  await system.reconcileAt('2026-02-04T16:00:00Z');
  expect(dueIn('books#')).toEqual([]);
  const moved = system.services.table.items().filter(({ pk }) => pk.startsWith('deliveries#'));
  expect(moved.map(({ sk }) => sk)).toEqual(expect.arrayContaining(unfinished));
});

test('its jobs keep their prices and their payer under new ones, and its held line is billed once it has a price', async () => {
  const system = await justUpgraded();
  const from = '2026-01-01';
  await system.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'] });
  const prices = {
    training: { 'o4-mini-2025-04-16': [{ from, per_hour: '500' }] },
    graders: {
      'gpt-4.1-2025-04-14': [{ from, prompt: '50', cached: '50', completion: '50' }],
      'gpt-4o-mini-judge-v2': [{ from, prompt: '3', cached: '1', completion: '9' }],
    },
    customers: Object.fromEntries(['acme', 'proj-1'].map((id) => [id, { discounts: [{ from, percent: '50' }] }])),
  };
  await system.post('/billing/prices', { id: 'new', note: 'After the upgrade', prices });
  await system.emptyQueues();
  system.wait(Date.parse('2026-02-03T16:00:00Z') - system.services.now());
  await system.send(released('later-events'), 1);
  await system.reconcileAt('2026-02-03T16:00:00Z');

  expect(await system.job('long')).toMatchObject({ customer_id: 'proj-1', billing: { charged: '364.85' } });
  expect((await system.job('unpriced-grader')).billing).toMatchObject({ state: 'settled', charged: '103.21' });
});

test('a job that 0.1.0 settled, and whose reports are now in doubt, is only flagged', async () => {
  const system = await justUpgraded();
  await system.post('/billing/jobs/overlapping/audit');
  const { billing } = await system.job('overlapping');
  expect(billing).toMatchObject({ state: 'settled', charged: '120.00', held: [], warnings: [expect.any(String)] });
});

test('reconciliation bills the clock time of a job that 0.1.0 held, and flags the rest', async () => {
  const system = await justUpgraded();
  // The first run puts 0.1.0's jobs into today's indexes.
  await system.reconcileAt('2026-02-03T12:05:00Z');
  await system.reconcileAt('2026-02-03T12:10:00Z');
  expect((await system.job(HELD)).billing).toMatchObject({ state: 'settled', charged: '300.00', held: [] });
  const items = (await system.attention()).filter(({ job_id }) => job_id === HELD);
  expect(items).toMatchObject([{ kind: 'suspect', amount: '300.00' }]);
});

test('a job that 0.1.0 settled can be refunded, resolved and rebilled', async () => {
  const system = await justUpgraded();
  const remedy = async (jobId, name, fields) => {
    await system.post(`/billing/jobs/${jobId}/${name}`, { id: name, note: 'After the upgrade', ...fields });
    expect((await system.post(`/billing/jobs/${jobId}/audit`)).findings).toEqual([]);
    return (await system.job(jobId)).billing;
  };
  expect(await remedy('guide-failure', 'refund', { amount: '50' })).toMatchObject({ charged: '150.00' });
  expect(await remedy('pauses-then-cancel', 'rebill', { project_id: 'proj-2' })).toMatchObject({ charged: '311.26' });
  expect(await remedy('overlapping', 'resolve', { action: 'bill_as_reported' })).toMatchObject({
    charged: '120.00',
    warnings: [],
  });
  expect(await remedy(HELD, 'resolve', { action: 'write_off' })).toMatchObject({
    state: 'settled',
    charged: '300.00',
    warnings: [],
  });
});

test("writing off what 0.1.0 billed beyond today's rules takes it back", async () => {
  const system = await justUpgraded();
  await system.post('/billing/jobs/overlapping/resolve', { id: 'a', note: 'Overlap', action: 'write_off' });
  expect((await system.job('overlapping')).billing).toMatchObject({ charged: '45.00', warnings: [] });
});
