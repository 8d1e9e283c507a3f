import { boundsOf, type Month } from '../../core/months.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import type { Table } from '../../platform/table/table.ts';
import { linePages } from '../ledger/closed-invoices.ts';
import { type InvoicingState, invoicesIn, monthsToInvoice } from '../ledger/invoicing-state.ts';
import { ledgerCharges } from '../ledger/ledger.ts';

/** The months of the ledger whose unbilled charges belong on the invoice for `month`: its own, and late ones. */
export function monthsDrawnOn({ unbilled }: InvoicingState, month: Month): Month[] {
  return Object.keys(unbilled)
    .filter((each) => each <= month)
    .sort();
}

/** The charges dated in `month` that none of the invoices in `state` lists. It reads no other month of the ledger. */
export async function unbilledCharges(
  table: Table,
  customerId: string,
  state: InvoicingState,
  month: Month,
): Promise<Charge[]> {
  const invoiced = new Set<string>();
  for await (const invoice of invoicesIn(table, state)) {
    if (invoice.month < month) break;
    if (!invoice.chargeMonths.includes(month)) continue;
    for await (const page of linePages(table, invoice)) for (const { id } of page) invoiced.add(id);
  }
  const charges: Charge[] = [];
  for await (const charge of ledgerCharges(table, customerId, ...boundsOf(month)))
    if (!invoiced.has(charge.id)) charges.push(charge);
  return charges;
}

/** The charges that no invoice lists, by the month of the invoice that they are bound for, oldest first. */
export async function upcomingCharges(
  table: Table,
  customerId: string,
  state: InvoicingState,
): Promise<Map<Month, Charge[]>> {
  const upcoming = new Map<Month, Charge[]>();
  const invoiceMonths = monthsToInvoice(state);
  for (const drawnOn of monthsDrawnOn(state, invoiceMonths.at(-1) ?? '')) {
    const on = invoiceMonths.find((each) => each >= drawnOn) ?? drawnOn;
    const charges = await unbilledCharges(table, customerId, state, drawnOn);
    if (charges.length > 0) upcoming.set(on, [...(upcoming.get(on) ?? []), ...charges]);
  }
  return upcoming;
}
