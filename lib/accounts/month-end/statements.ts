import { addMonths, closingTimeMs, type Month } from '../../core/months.ts';
import { wholeSeconds } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { mapToTheirEnd } from '../../platform/to-their-end.ts';
import { linesOf } from '../invoices/lines.ts';
import { upcomingCharges } from '../invoices/unbilled.ts';
import { readHead } from '../journal/journal.ts';
import { readCalendar } from '../ledger/calendar.ts';
import { payerIds } from '../ledger/registers.ts';
import { candidatesFrom } from './accruals.ts';
import { firstOpenMonth } from './close-months.ts';
import { CUSTOMERS_AT_ONCE, closedForAll, hasClosedFor, storeStatements } from './closed.ts';
import { type Summary, sumSummaries } from './figures.ts';
import { rollForward } from './roll-forward.ts';
import type { MonthStatement } from './schemas.ts';
import { endOf, readStatement } from './stored.ts';
import { readUnstated } from './unstated.ts';

/** A customer's month. An open one is rolled forward from the last that closed, as it stands now, and is not stored. */
async function summaryOf(services: Services, customerId: string, month: Month): Promise<Summary & { closed: boolean }> {
  const { table, book } = services;
  const nothing = sumSummaries([], book.currency);
  if (await hasClosedFor(services, customerId, month))
    return { ...((await readStatement(table, customerId, month)) ?? nothing), closed: true };

  const state = await storeStatements(services, customerId);
  const head = await readHead(services, customerId);
  const { closedThrough } = head.books;
  if (closedThrough !== state.statedThrough || month <= (closedThrough ?? ''))
    return summaryOf(services, customerId, month);
  const first = firstOpenMonth(services, state, head.books);
  if (!first || first > month) return { ...nothing, closed: false };
  const upcoming = await upcomingCharges(table, customerId, state, head);
  const unstated = await readUnstated(services, customerId, head, closedThrough);
  const candidates = await candidatesFrom(table, customerId, first);
  let end = await endOf(table, customerId, addMonths(first, -1), book.currency);
  for (let each = first; each <= month; each = addMonths(each, 1)) {
    const own = await unstated.of(each);
    const lines = [...own.lines, ...(await linesOf(table, customerId, head, upcoming.get(each) ?? []))];
    end = await rollForward(services, end, { customerId, month: each, ...own, lines, candidates });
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
