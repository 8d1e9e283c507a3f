/* How much credit a customer has, of each kind. Every figure is a running total, so a read does not grow with history. */
import { type Cents, formatCents, sumCents, toCents } from '../../core/money/money.ts';
import type { Services } from '../../platform/services.ts';
import type { Table } from '../../platform/table/table.ts';
import { type ClosedInvoice, customerInvoices, type RunningTotals } from '../ledger/closed-invoices.ts';
import { type InvoicingState, readInvoicingState } from '../ledger/invoicing-state.ts';
import { chargedIn } from '../ledger/totals.ts';
import { entriesAfter, type Granted, goodwillIn, grantedSoFar } from './credits.ts';

/** Either is below zero where credit was taken back after it had been used. */
export interface CreditBalance {
  goodwill: Cents;
  /** With what credit notes carried forward. */
  prepaid: Cents;
}

/** How much of `wanted` a balance pays. One below zero pays nothing. */
export function drawnFrom(balance: Cents, wanted: Cents): Cents {
  if (balance <= 0n || wanted <= 0n) return 0n;
  if (balance < wanted) return balance;
  return wanted;
}

type Drawn = Pick<ClosedInvoice, 'subtotal' | 'creditsApplied' | 'currency'>;

/** The running totals after an invoice. Goodwill is drawn before prepaid credit. */
export function runningAfter(before: RunningTotals | undefined, invoice: Drawn, goodwillGranted: Cents): RunningTotals {
  const { currency } = invoice;
  const used = toCents(before?.goodwillUsed ?? '0', currency);
  const [applied, left] = [toCents(invoice.creditsApplied, currency), goodwillGranted - used];
  const drawn = drawnFrom(left, applied);
  return {
    goodwillApplied: formatCents(drawn, currency),
    goodwillUsed: formatCents(used + drawn, currency),
    invoiced: formatCents(toCents(before?.invoiced ?? '0', currency) + toCents(invoice.subtotal, currency), currency),
  };
}

/** For an invoice of format 1, this replays the customer's invoices up to it. */
export async function runningTotalsOf(table: Table, invoice: ClosedInvoice): Promise<RunningTotals> {
  if (invoice.running) return invoice.running;
  const { customerId, number, currency } = invoice;
  const [grants, earlier] = await Promise.all([
    Array.fromAsync(entriesAfter(table, customerId, 0)),
    Array.fromAsync(customerInvoices(table, customerId, number - 1, 100)),
  ]);
  const next = (before: RunningTotals | undefined, each: ClosedInvoice): RunningTotals =>
    runningAfter(before, each, goodwillIn(grants.slice(0, each.creditCount), currency));
  return next(earlier.reduceRight<RunningTotals | undefined>(next, undefined), invoice);
}

/** Takes a state that was read beforehand, so that the grants include all the credit that its invoices used. */
export async function creditAfter(
  table: Table,
  customerId: string,
  { latest }: InvoicingState,
): Promise<CreditBalance & { granted: Granted; running: RunningTotals | undefined }> {
  const granted = await grantedSoFar(table, customerId);
  const running = latest ? await runningTotalsOf(table, latest) : undefined;
  const cents = (amount = '0'): Cents => (latest ? toCents(amount, latest.currency) : 0n);
  const goodwill = granted.goodwill - cents(running?.goodwillUsed);
  return { goodwill, prepaid: granted.total - cents(latest?.creditUsed) - goodwill, granted, running };
}

export async function creditBalance(table: Table, customerId: string): Promise<CreditBalance> {
  const { goodwill, prepaid } = await creditAfter(table, customerId, await readInvoicingState(table, customerId));
  return { goodwill, prepaid };
}

/** A customer's credit and its charges not yet invoiced, as of the same invoice: a closing cannot come between them. */
export async function creditPosition(
  services: Services,
  customerId: string,
): Promise<CreditBalance & { uninvoiced: Cents }> {
  const { table, book } = services;
  const state = await readInvoicingState(table, customerId);
  const [{ goodwill, prepaid, running }, charged] = await Promise.all([
    creditAfter(table, customerId, state),
    chargedIn(services, customerId),
  ]);
  const uninvoiced = sumCents(charged, book.currency) - toCents(running?.invoiced ?? '0', book.currency);
  return { goodwill, prepaid, uninvoiced };
}
