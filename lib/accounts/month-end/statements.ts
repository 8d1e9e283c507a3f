import { addMonths, closingTimeMs, type Month } from '../../core/months.ts';
import { wholeSeconds } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { mapToTheirEnd } from '../../platform/to-their-end.ts';
import { linesOf } from '../invoices/lines.ts';
import { upcomingCharges } from '../invoices/unbilled.ts';
import { readCalendar } from '../ledger/calendar.ts';
import { nextMonthOf } from '../ledger/invoicing-state.ts';
import { payerIds } from '../ledger/registers.ts';
import { candidatesFrom } from './accruals.ts';
import { CUSTOMERS_AT_ONCE, closedForAll, hasClosedFor, storeStatements } from './closed.ts';
import { type Summary, sumSummaries } from './figures.ts';
import { rollForward } from './roll-forward.ts';
import type { MonthStatement } from './schemas.ts';
import { endOf, readStatement } from './stored.ts';

/** A customer's month. An open one is rolled forward from the last that closed, as it stands now, and is not stored. */
async function summaryOf(services: Services, customerId: string, month: Month): Promise<Summary & { closed: boolean }> {
  const { table, settings, book } = services;
  const nothing = sumSummaries([], book.currency);
  if (await hasClosedFor(services, customerId, month))
    return { ...((await readStatement(table, customerId, month)) ?? nothing), closed: true };

  const state = await storeStatements(services, customerId);
  const first = nextMonthOf(state, settings.closeAfterSeconds);
  if (state.closedThrough && state.closedThrough >= month) return summaryOf(services, customerId, month);
  if (!first || first > month) return { ...nothing, closed: false };
  const upcoming = await upcomingCharges(table, customerId, state);
  const candidates = await candidatesFrom(table, customerId, first);
  let end = await endOf(table, customerId, addMonths(first, -1), book.currency);
  for (let each = first; each <= month; each = addMonths(each, 1)) {
    const lines = await linesOf(table, state, upcoming.get(each) ?? []);
    end = await rollForward(services, end, { customerId, month: each, invoice: undefined, lines, candidates });
  }
  return { ...end, closed: false };
}

async function summaryOfAll(services: Services, month: Month): Promise<Summary & { closed: boolean }> {
  const closed = await closedForAll(services, month);
  if (closed) return { ...closed, closed: true };
  const each = await mapToTheirEnd(payerIds(services.table), (id) => summaryOf(services, id, month), {
    concurrency: CUSTOMERS_AT_ONCE,
  });
  return { ...sumSummaries(each, services.book.currency), closed: false };
}

/** When a month that is open is due to close. */
export async function closesAt({ table, settings }: Services, month: Month): Promise<number> {
  const { heldUntil, closedThrough } = await readCalendar(table);
  return Math.max(closingTimeMs(month, settings.closeAfterSeconds), month > (closedThrough ?? '') ? heldUntil : 0);
}

/** For one customer, or for all. */
export async function monthStatement(
  services: Services,
  customerId: string | undefined,
  month: Month,
): Promise<MonthStatement> {
  const { figures, invoiceCount, heldJobs, closed } = await (customerId === undefined
    ? summaryOfAll(services, month)
    : summaryOf(services, customerId, month));
  return {
    object: 'billing.month_statement',
    month,
    customer_id: customerId ?? null,
    currency: services.book.currency,
    closed,
    closes_at: closed ? null : wholeSeconds(await closesAt(services, month)),
    invoice_count: invoiceCount,
    held_jobs: heldJobs,
    ...figures,
  };
}
