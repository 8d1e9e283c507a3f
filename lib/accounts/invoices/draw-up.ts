import { formatCents, sumCents, toCents } from '../../core/money/money.ts';
import { type Month, monthAt } from '../../core/months.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { SECOND_MS } from '../../core/time.ts';
import { readCustomer } from '../../customers/customers.ts';
import type { Services } from '../../platform/services.ts';
import { creditAfter, runningAfter } from '../journal/position.ts';
import { type ClosedInvoice, lineKey } from '../ledger/closed-invoices.ts';
import type { InvoicingState } from '../ledger/invoicing-state.ts';
import { DAYS_UNTIL_DUE, dueAtOf, readSellers } from '../ledger/parties.ts';
import { registerCredited } from '../ledger/registers.ts';
import { storeRows } from '../ledger/rows.ts';
import { linesOf } from './lines.ts';
import { totalsOf } from './totals.ts';

/** Makes a month's invoice. It stores the lines, which nothing refers to until the invoicing state names the invoice. */
export async function drawUp(
  { table, now, book: { currency } }: Services,
  customerId: string,
  state: InvoicingState,
  month: Month,
  charges: readonly Charge[],
): Promise<ClosedInvoice> {
  const run = await storeRows(table, await linesOf(table, state, charges), lineKey);
  const [{ goodwill, prepaid, granted, running }, customer, sellers] = await Promise.all([
    creditAfter(table, customerId, state),
    readCustomer(table, customerId),
    readSellers(table),
  ]);
  const subtotal = sumCents(charges, currency);
  if (subtotal < 0n) await registerCredited(table, customerId);
  const totals = totalsOf(subtotal, goodwill + prepaid, currency);
  const { name, address, email, taxId, purchaseOrder, daysUntilDue } = customer;
  const closedAt = now();
  return {
    customerId,
    projectId: charges.every(({ project_id }) => project_id === customerId) ? customerId : null,
    number: (state.latest?.number ?? 0) + 1,
    month,
    closedAt,
    dueAt: dueAtOf(closedAt, daysUntilDue ?? sellers?.current.daysUntilDue ?? DAYS_UNTIL_DUE),
    seller: sellers?.current ?? null,
    customer: { name, address, email, taxId, purchaseOrder },
    run,
    lineCount: charges.length,
    chargeMonths: [...new Set(charges.map(({ created_at }) => monthAt(created_at * SECOND_MS)))].sort(),
    ...totals,
    creditCount: granted.count,
    creditUsed: formatCents(granted.total - toCents(totals.creditBalance, currency), currency),
    running: runningAfter(running, totals, granted.goodwill),
  };
}
