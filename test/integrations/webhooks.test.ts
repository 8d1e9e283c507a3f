import { expect, onTestFinished, test, vi } from 'vitest';
import { createHandler } from '../../functions/deliver-webhooks.ts';
import { DAY_MS, HOUR_MS } from '../../lib/core/time.ts';
import { invocationContext } from '../../lib/local/invocation.ts';
import { notify } from '../../lib/notifications/webhooks/notify.ts';
import { MAX_RECEIVES } from '../../lib/platform/topology.ts';
import { aCharge, aJob, openOffice } from '../invoices/office.ts';
import { sqsEvent } from '../support/in-memory.ts';
import { startSystem } from '../support/system.ts';
import { serveJson } from './loopback-server.ts';
import { addReceiver, deliver, ENDPOINTS, settings } from './receivers.ts';

test('a charge, a limit and an invoice each reach an endpoint, signed, through the whole system', async () => {
  const system = await startSystem();
  onTestFinished(system.stop);
  const receiver = await addReceiver(system);
  await system.send(aJob('done', '2026-01-10T12:00:00Z'));
  await system.send(aJob('capped', '2026-01-19T23:00:00Z', { running: true, spend_limit: '150.00' }));
  system.setTime('2026-02-03');
  await system.post('/billing/reconcile');
  await system.idle();

  const events = [...new Map(receiver.received.map((event) => [event.id, event])).values()];
  // The limit's three are sent at once, and arrive in any order.
  events.splice(1, 3, ...events.slice(1, 4).sort((a, b) => (a.data.percent ?? 0) - (b.data.percent ?? 0)));
  expect(events).toMatchObject([
    { type: 'charge.created', data: (await system.get('/billing/jobs/done/charges')).data[0] },
    { type: 'spend_limit.reached', data: { job_id: 'capped', project_id: 'proj-1', scope: 'job', limit: '150.00' } },
    ...[50, 100].map((percent) => ({ type: 'budget.threshold_reached', data: { job_id: 'capped', percent } })),
    { type: 'invoice.closed', data: { id: 'inv-proj-1-0001', month: '2026-01', total: '100.00' } },
  ]);
  expect(events.map(({ webhookId }) => webhookId)).toEqual(events.map(({ id }) => id));
  expect(system.logged.filter(({ level }) => level !== 'info')).toEqual([]);
});

test('an endpoint gets only its own project and kinds of event, and with none nothing is queued', async () => {
  const office = await openOffice({ settings });
  await office.send(aJob('unheard', '2026-01-09T12:00:00Z'));
  expect(office.sent.webhooks).toEqual([]);

  const receiver = await addReceiver(office, { project_id: 'proj-1', events: ['charge.created'] });
  await office.send([
    ...aJob('ours', '2026-01-10T12:00:00Z'),
    ...aJob('theirs', '2026-01-10T12:00:00Z', { project: 'other' }),
  ]);
  await deliver(office);
  await office.reconcileAt('2026-02-03');
  await deliver(office);
  expect(receiver.received).toMatchObject([{ data: { job_id: 'ours' } }]);
});

test("an endpoint for a customer or a project hears nothing of another customer's, even after the project moves", async () => {
  const office = await openOffice({ settings });
  const receivers = [await addReceiver(office, { project_id: 'red' })];
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['red', 'blue'] });
  const scopes = [{}, { customer_id: 'acme' }, { project_id: 'red' }, { customer_id: 'red' }];
  for (const scope of scopes) receivers.push(await addReceiver(office, scope));
  for (const [id, customer_id, project_id] of [
    ['red', 'acme', 'red'],
    ['blue', 'acme', 'blue'],
    ['both', 'acme', null],
    ['moved', 'buyer', 'red'],
  ])
    await notify(office.services, 'charge.created', { id, customer_id, project_id });
  await deliver(office);
  expect(receivers.map(({ received }) => received.map(({ data }) => data.id).sort())).toEqual([
    ['red'],
    ['blue', 'both', 'moved', 'red'],
    ['blue', 'both', 'red'],
    ['red'],
    [],
  ]);
});

test('a failing endpoint gets the same event for a day or so, a sound one gets it once, and a redrive still works', async () => {
  const office = await openOffice({ settings });
  const [sound, failing] = [await addReceiver(office), await addReceiver(office)];
  failing.answer = [503];
  await office.send(aJob('a', '2026-01-10T12:00:00Z'));

  const deadLetters = [];
  for (let hours = 0; hours < 7 * 24; hours++) {
    deadLetters.push(...(await deliver(office)));
    office.wait(HOUR_MS);
    await office.reconcile();
  }
  expect(sound.received).toHaveLength(1);
  expect(failing.received).toEqual(Array(5 * MAX_RECEIVES).fill(sound.received[0]));
  expect(deadLetters).toHaveLength(5);

  failing.answer = [204];
  expect(await deliver(office, deadLetters.slice(0, 1))).toEqual([]);
  expect(await deliver(office, deadLetters)).toEqual([]);
  expect(failing.received).toHaveLength(5 * MAX_RECEIVES + 1);
});

test('a lost message is sent again, and an event that is announced again sends nothing more', async () => {
  const office = await openOffice({ settings });
  const receiver = await addReceiver(office);
  const announce = () => notify(office.services, 'charge.created', aCharge('a', '2026-01-10', '1.00'));
  await announce();
  for (let losses = 0; losses < 6; losses++) {
    office.sent.webhooks.length = 0;
    office.wait(2 * DAY_MS);
    await office.reconcile();
  }
  await deliver(office);
  await announce();
  expect(office.sent.webhooks).toEqual([]);
  expect(receiver.received).toHaveLength(1);
});

test('a redirect is not followed', async () => {
  const office = await openOffice({ settings });
  const receiver = await addReceiver(office);
  let followed = 0;
  receiver.answer = [307, {}, { location: await serveJson(() => [200, ++followed]) }];
  await office.send(aJob('a', '2026-01-10T12:00:00Z'));
  expect(await deliver(office)).toHaveLength(1);
  expect(followed).toBe(0);
});

test('a secret is shown once, and a deleted endpoint gets nothing more', async () => {
  const office = await openOffice({ settings });
  const receiver = await addReceiver(office);
  const listed = await office.get(ENDPOINTS);
  expect(listed.data).toMatchObject([{ id: receiver.id }]);
  expect(JSON.stringify(listed)).not.toContain(receiver.secret);

  await office.send(aJob('a', '2026-01-10T12:00:00Z'));
  expect((await office.request('DELETE', `${ENDPOINTS}/${receiver.id}`)).status).toBe(200);
  expect(await deliver(office)).toEqual([]);
  expect(receiver.received).toEqual([]);
});

test.each([
  ['http://hooks.example/a', true, 'must be HTTPS'],
  ['http://127.0.0.1.example/a', true, 'must be HTTPS'],
  ['hooks.example/a', false, 'a whole URL'],
  ['https://user:password@hooks.example/a', false, 'user name or password'],
  ['http://127.0.0.1/a', false, 'only under serve'],
])('the URL %s is refused', async (url, allowLoopbackWebhooks, cause) => {
  const office = await openOffice({ settings: { allowLoopbackWebhooks } });
  const { status, body } = await office.request('POST', ENDPOINTS, { body: { url } });
  expect([status, body.error]).toMatchObject([400, { param: 'url', message: expect.stringContaining(cause) }]);
});

test('only an operator adds an endpoint, and there is room for 50', async () => {
  const office = await openOffice();
  const add = async (key) =>
    (await office.request('POST', ENDPOINTS, { key, body: { url: 'https://hooks.example/a' } })).status;
  expect(await add(await office.makeKey('proj-1'))).toBe(403);
  for (let i = 0; i < 50; i++) expect(await add()).toBe(200);
  expect(await add()).toBe(409);
});

test('a hanging endpoint gets one request at a time while others are served, and all its events once it answers', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const office = await openOffice({ settings });
  for (const project_id of ['hanging', 'sound'])
    await office.post(ENDPOINTS, { url: `https://${project_id}.example/`, project_id });
  const requests = [];
  let hangs = true;
  const handler = createHandler(office.services, async (url) => {
    requests.push(new URL(url).hostname);
    if (!hangs || url.includes('sound')) return new Response();
    await new Promise(setImmediate);
    vi.advanceTimersByTime(15_000);
    throw new DOMException('Timed out', 'TimeoutError');
  });
  const charge = (job, project) => office.send(aJob(job, '2026-01-10T12:00:00Z', { project }));
  async function tryAll() {
    await handler(sqsEvent(office.sent.webhooks), invocationContext('deliver-webhooks', 60));
    office.errors.length = 0;
    return requests.splice(0);
  }

  await charge('first', 'hanging');
  expect(await tryAll()).toEqual(['hanging.example']);
  for (let i = 0; i < 9; i++) await charge(`more-${i}`, 'hanging');
  await charge('other', 'sound');
  expect(await tryAll()).toEqual(['sound.example']);
  vi.advanceTimersByTime(15_000);
  expect(await tryAll()).toEqual(['hanging.example']);
  expect(office.counts.WebhooksFailed).toBe(21);
  expect(office.counts.MessagesFailed).toBeUndefined();

  hangs = false;
  vi.advanceTimersByTime(15_000);
  expect([...(await tryAll()), ...(await tryAll())]).toEqual(Array(10).fill('hanging.example'));
  expect(await tryAll()).toEqual([]);
});
