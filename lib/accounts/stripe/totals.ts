import type Stripe from 'stripe';
import { toPicodollars } from '../../core/money/money.ts';
import type { ClosedInvoice } from '../journal/closed-invoices.ts';
import { largestPayment, stripeMoneyText, toStripe } from './amounts.ts';
import { StripeProblem } from './problems.ts';

/** Stripe's total, less the tax that it added, must be the invoice's. */
export function checkTotal({ total, currency }: ClosedInvoice, theirs: Stripe.Invoice): void {
  const added = (theirs.total_taxes ?? []).filter(({ tax_behavior }) => tax_behavior === 'exclusive');
  const beforeTax = added.reduce((rest, { amount }) => rest - amount, theirs.total);
  if (beforeTax === toStripe(toPicodollars(total), currency)) return;
  const cure =
    theirs.status === 'draft'
      ? 'It is still a draft: mend it in Stripe, or delete it there to have it made again.'
      : 'It has been finalized, so the difference must be settled in Stripe.';
  throw new StripeProblem(
    `Stripe's invoice ${theirs.id} comes to ${stripeMoneyText(beforeTax, currency)} before tax. ${cure}`,
  );
}

export function checkIsPayable({ currency }: ClosedInvoice, draft: Stripe.Invoice): void {
  const most = largestPayment(currency);
  if (draft.total <= most) return;
  throw new StripeProblem(
    `One payment holds at most ${stripeMoneyText(most, currency)}, so ${draft.id} is left as a draft. ` +
      'Collect it by bank transfer and mark the invoice paid. If your Stripe account can take more, finalize the draft there.',
  );
}

/** Stripe calls an invoice that is too small to charge paid, and adds it to what the customer's next one collects. */
export function isDeferred({ total, amount_due, ending_balance }: Stripe.Invoice): boolean {
  return total > 0 && amount_due === 0 && (ending_balance ?? 0) > 0;
}
