/* Format 2 read only a Stripe invoice's status, and stopped reading once the invoice was not `open`. This puts right what that missed. */
import { readInvoice } from '../../accounts/journal/closed-invoices.ts';
import type { Draft } from '../../accounts/journal/draft.ts';
import { readStanding } from '../../accounts/journal/journal.ts';
import { MARKED, reversePayment, undoWriteOff } from '../../accounts/journal/rules/payments.ts';
import type { Occasion, Standing } from '../../accounts/journal/standing.ts';
import type { Heard } from '../../accounts/stripe/reading.ts';
import type { StripeWork } from '../../accounts/stripe/work.ts';
import { type Cents, least } from '../../core/money/money.ts';
import { markUnfinished, recentStripeDeliveries } from '../../notifications/deliveries.ts';
import type { Services } from '../../platform/services.ts';

/**
 * Takes up the invoices that format 2 no longer read. An uncollectible one may have been paid since, and a void one may only
 * have been edited. If an invoice's problem was dismissed, Stripe may still be collecting what has been paid here.
 */
export async function reopenUnfinishedInStripe(services: Services, customerId: string): Promise<void> {
  const { table, settings } = services;
  if (!settings.stripeSecretId) return;
  for (const { message, work, done, dueAt } of await recentStripeDeliveries<StripeWork>(table, customerId)) {
    const invoice = dueAt === null && work.outcome === 'sent' && (await readInvoice(table, message.id));
    if (!invoice) continue;
    const { due, isVoid } = await readStanding(services, customerId, invoice.number);
    if (!done || due > 0n || isVoid) await markUnfinished(services, message, (same) => same);
  }
}

/** For the first reading of an invoice. Gives what format 2 had already accounted for, which must not be entered again. */
export async function correctFormat2Status(
  draft: Draft,
  standing: Standing,
  { forgiven, voidedAt, isRevised }: Heard,
  occasion: (note: string) => Occasion,
): Promise<{ forgiven: Cents; isVoid: boolean }> {
  if (!standing.predatesJournal) return { forgiven: 0n, isVoid: false };
  const isVoid = standing.writtenOffIn !== null && voidedAt !== null;
  const isOperators = standing.lastMarked !== undefined || standing.lastChange?.source === 'operator';
  if (standing.isVoid && isRevised && voidedAt === null && !isOperators)
    await undoWriteOff(draft, standing, occasion('It was edited in Stripe, and not voided'));

  // `paid` stood for the whole total, whatever Stripe had credited. That part was never cash, so it must not become credit.
  const payment = standing.payments.find(({ id, source }) => id.startsWith(MARKED) && source === 'stripe');
  if (!payment) return { forgiven: 0n, isVoid };
  const unpaid = least(forgiven.before, payment.cents - payment.reversed);
  await reversePayment(draft, standing, payment, occasion('This part was credited in Stripe, and not paid'), unpaid);
  return { forgiven: forgiven.before - unpaid, isVoid };
}
