import { createHandler } from '../../functions/send-to-stripe.ts';
import { confined } from '../../lib/local/confined.ts';
import { invocationContext } from '../../lib/local/invocation.ts';
import { aCharge, openOffice } from '../invoices/office.ts';
import { sqsEvent } from '../support/in-memory.ts';
import { startStripe } from './stripe-stand-in.ts';

export const CUSTOMER = '/billing/projects/proj-1/stripe_customer';
export const STATUS = '/billing/invoices/inv-proj-1-0001/stripe';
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
  return { office, stripe, deliver, later };
}
