/* When a customer's uninvoiced charges are dated, as far as that decides which grants pay them. */
import { type Cents, positive, sumCents, sumOf } from '../../core/money/money.ts';
import { addMonths } from '../../core/months.ts';
import { DAY_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { ALL_DAYS, type Day, dayAt } from '../ledger/days.ts';
import { nettingOf } from '../ledger/reductions.ts';
import { chargedIn } from '../ledger/totals.ts';
import { type Balances, grantsOn } from './books.ts';
import { type Asked, netted } from './grant-dates.ts';

function dayBefore(day: Day): Day {
  return dayAt(Date.parse(day) - DAY_MS);
}

/**
 * Splits `uninvoiced` at the days on which the customer's grants begin and expire, and dates each part at its first day.
 * The parts come from the ledger's totals, so no charge is read.
 */
export async function uninvoicedByDate(
  services: Services,
  customerId: string,
  books: Balances,
  uninvoiced: Cents,
): Promise<Asked> {
  const { table, book, now } = services;
  const today = dayAt(now());
  const firstOpen = books.closedThrough ? `${addMonths(books.closedThrough, 1)}-01` : ALL_DAYS.from;
  const dates = grantsOn(books, today).flatMap(({ grant }) => [grant.startsOn ?? [], grant.expiresOn ?? []].flat());
  const starts = [...new Set([firstOpen, ...dates.filter((day) => day > firstOpen && day <= today)])].sort();
  const netting = await nettingOf(table, customerId, book.currency);
  const parts = await Promise.all(
    starts.map(async (from, index) => {
      const next = starts[index + 1];
      const to = next ? dayBefore(next) : ALL_DAYS.to;
      const charged = sumCents(await chargedIn(services, customerId, { from, to }), book.currency);
      return { day: from, cents: charged + sumOf(netting.filter(({ day }) => day >= from && day <= to)) };
    }),
  );
  // The account holds the open months' charges, and beyond those only the used credit that was taken back.
  const takenBack = positive(
    Object.values(books.openMonths).reduce(
      (rest, { posted, invoiced }) => rest - posted + invoiced,
      books.accounts.unbilled,
    ),
  );
  const late = { day: dayBefore(firstOpen), cents: uninvoiced - takenBack - sumOf(parts) };
  return { charges: netted([late, ...parts]), takenBack: { goodwill: takenBack, prepaid: 0n } };
}
