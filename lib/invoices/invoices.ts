import type { Month } from '../core/months.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { describeCharge } from '../core/settlement/charge-words.ts';
import { wholeSeconds } from '../core/time.ts';
import {
  type ClosedInvoice,
  invoiceId,
  lineKey,
  projectInvoices,
  readLines,
  registeredInvoices,
  registerKey,
} from '../ledger/closed-invoices.ts';
import { LAST } from '../platform/table/sort-keys.ts';
import type { Table } from '../platform/table/table.ts';
import type { Invoice, InvoiceLine } from './schemas.ts';
import type { Totals } from './totals.ts';

export const LINES_SHOWN = 1000;

export function lineObject(charge: Charge): InvoiceLine {
  return {
    ...charge,
    object: 'billing.invoice_line',
    charge_id: charge.id,
    description: describeCharge(charge),
    statement_url: `/v1/billing/jobs/${charge.job_id}/statement`,
  };
}

/** The place among an invoice's lines of the charge with this id. Undefined for what is no charge's id. */
export function lineKeyOf(chargeId: string): string | undefined {
  const [, job_id, sequence] = /^ch-([\w.:-]{1,128})-(\d{1,9})$/.exec(chargeId) ?? [];
  return job_id && lineKey({ job_id, sequence: Number(sequence) });
}

export function totalFields({ currency, subtotal, creditsApplied, carriedForward, total, creditBalance }: Totals) {
  return {
    currency,
    subtotal,
    credits_applied: creditsApplied,
    carried_forward: carriedForward,
    total,
    credit_balance: creditBalance,
  };
}

export function invoiceHeading(invoice: ClosedInvoice): Omit<Invoice, 'lines' | 'has_more_lines'> {
  return {
    object: 'billing.invoice',
    id: invoiceId(invoice),
    number: invoice.number,
    project_id: invoice.projectId,
    month: invoice.month,
    closed_at: wholeSeconds(invoice.closedAt),
    line_count: invoice.lineCount,
    ...totalFields(invoice),
  };
}

export async function invoiceObject(table: Table, invoice: ClosedInvoice, withLines: boolean): Promise<Invoice> {
  const charges = withLines ? await readLines(table, invoice, LINES_SHOWN) : [];
  const has_more_lines = invoice.lineCount > charges.length;
  return { ...invoiceHeading(invoice), lines: charges.map(lineObject), has_more_lines };
}

export interface InvoiceFilter {
  projectId?: string | undefined;
  month?: Month | undefined;
  /** Begins with this one. */
  from?: ClosedInvoice | undefined;
}

/** The newest month first, and within a month by project. */
export async function* findInvoices(table: Table, filter: InvoiceFilter): AsyncGenerator<ClosedInvoice> {
  const { projectId, month, from } = filter;
  if (projectId === undefined) {
    const monthStart = month && registerKey({ month, projectId: '' });
    yield* registeredInvoices(table, from ? registerKey(from) : monthStart, monthStart && monthStart + LAST);
    return;
  }
  for await (const invoice of projectInvoices(table, projectId, from?.number)) {
    if (month && invoice.month < month) return;
    if (!month || invoice.month === month) yield invoice;
  }
}

/** Whether `findInvoices` gives this invoice. */
export function isFoundBy({ projectId, month }: InvoiceFilter, invoice: ClosedInvoice): boolean {
  return (projectId ?? invoice.projectId) === invoice.projectId && (month ?? invoice.month) === invoice.month;
}
