import { sumCents, toCents } from '../../core/money/money.ts';
import { addMonths, closingTimeMs, type Month, monthAt } from '../../core/months.ts';
import { wholeSeconds } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { creditAfter } from '../journal/position.ts';
import { readInvoicingState } from '../ledger/invoicing-state.ts';
import { LINES_SHOWN, totalFields } from './invoices.ts';
import { lineObject, linesOf } from './lines.ts';
import type { InvoicePreview } from './schemas.ts';
import { totalsOf } from './totals.ts';
import { upcomingCharges } from './unbilled.ts';

/** The invoice that a month would get if nothing more happened: by default, this month. Undefined for a closed one. */
export async function previewInvoice(
  { table, settings, now, book: { currency } }: Services,
  customerId: string,
  asked: Month | undefined,
): Promise<InvoicePreview | undefined> {
  const state = await readInvoicingState(table, customerId);
  const firstOpen = state.closedThrough ? addMonths(state.closedThrough, 1) : '';
  let month = asked ?? monthAt(now());
  if (month < firstOpen) {
    if (asked) return undefined;
    month = firstOpen;
  }
  const [upcoming, { goodwill, prepaid }] = await Promise.all([
    upcomingCharges(table, customerId, state),
    creditAfter(table, customerId, state),
  ]);

  // Months that close sooner have first call on the credit.
  let balance = goodwill + prepaid;
  for (const [each, charges] of upcoming)
    if (each < month)
      balance = toCents(totalsOf(sumCents(charges, currency), balance, currency).creditBalance, currency);

  const lines = await linesOf(table, state, upcoming.get(month) ?? []);
  return {
    object: 'billing.invoice_preview',
    customer_id: customerId,
    project_id: lines.every(({ project_id }) => project_id === customerId) ? customerId : null,
    month,
    closes_at: wholeSeconds(closingTimeMs(month, settings.closeAfterSeconds)),
    open_months: [...upcoming.keys()],
    line_count: lines.length,
    ...totalFields(totalsOf(sumCents(lines, currency), balance, currency)),
    lines: lines.slice(0, LINES_SHOWN).map((line) => lineObject(line, month)),
    has_more_lines: lines.length > LINES_SHOWN,
  };
}
