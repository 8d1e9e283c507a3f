import { sumCents } from '../../core/money/money.ts';
import type { Services } from '../../platform/services.ts';
import { openMonthFrom } from '../journal/books.ts';
import type { Draft } from '../journal/draft.ts';
import { postCharges } from '../journal/rules/invoices.ts';
import { ALL_DAYS, daysOf } from '../ledger/days.ts';
import { readInvoicingState } from '../ledger/invoicing-state.ts';
import { chargedIn } from '../ledger/totals.ts';
import { invoiceMonthsOf } from './unbilled.ts';

/**
 * Brings the journal up to date with the ledger. Jobs write their charges to the ledger side by side, and only each open
 * month's sum comes here, so that no job waits for the journal. The first open month also gets what came too late for its own.
 */
export async function postOpenCharges(services: Services, draft: Draft): Promise<void> {
  const { customerId, books, currency } = draft;
  const bound = invoiceMonthsOf(await readInvoicingState(services.table, customerId), books).map(([, month]) => month);
  const months = [...bound, ...Object.keys(books.openMonths).map((month) => openMonthFrom(books, month))];
  let before = Object.values(books.openMonths).reduce((rest, { posted }) => rest - posted, books.chargesPosted);
  for (const month of [...new Set(months)].sort()) {
    const through = sumCents(await chargedIn(services, customerId, { ...ALL_DAYS, to: daysOf(month).to }), currency);
    postCharges(draft, month, through - before);
    before = through;
  }
}
