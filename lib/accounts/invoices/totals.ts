import { type Cents, type Currency, formatCents } from '../../core/money/money.ts';
import { drawnFrom } from '../journal/position.ts';
import type { ClosedInvoice } from '../ledger/closed-invoices.ts';

export type Totals = Pick<
  ClosedInvoice,
  'currency' | 'subtotal' | 'creditsApplied' | 'carriedForward' | 'total' | 'creditBalance'
>;

/** Credit pays a positive subtotal as far as it goes, and a negative one adds to the credit. */
export function totalsOf(subtotal: Cents, balance: Cents, currency: Currency): Totals {
  const applied = drawnFrom(balance, subtotal);
  const carried = subtotal < 0n ? -subtotal : 0n;
  return {
    currency,
    subtotal: formatCents(subtotal, currency),
    creditsApplied: formatCents(applied, currency),
    carriedForward: formatCents(carried, currency),
    total: formatCents(subtotal - applied + carried, currency),
    creditBalance: formatCents(balance - applied + carried, currency),
  };
}
