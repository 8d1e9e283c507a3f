import { createHandler } from '../../functions/send-to-stripe.ts';
import { creditOf } from '../../lib/accounts/journal/books.ts';
import { readHead } from '../../lib/accounts/journal/journal.ts';
import { formatCents } from '../../lib/core/money/money.ts';
import { confined } from '../../lib/local/confined.ts';
import { invocationContext } from '../../lib/local/invocation.ts';
import { aCharge, openOffice } from '../invoices/office.ts';
import { sqsEvent } from '../support/in-memory.ts';
import { startStripe } from './stripe-stand-in.ts';

export const CUSTOMER = '/billing/projects/proj-1/stripe_customer';
export const INVOICE = '/billing/invoices/inv-proj-1-0001';
export const STATUS = `${INVOICE}/stripe`;
export const TAXED = { customer_id: 'cus_A', automatic_tax: true };
export const ONE_INVOICE = [{ status: 'open', total: 10_000, items: { length: 1 } }];

/** January has closed, and its delivery is on the queue. */
export async function afterClosing({
  charges = [aCharge('a', '2026-01-10', '100.00')],
  customer = { customer_id: 'cus_A' },
  credit,
} = {}) {
  const office = await openOffice({ settings: { stripeSecretId: 'stripe-key', stripeRequestsPerSecond: 100 } });
  office.services.book = { ...office.services.book, currency: charges[0].currency };
  const stripe = await startStripe(office.services);
  await office.post(CUSTOMER, customer);
  if (credit) await office.credit('c', credit);
  await office.book(...charges);
  await office.reconcileAt('2026-02-03');

  const deliver = (messages = office.sent.stripe.splice(0), table = office.services.table) =>
    createHandler(confined('send-to-stripe', { ...office.services, table }), stripe.connector())(
      sqsEvent(messages),
      invocationContext('send-to-stripe', 300),
    );
  async function later(ms) {
    office.wait(ms);
    await office.reconcile();
    await deliver();
  }
  let sequence = 1;
  /** Refunds a part of job `a`. Reconciliation issues the credit note, and Stripe hears of it. */
  async function refundJob(amount) {
    await office.book(
      aCharge('a', new Date(office.services.now()).toISOString(), `-${amount}`, { sequence: ++sequence }),
    );
    await later(0);
  }
  /** An operator changes the invoice's payment, and Stripe hears of it. */
  async function change(path, body) {
    await office.post(`${INVOICE}/${path}`, body);
    await deliver();
  }
  const payment = async () => (await office.get(`${INVOICE}?payment=true`)).payment;
  const prepaidCredit = async () =>
    formatCents(creditOf((await readHead(office.services, 'proj-1')).books).prepaid, 'usd');
  return { office, stripe, deliver, later, refundJob, change, payment, credit: prepaidCredit };
}

/** Stripe has finalized January's invoice, which is `theirs`. */
export async function afterSending(options) {
  const closed = await afterClosing(options);
  await closed.deliver();
  return { ...closed, theirs: closed.stripe.all()[0] };
}
