import { type Cents, formatCents, toCents } from '../../core/money/money.ts';
import { wholeSeconds } from '../../core/time.ts';
import { moneyText } from '../../core/wording.ts';
import type { Table } from '../../platform/table/table.ts';
import { type Grant, goodwillIn, journalOf } from '../journal/credits.ts';
import { runningTotalsOf } from '../journal/position.ts';
import { type ClosedInvoice, invoiceId } from '../ledger/closed-invoices.ts';
import { dayAt } from '../ledger/days.ts';
import { invoicesIn, readInvoicingState } from '../ledger/invoicing-state.ts';
import { creditObject } from './credits.ts';
import type { CreditEntry } from './schemas.ts';

/** Every change to a customer's credit, newest first. The order is that in which invoices saw credits, not the clock's. */
export async function* creditHistory(
  table: Table,
  customerId: string,
  isForOperator: boolean,
): AsyncGenerator<CreditEntry> {
  const invoices = invoicesIn(table, await readInvoicingState(table, customerId));
  let invoice: ClosedInvoice | undefined = (await invoices.next()).value;
  async function* invoicesSince(creditCount: number): AsyncGenerator<CreditEntry> {
    for (; invoice && invoice.creditCount >= creditCount; invoice = (await invoices.next()).value)
      yield* await invoiceEntries(table, invoice);
  }
  const reversals = new Map<string | null, Grant>();
  for await (const entry of journalOf(table, customerId)) {
    yield* invoicesSince(entry.after.count);
    const balance = toCents(entry.after.total, entry.currency) - toCents(invoice?.creditUsed ?? '0', entry.currency);
    reversals.set(entry.reverses, entry);
    yield grantEntry(entry, balance, isForOperator, reversals.get(entry.id));
  }
  yield* invoicesSince(0);
}

function describe({ kind, amount, currency, reverses }: Grant, reversal: Grant | undefined): string {
  const cents = toCents(amount, currency);
  const credit = `${kind} credit of ${moneyText(cents < 0n ? -cents : cents, currency)}`;
  if (reverses) return `Reverses ${reverses}, which ${cents < 0n ? 'granted' : 'took back'} a ${credit}`;
  const done = `${cents < 0n ? 'Takes back' : 'Grants'} a ${credit}`;
  return reversal ? `${done}. Reversed on ${dayAt(reversal.createdAt)} by ${reversal.id}` : done;
}

export function grantEntry(grant: Grant, balance: Cents, isForOperator: boolean, reversal?: Grant): CreditEntry {
  const { amount, currency } = grant;
  const goodwill = goodwillIn([grant], currency);
  return {
    ...creditObject(grant, isForOperator),
    object: 'billing.credit_entry',
    description: describe(grant, reversal),
    reversed_by: reversal?.id ?? null,
    invoice_id: null,
    goodwill: formatCents(goodwill, currency),
    prepaid: formatCents(toCents(amount, currency) - goodwill, currency),
    balance: formatCents(balance, currency),
  };
}

/** What an invoice did to its customer's credit: one entry, or none. */
export async function invoiceEntries(table: Table, invoice: ClosedInvoice): Promise<CreditEntry[]> {
  const { currency } = invoice;
  const cents = toCents(invoice.carriedForward, currency) - toCents(invoice.creditsApplied, currency);
  if (cents === 0n) return [];
  const goodwill = -toCents((await runningTotalsOf(table, invoice)).goodwillApplied, currency);
  const id = invoiceId(invoice);
  const note = `${cents < 0n ? 'Applied to' : 'Carried forward from'} the invoice for ${invoice.month}`;
  return [
    {
      object: 'billing.credit_entry',
      id: `${id}!credit`,
      customer_id: invoice.customerId,
      project_id: invoice.projectId,
      kind: cents < 0n ? 'applied' : 'carried_forward',
      amount: formatCents(cents, currency),
      currency,
      note,
      job_id: null,
      reverses: null,
      created_at: wholeSeconds(invoice.closedAt),
      description: note,
      reversed_by: null,
      invoice_id: id,
      goodwill: formatCents(goodwill, currency),
      prepaid: formatCents(cents - goodwill, currency),
      balance: invoice.creditBalance,
    },
  ];
}
