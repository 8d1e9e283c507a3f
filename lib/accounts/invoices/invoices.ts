import { toCents } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { wholeSeconds } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { LAST } from '../../platform/table/sort-keys.ts';
import type { Table } from '../../platform/table/table.ts';
import {
  type ClosedInvoice,
  customerInvoices,
  invoiceId,
  readLines,
  registeredInvoices,
  registerKey,
} from '../ledger/closed-invoices.ts';
import { dayAt } from '../ledger/days.ts';
import type { Party, Seller } from '../ledger/parties.ts';
import { type Payment, paymentOf } from '../ledger/payments.ts';
import { lineObject } from './lines.ts';
import type { Invoice, InvoiceHeading, InvoicePayment } from './schemas.ts';
import type { Totals } from './totals.ts';

export const LINES_SHOWN = 1000;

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

function partyFields({ name, address, email, taxId }: Party) {
  return { name, address, email, tax_id: taxId };
}

export function sellerFields(seller: Seller) {
  return { ...partyFields(seller), payment_instructions: seller.paymentInstructions };
}

export function invoiceHeading(invoice: ClosedInvoice): InvoiceHeading {
  return {
    object: 'billing.invoice',
    id: invoiceId(invoice),
    number: invoice.number,
    customer_id: invoice.customerId,
    project_id: invoice.projectId,
    month: invoice.month,
    closed_at: wholeSeconds(invoice.closedAt),
    issue_date: dayAt(invoice.closedAt),
    due_date: dayAt(invoice.dueAt),
    credit_note: toCents(invoice.subtotal, invoice.currency) < 0n,
    seller: invoice.seller && sellerFields(invoice.seller),
    customer: partyFields(invoice.customer),
    purchase_order: invoice.customer.purchaseOrder,
    line_count: invoice.lineCount,
    ...totalFields(invoice),
  };
}

export function paymentFields({ status, change }: Payment): InvoicePayment {
  return {
    status,
    changed_on: change ? dayAt(change.at) : null,
    source: change?.source ?? null,
    note: change?.note ?? null,
  };
}

export async function invoiceObject(
  { table, now }: Services,
  invoice: ClosedInvoice,
  wanted: { lines: boolean; payment: boolean },
): Promise<Invoice> {
  const [payment, lines] = await Promise.all([
    wanted.payment && paymentOf(table, invoice, now()),
    wanted.lines ? readLines(table, invoice, LINES_SHOWN) : [],
  ]);
  return {
    ...invoiceHeading(invoice),
    ...(payment && { payment: paymentFields(payment) }),
    lines: lines.map((line) => lineObject(line, invoice.month)),
    has_more_lines: invoice.lineCount > lines.length,
  };
}

export interface InvoiceFilter {
  customerId?: string | undefined;
  month?: Month | undefined;
  /** Begins with this one. */
  from?: ClosedInvoice | undefined;
}

/** The newest month first, and within a month by customer. */
export async function* findInvoices(table: Table, filter: InvoiceFilter): AsyncGenerator<ClosedInvoice> {
  const { customerId, month, from } = filter;
  if (customerId === undefined) {
    const monthStart = month && registerKey({ month, customerId: '' });
    yield* registeredInvoices(table, from ? registerKey(from) : monthStart, monthStart && monthStart + LAST);
    return;
  }
  for await (const invoice of customerInvoices(table, customerId, from?.number)) {
    if (month && invoice.month < month) return;
    if (!month || invoice.month === month) yield invoice;
  }
}

/** Whether `findInvoices` gives this invoice. */
export function isFoundBy({ customerId, month }: InvoiceFilter, invoice: ClosedInvoice): boolean {
  return (customerId ?? invoice.customerId) === invoice.customerId && (month ?? invoice.month) === invoice.month;
}
