import type Stripe from 'stripe';
import { SECOND_MS } from '../../core/time.ts';
import { recentStripeDeliveries } from '../../notifications/deliveries.ts';
import type { Services } from '../../platform/services.ts';
import { type ClosedInvoice, readInvoice } from '../ledger/closed-invoices.ts';
import { paymentOf, recordPayment } from '../ledger/payments.ts';
import { isPayable } from '../ledger/receivables.ts';
import { StripeProblem } from './problems.ts';
import { isDeferred } from './totals.ts';
import type { Progress, StripeWork } from './work.ts';

/** Whether it has been marked paid or void, so that Stripe must not collect it. */
export async function isSettledHere({ table, now }: Services, invoice: ClosedInvoice): Promise<boolean> {
  return isPayable(invoice) && ['paid', 'void'].includes((await paymentOf(table, invoice, now())).status);
}

/** Records what has become of a finalized invoice. One that Stripe has written off as uncollectible stays open here. */
export async function readPaymentBack(
  services: Services,
  invoice: ClosedInvoice,
  theirs: Stripe.Invoice,
): Promise<Progress> {
  const { id, status, status_transitions: times } = theirs;
  const work = { chosen: id, finalizedAt: times.finalized_at };
  // A test invoice collects nothing, so its delivery goes on until the key is a live one.
  if (!theirs.livemode) return { work: { ...work, outcome: 'test' }, isDone: false };
  if (isDeferred(theirs)) return { work: { ...work, outcome: 'deferred' }, isDone: true };
  if (status === 'open' && (await isSettledHere(services, invoice))) {
    throw new StripeProblem(
      `It is marked paid or void here, and Stripe is still collecting ${id}. Void that, or mark it paid, in Stripe.`,
    );
  }
  if (status === 'void') await record(services, invoice, 'void', times.voided_at);
  if (status === 'paid') {
    for (const paid of [invoice, ...(await deferredInto(services, invoice, theirs))])
      await record(services, paid, 'paid', times.paid_at);
  }
  return { work: { ...work, outcome: 'sent' }, isDone: status !== 'open' };
}

/** The customer's small invoices that this one collected, as its starting balance. */
async function deferredInto({ table }: Services, invoice: ClosedInvoice, theirs: Stripe.Invoice) {
  if (theirs.starting_balance <= 0 || theirs.amount_due === 0) return [];
  const deferred = (await recentStripeDeliveries<StripeWork>(table, invoice.customerId)).filter(
    ({ work }) =>
      work.outcome === 'deferred' && (work.finalizedAt ?? 0) <= (theirs.status_transitions.finalized_at ?? 0),
  );
  const invoices = await Promise.all(deferred.map(({ message }) => readInvoice(table, message.id)));
  return invoices.filter((each) => each !== undefined);
}

function record({ table, now }: Services, invoice: ClosedInvoice, status: 'paid' | 'void', atSeconds: number | null) {
  const at = atSeconds === null ? now() : atSeconds * SECOND_MS;
  return recordPayment(table, invoice, { status, source: 'stripe', at, note: null }, now());
}
