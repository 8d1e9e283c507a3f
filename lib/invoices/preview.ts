import { sumCents, toCents } from '../core/money/money.ts';
import { addMonths, closingTimeMs, type Month, monthAt } from '../core/months.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { wholeSeconds } from '../core/time.ts';
import { balanceOf } from '../credits/credits.ts';
import { grantedSoFar } from '../credits/journal.ts';
import { monthsToInvoice, readInvoicingState } from '../ledger/invoicing-state.ts';
import type { Services } from '../platform/services.ts';
import { LINES_SHOWN, lineObject, totalFields } from './invoices.ts';
import type { InvoicePreview } from './schemas.ts';
import { totalsOf } from './totals.ts';
import { inLineOrder, monthsDrawnOn, unbilledCharges } from './unbilled.ts';

/** The invoice that a month would get if nothing more happened: by default, this month. Undefined for a closed one. */
export async function previewInvoice(
  { table, settings, now, book: { currency } }: Services,
  projectId: string,
  asked: Month | undefined,
): Promise<InvoicePreview | undefined> {
  const [state, granted] = await Promise.all([readInvoicingState(table, projectId), grantedSoFar(table, projectId)]);
  const firstOpen = state.closedThrough ? addMonths(state.closedThrough, 1) : '';
  let month = asked ?? monthAt(now());
  if (month < firstOpen) {
    if (asked) return undefined;
    month = firstOpen;
  }

  const upcoming = new Map<Month, Charge[]>();
  const invoiceMonths = monthsToInvoice(state);
  for (const drawnOn of monthsDrawnOn(state, invoiceMonths.at(-1) ?? '')) {
    const on = invoiceMonths.find((each) => each >= drawnOn) ?? drawnOn;
    const charges = await unbilledCharges(table, projectId, state, drawnOn);
    if (charges.length > 0) upcoming.set(on, [...(upcoming.get(on) ?? []), ...charges]);
  }

  // Months that close sooner have first call on the credit.
  let balance = balanceOf(granted, state, currency);
  for (const [each, charges] of upcoming)
    if (each < month)
      balance = toCents(totalsOf(sumCents(charges, currency), balance, currency).creditBalance, currency);

  const charges = inLineOrder(upcoming.get(month) ?? []);
  return {
    object: 'billing.invoice_preview',
    project_id: projectId,
    month,
    closes_at: wholeSeconds(closingTimeMs(month, settings.closeAfterSeconds)),
    open_months: [...upcoming.keys()],
    line_count: charges.length,
    ...totalFields(totalsOf(sumCents(charges, currency), balance, currency)),
    lines: charges.slice(0, LINES_SHOWN).map(lineObject),
    has_more_lines: charges.length > LINES_SHOWN,
  };
}
