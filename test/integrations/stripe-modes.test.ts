import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../lib/core/time.ts';
import { aCharge } from '../invoices/office.ts';
import { afterClosing, CUSTOMER, ONE_INVOICE, STATUS } from './after-closing.ts';
import { KEY, OTHER_ACCOUNTS_KEY, SERVER_ERROR, TEST_KEY } from './stripe-stand-in.ts';

test('a month that is closed with a test key is collected once the key is live', async () => {
  const { office, stripe, deliver, later } = await afterClosing();
  stripe.secret = TEST_KEY;
  await deliver();
  stripe.end(stripe.all(TEST_KEY)[0], 'paid');
  await later(2 * DAY_MS);
  expect(await office.get(STATUS)).toMatchObject({ status: 'test', livemode: false });

  stripe.secret = KEY;
  await later(DAY_MS);
  expect([stripe.all(TEST_KEY).length, stripe.all()]).toMatchObject([1, ONE_INVOICE]);
  expect(await office.get(STATUS)).toMatchObject({ status: 'sent', livemode: true, stripe_account_id: 'acct_1' });
});

test.each([TEST_KEY, OTHER_ACCOUNTS_KEY])('a 404 under %s is not taken for a deletion', async (wrongKey) => {
  const { office, stripe, deliver, later } = await afterClosing();
  stripe.meddle = (act, path) =>
    [act(), SERVER_ERROR][Number(path.endsWith('/finalize') || stripe.all()[0]?.status === 'open')];
  await deliver();
  stripe.meddle = (act) => act();
  stripe.secret = wrongKey;
  await later(DAY_MS);
  expect(await office.attention()).toMatchObject([{ reason: expect.stringContaining('made in acct_1 in live mode') }]);

  stripe.secret = KEY;
  await later(HOUR_MS);
  expect([stripe.all(wrongKey), stripe.all(), await office.attention()]).toMatchObject([[], ONE_INVOICE, []]);
});

test('a resend moves an invoice to a new live account, and never to test mode', async () => {
  const { office, stripe, deliver, later } = await afterClosing();
  await deliver();
  stripe.secret = TEST_KEY;
  await office.post(`${STATUS}/resend`);
  await deliver();
  stripe.secret = KEY;
  await later(HOUR_MS);
  stripe.secret = OTHER_ACCOUNTS_KEY;
  await later(DAY_MS);
  expect([stripe.all(), stripe.all(TEST_KEY), stripe.all(OTHER_ACCOUNTS_KEY)]).toMatchObject([ONE_INVOICE, [], []]);

  await office.post(`${STATUS}/resend`);
  await deliver();
  expect([stripe.all(OTHER_ACCOUNTS_KEY), await office.attention()]).toMatchObject([ONE_INVOICE, []]);
});

test('a resend takes up an invoice whose problem was dismissed', async () => {
  const { office, stripe, deliver } = await afterClosing({ customer: { customer_id: null } });
  await deliver();
  await office.post(`/billing/attention/${(await office.attention())[0].id}/dismiss`);
  await office.post(CUSTOMER, { customer_id: 'cus_A' });
  await office.post(`${STATUS}/resend`);
  await deliver();
  expect(stripe.all()).toMatchObject(ONE_INVOICE);
});

describe('a delivery that format 1 finished, with no mode recorded,', () => {
  async function finishedWith(key) {
    const closed = await afterClosing();
    closed.stripe.secret = key;
    await closed.deliver();
    const { table } = closed.office.services;
    const place = { pk: 'deliveries#proj-1', sk: 'handoff#stripe#inv-proj-1-0001' };
    const { message } = JSON.parse(table.peek(place).data);
    const data = JSON.stringify({ message, work: { chosen: 'in_1' }, dueAt: null, done: true, rounds: 0 });
    table.remove(place);
    table.overwrite({ ...place, pk: 'books#proj-1', format: '1', version: '3', data });
    closed.stripe.secret = KEY;
    return closed;
  }

  test('is confirmed at the next closing if it was live', async () => {
    const { office, stripe, deliver } = await finishedWith(KEY);
    expect(await office.get(STATUS)).toMatchObject({ status: 'sent', livemode: null });
    await office.book(aCharge('b', '2026-02-10', '5.00'));
    await office.reconcileAt('2026-03-03');
    await deliver();
    expect(stripe.all()).toMatchObject([{ total: 10_000 }, { total: 500 }]);
    expect(await office.get(STATUS)).toMatchObject({ status: 'sent', livemode: true });
  });

  test('is flagged if the live key does not find it, and is collected only once an operator says so', async () => {
    const { office, stripe, deliver } = await finishedWith(TEST_KEY);
    await office.post(CUSTOMER, { customer_id: 'cus_A' });
    await deliver();
    expect(await office.get(STATUS)).toMatchObject({ status: 'problem', problem: expect.stringContaining('/resend') });
    expect(stripe.all()).toEqual([]);

    await office.post(`${STATUS}/resend`);
    await deliver();
    expect([stripe.all(), await office.attention()]).toMatchObject([ONE_INVOICE, []]);
  });
});

test("a customer's invoices are held until hold_invoices is taken off", async () => {
  const { office, stripe, deliver, later } = await afterClosing();
  await office.post('/billing/customers', { id: 'proj-1', name: 'One', project_ids: ['proj-1'], hold_invoices: true });
  await deliver();
  await later(DAY_MS);
  expect([stripe.all(), await office.attention()]).toEqual([[], []]);
  expect(await office.get(STATUS)).toMatchObject({ status: 'held' });

  await office.post('/billing/customers/proj-1', { hold_invoices: false });
  await later(HOUR_MS);
  expect(stripe.all()).toMatchObject(ONE_INVOICE);
});

test("a customer's projects share its Stripe customer", async () => {
  const { office } = await afterClosing();
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['red', 'blue'] });
  await office.post('/billing/projects/red/stripe_customer', { customer_id: 'cus_Acme' });
  for (const path of ['customers/acme', 'projects/blue'])
    expect(await office.get(`/billing/${path}/stripe_customer`)).toMatchObject({
      payer_id: 'acme',
      customer_id: 'cus_Acme',
    });
});
