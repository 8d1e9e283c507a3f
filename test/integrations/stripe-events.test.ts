import Stripe from 'stripe';
import { expect, test } from 'vitest';
import { createHandler } from '../../functions/receive-stripe-events.ts';
import { MINUTE_MS } from '../../lib/core/time.ts';
import { confined } from '../../lib/local/confined.ts';
import { invocationContext } from '../../lib/local/invocation.ts';
import { sqsEvent } from '../support/in-memory.ts';
import { afterSending } from './after-closing.ts';
import { SIGNING_SECRET } from './stripe-stand-in.ts';

async function withEndpoint() {
  const sent = await afterSending();
  const { office, stripe, deliver } = sent;
  const { services } = office;
  services.settings.stripeWebhookSecretId = 'stripe-webhook';
  const handler = createHandler(confined('receive-stripe-events', services), stripe.secrets);

  /** Posts an event as Stripe does, and gives the answer's status. */
  async function post(object, { secret = SIGNING_SECRET, ageMs = 0, edit = (text) => text } = {}) {
    const payload = JSON.stringify({ object: 'event', description: 'Zürich', data: { object } }, null, 2);
    const timestamp = Math.floor((services.now() - ageMs) / 1000);
    const headers = secret
      ? { 'stripe-signature': Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp }) }
      : {};
    const request = { headers, body: Buffer.from(edit(payload)).toString('base64'), isBase64Encoded: true };
    return (await handler(request, invocationContext('receive-stripe-events', 29))).statusCode;
  }
  /** No time passes, and reconciliation does not run. */
  async function tell(object) {
    expect(await post(object)).toBe(204);
    await deliver();
  }
  return { ...sent, post, tell };
}

test("a payment shows at once, our own webhook goes out, and a prepaid customer's budget is reviewed", async () => {
  const { office, stripe, theirs, tell, payment } = await withEndpoint();
  await office.post('/billing/customers/proj-1', { payment: 'prepaid' });
  await office.post('/billing/webhook_endpoints', {
    url: 'https://hooks.example/',
    events: ['invoice.status_changed'],
  });
  stripe.pay(theirs);
  await tell(theirs);
  await tell(theirs);
  expect(await payment()).toMatchObject({ status: 'paid', payments: { length: 1 } });
  expect(office.sent.rechecks).toEqual([{ due: ['balance', 'books'].map((kind) => ({ kind, id: 'proj-1' })) }]);

  await office.invoke('recheck', sqsEvent(office.sent.rechecks.splice(0)), 600);
  const { webhooks, stripe: toStripe, rechecks } = office.sent;
  expect([webhooks.length, toStripe, rechecks, office.errors]).toEqual([1, [], [], []]);
});

test('a refund or a dispute finds its invoice through its payment, even after polling has ended', async () => {
  const { office, stripe, theirs, tell, later, payment } = await withEndpoint();
  const intent = stripe.pay(theirs);
  await later(200 * 24 * 60 * MINUTE_MS);
  await tell(stripe.refund(intent, 1000));
  expect(await payment()).toMatchObject({ amount_due: '10.00' });
  const dispute = stripe.dispute(intent, 9000);
  await tell(dispute);
  expect(await payment()).toMatchObject({ amount_due: '100.00' });
  await tell(Object.assign(dispute, { status: 'won' }));
  expect([await payment(), office.errors]).toMatchObject([{ amount_due: '10.00' }, []]);
});

test('an event about a revision, or a credit note on it, finds the invoice', async () => {
  const { stripe, theirs, tell, payment } = await withEndpoint();
  const revision = Object.assign(stripe.account.revise(theirs), { metadata: {} });
  stripe.account.finalize(revision);
  await tell(stripe.credit(revision, { amount: 2000 })[1]);
  expect(await payment()).toMatchObject({ amount_due: '80.00' });
  stripe.pay(revision);
  await tell(revision);
  expect(await payment()).toMatchObject({ status: 'paid' });
});

test("an event's own figures are not believed", async () => {
  const { theirs, tell, payment } = await withEndpoint();
  await tell({ ...theirs, status: 'paid', amount_paid: 10_000 });
  expect(await payment()).toMatchObject({ status: 'open' });
});

test("events about the account's other business change nothing", async () => {
  const { office, stripe, theirs, post, tell, payment } = await withEndpoint();
  stripe.pay(theirs);
  for (const object of [{ ...theirs, metadata: {} }, { ...theirs, status: 'draft' }, { object: 'customer' }])
    expect([await post(object), office.sent.stripe]).toEqual([204, []]);
  // Another deployment shares the account, and has an invoice of the same id.
  stripe.invoices.set('in_0', { ...theirs, id: 'in_0' });
  for (const object of [stripe.invoices.get('in_0'), { ...theirs, id: 'in_gone' }, stripe.refund('pi_other', 100)])
    await tell(object);
  expect([await payment(), office.errors]).toMatchObject([{ status: 'open' }, []]);
});

test.each([
  ['no signature', { secret: null }],
  ['another secret', { secret: 'whsec_other' }],
  ['an old signature', { ageMs: 6 * MINUTE_MS }],
  ['a changed body', { edit: (text) => `${text} ` }],
])('an event with %s is refused', async (_, options) => {
  const { office, theirs, post } = await withEndpoint();
  expect([await post(theirs, options), office.sent.stripe, office.errors]).toEqual([400, [], []]);
});

test('a second signing secret works within a minute, beside the first', async () => {
  const { office, stripe, theirs, post } = await withEndpoint();
  await post(theirs);
  stripe.signingSecret = JSON.stringify({ old: SIGNING_SECRET, new: 'whsec_new' });
  expect(await post(theirs, { secret: 'whsec_new' })).toBe(400);
  office.wait(MINUTE_MS);
  expect([await post(theirs, { secret: 'whsec_new' }), await post(theirs)]).toEqual([204, 204]);
});

test('without the setting there is no endpoint, and a secret that holds no signing secret is logged', async () => {
  const { office, stripe, theirs, post } = await withEndpoint();
  stripe.signingSecret = 'sk_live_mistake';
  expect([await post(theirs), office.errors[0].error.message]).toEqual([500, expect.stringContaining('whsec_')]);
  office.services.settings.stripeWebhookSecretId = undefined;
  expect([await post(theirs), office.sent.stripe]).toEqual([404, []]);
});
