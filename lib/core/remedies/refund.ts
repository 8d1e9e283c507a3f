import { type Cents, type Currency, formatCents, sumCents, toCents } from '../money/money.ts';
import type { BillingState } from '../settlement/billing-state.ts';
import type { Charge } from '../settlement/charge.ts';
import { NO_STEPS, nextHeading, type Payer } from '../settlement/charge-heading.ts';

export function refundedOf({ remedied }: BillingState, currency: Currency): Cents {
  return toCents(remedied?.refund?.given ?? '0', currency);
}

/** A later reduction uses up the refund first, so a job never totals below zero and no overcharge is paid back twice. */
function refundDue({ lines, remedied }: BillingState, currency: Currency): Cents {
  if (!remedied?.refund) return 0n;
  const work = sumCents(lines, currency);
  const reduction = toCents(remedied.refund.workCharged, currency) - work;
  const due = toCents(remedied.refund.granted, currency) - (reduction > 0n ? reduction : 0n);
  return due < 0n ? 0n : due < work ? due : work;
}

/** The charge that brings a job's refunds to `target`, if they are not there. `state` is changed in place. */
export function chargeRefund(
  state: BillingState,
  payer: Payer,
  explanation?: string,
  target = refundDue(state, payer.currency),
): Charge[] {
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
