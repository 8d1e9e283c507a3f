import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../lib/core/time.ts';
import { SERVER_ERROR } from '../integrations/stripe-stand-in.ts';
import { ACME, AUTO, openTill, TOP_UPS } from './till.ts';

const SETTING = { below: '50', amount: '200', max_per_month: '400' };

/** It has no credit, so setting automatic top-ups asks for one at once. */
async function withCard(saved) {
  const till = await openTill();
  till.cards.saved = saved;
  await till.auto(SETTING);
  return { ...till, theirs: till.stripe.all()[0], status: async () => (await till.get(AUTO)).status };
}

test("a customer's own key sets it, the saved card is charged once, and the credit is there", async () => {
  const till = await openTill();
  const key = await till.makeKey('acme');
  expect((await till.request('POST', AUTO, { key, body: { auto_top_up: SETTING } })).status).toBe(200);
  await till.drain();
  expect(await till.topUps()).toMatchObject([{ id: 'auto-1', automatic: true, status: 'paid', failure: null }]);
  await till.later(DAY_MS);
  expect([await till.available(), till.cards.tries.length, await till.attention()]).toEqual(['200.00', 1, []]);
  expect(await till.webhooks('invoice.payment_url_ready')).toEqual([]);
  expect(await till.get(AUTO)).toMatchObject({ status: 'ready', amount_this_month: '200.00' });
  expect((await till.get(ACME)).auto_top_up).toEqual({ below: '50.00', amount: '200.00', max_per_month: '400.00' });
});

test.each([
  [{ below: '0' }, 'auto_top_up.below', /above zero/],
  [{ below: '1.001' }, 'auto_top_up.below', /decimal places/],
  [{ amount: '0.10' }, 'auto_top_up.amount', /smallest payment/],
  [{ max_per_month: 3 }, 'auto_top_up.max_per_month', /amount of money, and not a count/],
  [{ max_per_month: undefined }, 'auto_top_up.max_per_month', /missing/],
])('a setting with %o is refused', async (change, param, message) => {
  const till = await openTill();
  for (const path of [AUTO, ACME]) {
    const refusal = await till.refusal(path, { auto_top_up: { ...SETTING, ...change } });
    expect(refusal).toMatchObject({ status: 400, param, message: expect.stringMatching(message) });
  }
});

test('it is for prepaid customers, and making a customer with it is safe to repeat', async () => {
  const till = await openTill();
  const customer = { id: 'new', name: 'New', auto_top_up: SETTING };
  expect((await till.refusal('/billing/customers', customer)).message).toMatch(/needs a prepaid customer/);
  const first = await till.post('/billing/customers', { ...customer, payment: 'prepaid' });
  till.wait(MINUTE_MS);
  expect(await till.post('/billing/customers', { ...customer, payment: 'prepaid' })).toEqual(first);
  expect(await till.refusal(TOP_UPS, { id: 'auto-1', amount: '5' })).toMatchObject({ status: 400, param: 'id' });
});

test.each([
  ['declined', 'declined'],
  ['needs3ds', 'authentication_required'],
  [null, 'no_payment_method'],
])('with the card %s, everyone is told once, and paying at the page gets it going again', async (saved, failure) => {
  const till = await withCard(saved);
  for (let day = 0; day < 3; day++) await till.later(DAY_MS);
  const payment_url = till.theirs.hosted_invoice_url;
  expect(await till.webhooks('top_up.failed')).toMatchObject([{ failure, payment: { payment_url } }]);
  expect(await till.topUps()).toMatchObject([{ status: 'open', failure, payment_url }]);
  expect(await till.attention()).toMatchObject([{ kind: 'top_up', customer_id: 'acme', amount: '200.00' }]);
  expect([till.cards.tries.length, await till.status()]).toEqual([saved ? 1 : 0, 'waiting']);

  till.stripe.pay(till.theirs);
  await till.hear(till.theirs);
  expect([await till.available(), await till.status(), await till.attention()]).toEqual(['200.00', 'ready', []]);
});

test('a retry charges a new card for the same invoice, once however often it is asked for', async () => {
  const till = await withCard('declined');
  const retry = () => till.post(`${TOP_UPS}/auto-1/retry`, {});
  await retry();
  expect((await retry()).failure).toBe(null);
  await till.drain();
  expect([till.cards.tries.length, (await till.webhooks('top_up.failed')).length]).toEqual([2, 2]);
  till.cards.saved = 'good';
  await retry();
  await till.drain();
  expect([till.cards.charged.length, till.stripe.all().length, await till.available()]).toEqual([1, 1, '200.00']);
  expect([(await retry()).status, till.sent.stripe]).toEqual(['paid', []]);
  await till.topUp('by-hand', '10');
  expect(await till.refusal(`${TOP_UPS}/by-hand/retry`, {})).toMatchObject({ status: 409, code: 'cannot_retry' });
});

test('a top-up has three retries', async () => {
  const till = await withCard('declined');
  for (let retry = 0; retry < 3; retry++) await till.post(`${TOP_UPS}/auto-1/retry`, {}).then(till.drain);
  expect((await till.refusal(`${TOP_UPS}/auto-1/retry`, {})).message).toMatch(/has had 3 retries/);
  expect(till.cards.tries.length).toBe(4);
});

test('a bank debit that is under way is no failure', async () => {
  const till = await withCard('bankDebit');
  await till.later(DAY_MS);
  expect([await till.webhooks('top_up.failed'), await till.attention(), till.cards.tries.length]).toEqual([[], [], 1]);
});

test.each(['good', 'declined'])("when Stripe's answer is lost, the %s card is not tried again", async (saved) => {
  const till = await openTill();
  till.cards.saved = saved;
  till.stripe.meddle = (act, path) => [act(), SERVER_ERROR][Number(path.endsWith('/pay'))];
  await expect(till.auto(SETTING)).rejects.toThrow('Something went wrong');
  await till.later(3 * HOUR_MS);
  expect(till.cards.tries.length).toBe(1);
  expect(await till.topUps()).toMatchObject([saved === 'good' ? { status: 'paid' } : { failure: 'declined' }]);
});

test.each([
  ['a chargeback', 'good', (till) => till.stripe.dispute(till.cards.charged[0].intent, 20_000)],
  ['a payout', 'good', (till) => till.post(`${ACME}/payouts`, { id: 'p', amount: '200', note: 'Leaving' })],
  ['30 days without payment', 'declined', (till) => till.later(31 * DAY_MS)],
])('after %s the card is left alone, until the customer sets it again', async (_, saved, happen) => {
  const till = await withCard(saved);
  await happen(till);
  await till.hear(till.theirs);
  await till.post(ACME, { auto_top_up: SETTING });
  await till.later(DAY_MS);
  expect([await till.status(), till.cards.tries.length, await till.attention()]).toEqual(['stopped', 1, []]);
  till.cards.saved = 'good';
  await till.auto(SETTING);
  expect([till.cards.tries.length, await till.available()]).toEqual([2, '200.00']);
});

test('max_per_month holds, and the next month begins anew', async () => {
  const till = await withCard('good');
  for (const day of [10, 11]) await till.runs(`job-${day}`, `2026-01-${day}`, 200).then(till.drain);
  await till.later(DAY_MS);
  expect([till.cards.charged.length, await till.status()]).toEqual([2, 'limit_reached']);
  await till.reconcileAt('2026-02-03').then(till.drain);
  expect(await till.get(AUTO)).toMatchObject({ status: 'ready', amount_this_month: '200.00' });
  await till.closeThrough('2026-02');
});

test('none is made for a customer on hold, and one that waited is not charged once the setting is off', async () => {
  const till = await openTill({ customer_id: null });
  await till.post(ACME, { hold_invoices: true });
  expect([(await till.auto(SETTING)).status, await till.topUps()]).toEqual(['held', []]);
  await till.post(ACME, { hold_invoices: false }).then(till.drain);
  await till.auto(null);
  await till.post(`${ACME}/stripe_customer`, { customer_id: 'cus_A' }).then(till.drain);
  expect([await till.topUps(), till.cards.tries]).toMatchObject([[{ status: 'open' }], []]);
});

test('a top-up that waited is not charged past a setting that has been lowered since', async () => {
  const till = await openTill({ customer_id: null });
  await till.auto(SETTING);
  await till.auto({ below: '5', amount: '10', max_per_month: '400' });
  await till.post(`${ACME}/stripe_customer`, { customer_id: 'cus_A' }).then(till.drain);
  await till.later(HOUR_MS);
  expect(await till.topUps()).toMatchObject([
    { amount: '200.00', status: 'void' },
    { amount: '10.00', status: 'paid' },
  ]);
  expect([till.cards.tries.length, await till.available()]).toEqual([1, '10.00']);
});

test('nor past a max_per_month that has been lowered since', async () => {
  const till = await withCard('good');
  till.cards.saved = 'declined';
  await till.runs('job', '2026-01-10', 200).then(till.drain);
  await till.auto({ ...SETTING, max_per_month: '200' });
  till.cards.saved = 'good';
  await till.post(`${TOP_UPS}/auto-2/retry`, {}).then(till.drain);
  expect([till.cards.charged.length, await till.status()]).toEqual([1, 'limit_reached']);
});

test("a chargeback of a month's invoice is not collected again by a top-up", async () => {
  const till = await openTill();
  await till.runs('job', '2026-01-10', 300);
  await till.reconcileAt('2026-02-03').then(till.drain);
  const [theirs] = till.stripe.all();
  const intent = till.stripe.pay(theirs);
  await till.hear(theirs);
  await till.grant('first', '100');
  await till.auto(SETTING);
  till.wait(DAY_MS);
  till.stripe.dispute(intent, 30_000);
  await till.hear(theirs);
  await till.later(HOUR_MS);
  expect([(await till.get(AUTO)).status, await till.topUps()]).toEqual(['stopped', []]);
});
