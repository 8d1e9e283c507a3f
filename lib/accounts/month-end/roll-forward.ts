/* A customer's statement for a month: the month before's closing figures, moved on by this month's rows. */
import { type Cents, type Currency, toCents } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import type { Services } from '../../platform/services.ts';
import type { CreditEntry } from '../credit/schemas.ts';
import type { Accrual } from '../invoices/schemas.ts';
import type { ClosedInvoice, Line } from '../ledger/closed-invoices.ts';
import type { Candidate } from './accruals.ts';
import { formatFigures, type Summary, sumSummaries } from './figures.ts';
import { creditRows, NONE_TAKEN, type PaymentRow, paymentRows, type Taken } from './journal-rows.ts';
import { type WorkRow, workOf } from './work-rows.ts';

export interface Rows {
  accruals: Accrual[];
  work: WorkRow[];
  credits: CreditEntry[];
  payments: PaymentRow[];
}

/** What the next month starts from. */
export interface MonthEnd extends Summary {
  taken: { credits: Taken; payments: Taken };
  rows: Pick<Rows, 'accruals'>;
}

export interface MonthOfCustomer {
  customerId: string;
  month: Month;
  /** None while the month is open, or if it had no charge. */
  invoice: ClosedInvoice | undefined;
  /** The invoice's, or those bound for it. */
  lines: readonly Line[];
  candidates: readonly Candidate[];
}

export function beforeFirstMonth(currency: Currency): MonthEnd {
  return {
    ...sumSummaries([], currency),
    taken: { credits: NONE_TAKEN, payments: NONE_TAKEN },
    rows: { accruals: [] },
  };
}

export async function rollForward(
  services: Services,
  before: MonthEnd,
  given: MonthOfCustomer,
): Promise<MonthEnd & { rows: Rows }> {
  const { currency } = services.book;
  const { invoice } = given;
  const cents = (amount = '0'): Cents => toCents(amount, currency);
  const sum = <Field extends string>(rows: Record<Field, string>[], field: Field): Cents =>
    rows.reduce((total, row) => total + cents(row[field]), 0n);

  const was = before.figures;
  const credit = { goodwill: cents(was.goodwill.closing), prepaid: cents(was.prepaid.closing) };
  const [{ accruals, work }, credits, payments] = await Promise.all([
    workOf(services, { ...given, opening: before.rows.accruals }),
    creditRows(services, given, credit, before.taken.credits),
    paymentRows(services, given, before.taken.payments),
  ]);

  const [charged, invoiced, total] = [sum(work, 'charged'), cents(invoice?.subtotal), cents(invoice?.total)];
  const carried_forward = cents(invoice?.carriedForward);
  const [paid, voided] = [sum(payments.rows, 'paid'), sum(payments.rows, 'voided')];
  const [uninvoiced, owed] = [cents(was.charges.closing), cents(was.owed.closing)];
  const creditOf = (kind: 'goodwill' | 'prepaid') => ({
    opening: credit[kind],
    granted: sum(
      credits.rows.filter((row) => row.kind === kind),
      kind,
    ),
    applied: -sum(
      credits.rows.filter((row) => row.kind === 'applied'),
      kind,
    ),
    closing: credit[kind] + sum(credits.rows, kind),
  });
  const figures = {
    work: {
      opening: sum(work, 'opening'),
      done: sum(work, 'done'),
      refunded: sum(work, 'refunded'),
      charged,
      closing: sum(work, 'closing'),
    },
    charges: {
      opening: uninvoiced,
      charged,
      late: sum(work, 'late'),
      invoiced,
      closing: uninvoiced + charged - invoiced,
    },
    invoices: { subtotal: invoiced, credits_applied: cents(invoice?.creditsApplied), carried_forward, total },
    goodwill: creditOf('goodwill'),
    prepaid: { ...creditOf('prepaid'), carried_forward },
    owed: { opening: owed, invoiced: total, paid, voided, closing: owed + total - paid - voided },
  };
  return {
    figures: formatFigures(figures, currency),
    invoiceCount: invoice ? 1 : 0,
    heldJobs: accruals.filter(({ held }) => held.length > 0).length,
    taken: { credits: credits.taken, payments: payments.taken },
    rows: { accruals, work, credits: credits.rows, payments: payments.rows },
  };
}
