import { formatCents, toCents } from '../core/money/money.ts';
import { wholeSeconds } from '../core/time.ts';
import { type ClosedInvoice, invoiceId } from '../ledger/closed-invoices.ts';
import { invoicesIn, readInvoicingState } from '../ledger/invoicing-state.ts';
import type { Table } from '../platform/table/table.ts';
import { creditObject } from './credits.ts';
import { journalOf } from './journal.ts';
import type { CreditEntry } from './schemas.ts';

/** Every change to a project's credit balance, newest first. The order is that in which invoices saw credits, not the clock's. */
export async function* creditHistory(table: Table, projectId: string): AsyncGenerator<CreditEntry> {
  const invoices = invoicesIn(table, await readInvoicingState(table, projectId));
  let invoice: ClosedInvoice | undefined = (await invoices.next()).value;
  async function* invoicesSince(creditCount: number): AsyncGenerator<CreditEntry> {
    for (; invoice && invoice.creditCount >= creditCount; invoice = (await invoices.next()).value)
      yield* entriesOf(invoice);
  }
  for await (const entry of journalOf(table, projectId)) {
    yield* invoicesSince(entry.after.count);
    const { currency } = entry;
    const balance = formatCents(
      toCents(entry.after.total, currency) - toCents(invoice?.creditUsed ?? '0', currency),
      currency,
    );
    yield { ...creditObject(entry), object: 'billing.credit_entry', invoice_id: null, balance };
  }
  yield* invoicesSince(0);
}

function entriesOf(invoice: ClosedInvoice): CreditEntry[] {
  const { currency } = invoice;
  const cents = toCents(invoice.carriedForward, currency) - toCents(invoice.creditsApplied, currency);
  if (cents === 0n) return [];
  const id = invoiceId(invoice);
  return [
    {
      object: 'billing.credit_entry',
      id: `${id}!credit`,
      project_id: invoice.projectId,
      kind: cents < 0n ? 'applied' : 'carried_forward',
      amount: formatCents(cents, currency),
      currency,
      note: `${cents < 0n ? 'Applied to' : 'Carried forward from'} the invoice for ${invoice.month}`,
      job_id: null,
      reverses: null,
      created_at: wholeSeconds(invoice.closedAt),
      invoice_id: id,
      balance: invoice.creditBalance,
    },
  ];
}
