import { type Cents, type Currency, formatCents, least, positive, sumCents, toCents } from '../money/money.ts';
import type { BillingState } from '../settlement/billing-state.ts';
import type { JobCharge } from '../settlement/charge.ts';
import { NO_STEPS, nextHeading, type Payer } from '../settlement/charge-heading.ts';

export function refundedOf({ remedied }: BillingState, currency: Currency): Cents {
  return toCents(remedied?.refund?.given ?? '0', currency);
}

/** How far the job's work is now charged below what it was when it was last refunded. */
export function reductionSinceRefund({ lines, remedied }: BillingState, currency: Currency): Cents {
  return positive(toCents(remedied?.refund?.workCharged ?? '0', currency) - sumCents(lines, currency));
}

/** A later reduction uses up the refund first, so a job never totals below zero and no overcharge is paid back twice. */
function refundDue(state: BillingState, currency: Currency): Cents {
  const granted = toCents(state.remedied?.refund?.granted ?? '0', currency);
  return least(positive(granted - reductionSinceRefund(state, currency)), positive(sumCents(state.lines, currency)));
}

/** The charge that brings a job's refunds to `target`, if they are not there. `state` is changed in place. */
export function chargeRefund(
  state: BillingState,
  payer: Payer,
  explanation?: string,
  target = refundDue(state, payer.currency),
): JobCharge[] {
  const { currency, model } = payer;
  const cents = refundedOf(state, currency) - target;
  if (!state.remedied?.refund || cents === 0n) return [];
  state.remedied = { ...state.remedied, refund: { ...state.remedied.refund, given: formatCents(target, currency) } };
  return [
    {
      ...nextHeading(state, payer),
      ...NO_STEPS,
      reason: 'refund',
      kind: 'refund',
      model,
      unit_prices: {},
      amount: formatCents(cents, currency),
      currency,
      explanation:
        explanation ??
        (cents > 0n
          ? "The job's charges were reduced, and an earlier refund had already paid this much of that back"
          : 'An earlier refund applies again'),
    },
  ];
}
