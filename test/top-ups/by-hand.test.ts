import { extractText } from 'unpdf';
import { expect, test } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../lib/core/time.ts';
import { TEST_KEY } from '../integrations/stripe-stand-in.ts';
import { newCustomer } from '../journal/customer.ts';
import { ACME, openTill, TOP_UPS } from './till.ts';

test("a customer's own key makes a top-up once for its id, and the credit comes with an operator's payment", async () => {
  const acme = await newCustomer('prepaid');
  const ask = async (key) => acme.request('POST', TOP_UPS, { key, body: { id: 'order-1', amount: 100 } });
  const own = await acme.makeKey('acme');
  const [first, again] = await Promise.all([ask(own), ask(own)]);
  expect(first.body).toMatchObject({
    invoice_id: 'inv-acme-0001',
    amount: '100.00',
    status: 'open',
    payment_url: null,
  });
  expect(again.body).toEqual(first.body);
  expect((await ask(await acme.makeKey('other'))).status).toBe(404);
  expect(await acme.balance()).toMatchObject({ available: '0.00', due: '0.00' });
  expect((await acme.get('/billing/receivables')).totals.owed).toBe('0.00');

  await acme.pay(1, '40');
  expect(await acme.get(`${TOP_UPS}/order-1`)).toMatchObject({ status: 'open', amount_paid: '40.00' });
  await acme.mark(1, 'paid');
  expect((await acme.get(TOP_UPS)).data).toMatchObject([{ status: 'paid', amount_paid: '100.00' }]);
  expect(await acme.accounts()).toEqual({ cash: '100.00', prepaid_credit: '-100.00' });
  await acme.closeThrough('2026-02');
});

test.each([
  ['0', /amount.*above zero/],
  ['-5', /amount.*above zero/],
  ['0.49', /less than \$0.50, which is the smallest/],
  ['10000000000', /more than \$9,999,999,999.99, which is the largest/],
  ['1.005', /more decimal places/],
])('a top-up of %s is refused', async (amount, message) => {
  const acme = await newCustomer();
  const refusal = await acme.refusal(TOP_UPS, { id: 'a', amount });
  expect(refusal).toMatchObject({ status: 400, param: 'amount', message: expect.stringMatching(message) });
  expect(await acme.invoices('acme')).toEqual([]);
});

test('an id keeps its amount, ten top-ups can be open, and they are listed in pages', async () => {
  const acme = await newCustomer();
  const ids = [...'jihgfedcba'];
  for (const id of ids) await acme.post(TOP_UPS, { id, amount: '5' });
  expect(await acme.refusal(TOP_UPS, { id: 'a', amount: '6' })).toMatchObject({ status: 409, code: 'top_up_conflict' });
  expect(await acme.refusal(TOP_UPS, { id: 'k', amount: '5' })).toMatchObject({ code: 'too_many_top_ups' });
  await acme.mark(1, 'void');
  await acme.post(TOP_UPS, { id: 'k', amount: '5' });
  expect((await acme.everyPage(TOP_UPS, 3)).map(({ id }) => id)).toEqual(['k', ...ids.toReversed()]);
  expect(await acme.refusal('/billing/customers/nobody/top_ups', { id: 'a', amount: '5' })).toMatchObject({
    status: 404,
  });
});

test("Stripe's page is announced, no card is charged, and the credit comes before added tax", async () => {
  const till = await openTill({ customer_id: 'cus_A', automatic_tax: true, days_until_due: 14 });
  await till.post(ACME, { hold_invoices: true });
  const theirs = await till.topUp('a', '100');
  await till.later(10 * MINUTE_MS);
  expect(theirs).toMatchObject({ status: 'open', total: 12_000, auto_advance: false });
  expect([theirs.form.collection_method, till.cards.tries]).toEqual([undefined, []]);
  const payment_url = theirs.hosted_invoice_url;
  expect(await till.webhooks('invoice.payment_url_ready')).toMatchObject([
    { sale: { id: 'a' }, payment: { payment_url } },
  ]);
  expect([(await till.invoice(1)).payment, ...(await till.topUps())]).toMatchObject([{ payment_url }, { payment_url }]);

  till.stripe.pay(theirs);
  await till.hear(theirs);
  expect(await till.topUps()).toMatchObject([{ status: 'paid', payment_url: null }]);
  expect([await till.available(), await till.attention()]).toEqual(['100.00', []]);
});

test("without Stripe's webhook, the next reconciliation finds the payment", async () => {
  const till = await openTill();
  till.stripe.pay(await till.topUp('a', '100'));
  await till.later(5 * MINUTE_MS);
  expect(await till.available()).toBe('100.00');
});

test('a chargeback takes the credit back and invoices the used part, and winning the dispute restores it', async () => {
  const till = await openTill();
  const theirs = await till.topUp('a', '1000');
  const intent = till.stripe.pay(theirs);
  await till.hear(theirs);
  await till.runs('job', '2026-01-10', 300);
  await till.reconcileAt('2026-02-03');
  const dispute = till.stripe.dispute(intent, 100_000);
  await till.hear(theirs);
  expect(await till.topUps()).toMatchObject([{ status: 'reversed', amount_paid: '0.00' }]);
  expect((await till.invoice(1)).payment).toMatchObject({ status: 'void', amount_due: '0.00' });
  expect(await till.balance()).toMatchObject({ available: '-300.00', prepaid: '0.00', due: '0.00' });
  expect((await till.attention()).filter(({ kind }) => kind === 'stripe')).toEqual([]);
  await till.reconcileAt('2026-03-03');
  expect(await till.invoice(3)).toMatchObject({ total: '300.00', lines: [{ kind: 'credit_taken_back' }] });

  dispute.status = 'won';
  await till.hear(theirs);
  expect(await till.topUps()).toMatchObject([{ status: 'paid', amount_paid: '1000.00' }]);
  expect(await till.balance()).toMatchObject({ available: '700.00', due: '0.00' });
  await till.closeThrough('2026-03');
});

test('a refund of a part takes that much credit back, and leaves nothing to pay', async () => {
  const till = await openTill();
  const theirs = await till.topUp('a', '100');
  till.stripe.refund(till.stripe.pay(theirs), 3000);
  await till.hear(theirs);
  till.stripe.credit(theirs, { amount: 2000, refund_amount: 2000 });
  await till.hear(theirs);
  expect((await till.invoice(1)).payment).toMatchObject({ status: 'paid', amount_paid: '50.00', amount_due: '0.00' });
  expect([await till.available(), await till.attention()]).toEqual(['50.00', []]);
});

test('a top-up that an operator voids, or that is not paid in 30 days, is voided in Stripe', async () => {
  const till = await openTill();
  const both = [await till.topUp('a', '100'), await till.topUp('b', '100')];
  await till.mark(1, 'void');
  await till.later(30 * DAY_MS);
  expect(both.map(({ status }) => status)).toEqual(['void', 'open']);
  expect((await till.invoice(2)).payment.status).toBe('open');
  await till.later(DAY_MS);
  expect([...both, ...(await till.topUps())].map(({ status }) => status)).toEqual(Array(4).fill('void'));
  expect([await till.accounts(), await till.attention()]).toEqual([{}, []]);
});

test('money that Stripe collected just before the top-up was voided still becomes credit', async () => {
  const till = await openTill();
  till.stripe.pay(await till.topUp('a', '100'));
  await till.mark(1, 'void');
  await till.drain();
  expect([(await till.topUps())[0].status, await till.available()]).toEqual(['paid', '100.00']);
});

test.each([
  ['a debt', 30, '10.00'],
  ['credit', -400, '10.00'],
  ['credit for all but a few cents', -980, '9.80'],
])("with %s on the customer's balance in Stripe, the credit is what paid the top-up", async (_, balance, credit) => {
  const till = await openTill();
  till.stripe.account.balance = balance;
  const theirs = await till.topUp('a', '10');
  if (theirs.status === 'open') till.stripe.pay(theirs);
  await till.hear(theirs);
  expect([(await till.topUps())[0].status, await till.available()]).toEqual(['paid', credit]);

  const next = await till.topUp('b', '10');
  till.stripe.pay(next);
  await till.hear(next);
  expect(await till.available()).toBe('20.00');
});

test('a top-up waits for a Stripe customer, and an operator is told', async () => {
  const till = await openTill({ customer_id: null });
  await till.topUp('a', '100');
  expect(await till.attention()).toMatchObject([{ reason: expect.stringContaining('no Stripe customer') }]);
  await till.post(`${ACME}/stripe_customer`, { customer_id: 'cus_A' });
  await till.drain();
  expect([(await till.topUps())[0].payment_url, await till.attention()]).toEqual([expect.any(String), []]);
});

test('a payment in test mode buys no credit', async () => {
  const till = await openTill();
  till.stripe.secret = TEST_KEY;
  await till.topUp('a', '100');
  till.stripe.end(till.stripe.all(TEST_KEY)[0], 'paid');
  await till.later(DAY_MS);
  expect(await till.topUps()).toMatchObject([{ status: 'open', amount_paid: '0.00', payment_url: null }]);
});

test("a top-up's PDF says that nothing is owed, and lists no charge", async () => {
  const acme = await newCustomer();
  await acme.post(TOP_UPS, { id: 'order-1', amount: '100' });
  const { text } = await extractText(new Uint8Array(await acme.get('/billing/invoices/inv-acme-0001/pdf')), {
    mergePages: true,
  });
  expect(text).toMatch(/You owe nothing on this top-up.*Pay by 2026-01-31.*top-up order-1.*Amount to pay/s);
  expect(text).not.toMatch(/charge|Amount due/i);
});
