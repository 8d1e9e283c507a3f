import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../lib/core/time.ts';
import { aCharge } from '../invoices/office.ts';
import { textOf } from '../invoices/pdf-text.ts';
import { afterClosing, afterSending, INVOICE, STATUS, TAXED } from './after-closing.ts';
import { TEST_KEY } from './stripe-stand-in.ts';

const paymentIn = async (office) => (await office.get(`${INVOICE}?payment=true`)).payment;

test.each(['paid', 'void'])(
  'an invoice that is %s in Stripe is so here within a day, and a webhook says so once',
  async (status) => {
    const { office, stripe, deliver, later } = await afterClosing();
    await office.post('/billing/webhook_endpoints', {
      url: 'https://hooks.example/',
      events: ['invoice.status_changed'],
    });
    await deliver();
    await later(5 * DAY_MS);
    expect(await paymentIn(office)).toMatchObject({ status: 'open' });

    stripe.end(stripe.all()[0], status);
    await later(DAY_MS);
    await office.reconcile();
    expect(await paymentIn(office)).toMatchObject({ status, source: 'stripe' });
    expect([office.sent.webhooks.length, office.errors]).toEqual([1, []]);
  },
);

test('a payment in test mode pays nothing', async () => {
  const { office, stripe, deliver, later } = await afterClosing();
  stripe.secret = TEST_KEY;
  await deliver();
  stripe.end(stripe.all(TEST_KEY)[0], 'paid');
  await later(DAY_MS);
  expect(await paymentIn(office)).toMatchObject({ status: 'open' });
});

test('$0.30, which Stripe calls paid at once, is paid here only with the invoice that collects it', async () => {
  const { office, stripe, deliver, later } = await afterClosing({ charges: [aCharge('a', '2026-01-10', '0.30')] });
  await deliver();
  await office.book(aCharge('b', '2026-02-10', '5.00'));
  await office.reconcileAt('2026-03-03');
  await deliver();
  expect(stripe.all()).toMatchObject([{ status: 'paid' }, { status: 'open', amount_due: 530 }]);
  expect((await paymentIn(office)).status).not.toBe('paid');

  stripe.end(stripe.all()[1], 'paid');
  await later(DAY_MS);
  expect(await paymentIn(office)).toMatchObject({ status: 'paid', source: 'stripe' });
});

test('marking an invoice that is too large paid ends its problem, and its draft', async () => {
  const { office, stripe, deliver, later } = await afterClosing({
    charges: [aCharge('a', '2026-01-10', '15000000000.00')],
  });
  await deliver();
  await office.post(`${INVOICE}/payment`, { status: 'paid' });
  await later(HOUR_MS);
  expect([stripe.all(), await office.attention()]).toEqual([[], []]);
  expect(await office.get(STATUS)).toMatchObject({ status: 'skipped', stripe_invoice_id: null });
});

test('an invoice that is paid another way is marked paid in Stripe, and keeps its tax there', async () => {
  const { office, stripe, theirs, later, change } = await afterSending({ customer: TAXED });
  await change('payment', { status: 'paid' });
  await later(HOUR_MS);
  expect([theirs, stripe.creditNotes]).toMatchObject([{ status: 'paid', amount_due: 12_000, amount_paid: 0 }, []]);
  expect([await paymentIn(office), await office.attention()]).toMatchObject([{ amount_paid: '100.00' }, []]);
});

test("Stripe is given the invoice's own due date where the customer has terms, until that date has passed", async () => {
  const { office, stripe, deliver, later } = await afterClosing({
    customer: { customer_id: 'cus_A', days_until_due: 7 },
  });
  await office.post('/billing/customers/proj-1', { days_until_due: 45 });
  await later(60 * DAY_MS);
  await office.book(aCharge('b', '2026-04-10', '5.00'));
  await office.reconcileAt('2026-05-03');
  await deliver();
  const [late, timely] = stripe.all().map(({ form }) => form);
  expect([late.days_until_due, late.due_date, timely.days_until_due]).toEqual(['7', undefined, undefined]);
  expect(new Date(timely.due_date * 1000).toISOString()).toContain((await office.invoices())[1].due_date);
});

test("the PDF and its corrected copy name Stripe's latest revision by its number", async () => {
  const { office, stripe, theirs, later } = await afterSending();
  const printed = async (path) => (await textOf(await office.get(`${path}/pdf`))).replace(/\s+/g, ' ');
  expect(await printed(INVOICE)).toContain("Stripe's invoice ACME-1 ");

  stripe.account.finalize(stripe.account.revise(theirs));
  await later(DAY_MS);
  await office.post('/billing/customers/proj-1', { name: 'Acme Ltd' });
  await office.post(`${INVOICE}/reissue`, { id: 'ticket', note: 'Legal name' });
  for (const path of [INVOICE, `${INVOICE}-r1`]) expect(await printed(path)).toContain("Stripe's invoice ACME-2 ");
});
