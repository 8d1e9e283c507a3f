/* When a customer's uninvoiced charges are dated, as far as that decides which grants pay them. */
import { type Cents, positive, sumCents, sumOf } from '../../core/money/money.ts';
import { addMonths } from '../../core/months.ts';
import { DAY_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { ALL_DAYS, dayAt } from '../ledger/days.ts';
import { chargedByDay } from '../ledger/totals.ts';
import type { Balances } from './books.ts';
import { type Asked, byDay, negated, netted, takeFrom } from './grant-dates.ts';

/** A month or two are open, so one query reads their days. */
const DAYS_AT_ONCE = 100;

/**
 * Splits `uninvoiced` by day. The days come from the ledger's totals, so no charge is read. Call `chargedIn`
 * before it. `inDoubt` is the part of the ledger's reductions that `uninvoiced` leaves out.
 */
export async function uninvoicedByDate(
  services: Services,
  customerId: string,
  books: Balances,
  uninvoiced: Cents,
  inDoubt: Cents,
): Promise<Asked> {
  const { currency } = services.book;
  const from = books.closedThrough ? `${addMonths(books.closedThrough, 1)}-01` : ALL_DAYS.from;
  const days = await Array.fromAsync(chargedByDay(services, customerId, { ...ALL_DAYS, from }, DAYS_AT_ONCE));
  const totals = days.map(([day, tallies]) => ({ day, cents: sumCents(tallies, currency) }));
  // The reductions that are in doubt are taken out of the days again, the latest first.
  const reductions = negated(byDay([...totals, ...books.netting]));
  const undone = takeFrom(reductions.toReversed(), inDoubt);
  const parts = [...negated(reductions), { day: dayAt(services.now()), cents: inDoubt - undone }];
  // The account holds the open months' charges, and beyond those only the used credit that was taken back.
  const takenBack = positive(
    Object.values(books.openMonths).reduce(
      (rest, { posted, invoiced }) => rest - posted + invoiced,
      books.accounts.unbilled,
    ),
  );
  // Until reconciliation has seen a late charge, its day is not known.
  const late = { day: dayAt(Date.parse(from) - DAY_MS), cents: uninvoiced - takenBack - sumOf(parts) };
  return { charges: netted([late, ...parts]), takenBack: { goodwill: takenBack, prepaid: 0n } };
}
