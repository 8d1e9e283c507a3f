import { type Cents, formatCents } from '../core/money/money.ts';
import type { ClosedInvoice } from '../ledger/closed-invoices.ts';

export type Totals = Pick<ClosedInvoice, 'subtotal' | 'creditsApplied' | 'carriedForward' | 'total' | 'creditBalance'>;

/** Credit pays a positive subtotal as far as it goes, and a negative one adds to the credit. A balance below zero pays nothing. */
export function totalsOf(subtotal: Cents, balance: Cents): Totals {
  const payable = subtotal < balance ? subtotal : balance;
  const applied = payable > 0n ? payable : 0n;
  const carried = subtotal < 0n ? -subtotal : 0n;
  return {
    subtotal: formatCents(subtotal),
    creditsApplied: formatCents(applied),
    carriedForward: formatCents(carried),
    total: formatCents(subtotal - applied + carried),
    creditBalance: formatCents(balance - applied + carried),
  };
}
