import type Stripe from 'stripe';
import { SECOND_MS } from '../../core/time.ts';
import { recentStripeDeliveries } from '../../notifications/deliveries.ts';
import type { Services } from '../../platform/services.ts';
import { monthFor } from '../journal/books.ts';
import { type ClosedInvoice, readInvoice } from '../journal/closed-invoices.ts';
import { standingIn } from '../journal/draft.ts';
import { append, readStanding } from '../journal/journal.ts';
import { markInvoice } from '../journal/rules/payments.ts';
import { StripeProblem } from './problems.ts';
import { isDeferred } from './totals.ts';
import type { Progress, StripeWork } from './work.ts';

/** Whether it has been marked paid or void, so that Stripe must not collect it. */
export async function isSettledHere(services: Services, invoice: ClosedInvoice): Promise<boolean> {
  const { total, due } = await readStanding(services, invoice.customerId, invoice.number);
  return total > 0n && due === 0n;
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

/** Stripe is heard once for each status, so that reading it again does not undo an operator's change. */
async function record(
  services: Services,
  invoice: ClosedInvoice,
  status: 'paid' | 'void',
  atSeconds: number | null,
): Promise<void> {
  await append(services, invoice.customerId, async (draft) => {
    const key = `stripe#${invoice.number}#${status}`;
    if (await draft.read(key)) return;
    draft.write(key, true);
    const at = Math.min(atSeconds === null ? Infinity : atSeconds * SECOND_MS, draft.now);
    const occasion = { at, month: monthFor(draft.books, at), source: 'stripe', note: null } as const;
    await markInvoice(draft, await standingIn(draft, invoice.number), status, occasion);
  });
}
