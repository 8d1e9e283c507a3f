/* What a customer's balance is made of. Every figure is a running total, so a read does not grow with history. */

import { type Cents, least, positive, sumCents, sumOf } from '../../core/money/money.ts';
import { DAY_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { balancesBeforeJournal } from '../../upgrade/journal/balances.ts';
import { type Day, dayAt } from '../ledger/days.ts';
import { readInvoicingState } from '../ledger/invoicing-state.ts';
import { unexaminedReductions } from '../ledger/reductions.ts';
import { chargedIn } from '../ledger/totals.ts';
import { beyondLedger, readUsage } from '../usage/read.ts';
import type { TopUpBooks } from './auto-top-ups.ts';
import { type Balances, balancesOf, EMPTY_BOOKS, type Grant, grantsOn } from './books.ts';
import { byDay, drawsOn, grantsDue, hasExpired, isInForce, netted } from './grant-dates.ts';
import { lastBalances } from './store.ts';
import { uninvoicedByDate } from './uninvoiced-dates.ts';

export interface Position
  extends Pick<Balances, 'due' | 'dueOnCommitments' | 'inflowCount' | 'cutOffsDone' | 'repeats'> {
  topUps: TopUpBooks;
  goodwill: Cents;
  prepaid: Cents;
  /** The charges that no invoice lists yet, and the used credit that has been taken back since the last invoice. */
  uninvoiced: Cents;
  /** Usage outside jobs that is not among the charges yet. */
  uncharged: Cents;
  /** The most that expired grants can have paid of the customer's charges. */
  paidByExpired: Cents;
  /** The grants that `goodwill` and `prepaid` are made of. `unspent` is what `uninvoiced` and `uncharged` will leave of each. */
  grants: { grant: Grant; left: Cents; unspent: Cents }[];
}

/** The customer's balances, from one item. Unlike `readHead`, this needs no right to write the journal. */
export async function readBalances(services: Services, customerId: string): Promise<Balances> {
  const balances = await lastBalances(services.table, customerId);
  if (balances) return balances;
  if (!(await readInvoicingState(services.table, customerId)).beforeJournal) return balancesOf(EMPTY_BOOKS);
  return (await balancesBeforeJournal(services, customerId)) ?? readBalances(services, customerId);
}

/**
 * The dates of charges take further reads. They bear on a balance only when a grant has expired or is about to, since a
 * charge lowers it by the same amount whichever grant in force pays. `byDate` reads them all the same.
 */
export async function readPosition(services: Services, customerId: string, { byDate = false } = {}): Promise<Position> {
  const { table, book, now } = services;
  const [books, charged, recorded] = await Promise.all([
    readBalances(services, customerId),
    chargedIn(services, customerId),
    readUsage(services, customerId),
  ]);
  const { accounts, due, dueOnCommitments, chargesPosted, cutOffsDone, repeats } = books;
  // A reduction frees no money if its charges were never paid for, or were paid by a grant that has expired. Until its
  // credit note shows which invoice it concerns, it is left out of the balance as far as the customer has such charges.
  const mayFreeNothing = accounts.written_off + accounts.receivable - due + books.drawnWithDates;
  const inDoubt =
    mayFreeNothing > 0n ? least(mayFreeNothing, await unexaminedReductions(table, customerId, book.currency)) : 0n;
  const uninvoiced = accounts.unbilled + sumCents(charged, book.currency) - chargesPosted + inDoubt;

  const today = dayAt(now());
  const live = grantsOn(books, today);
  const asked =
    byDate || live.some(({ grant }) => hasExpired(grant, dayAt(now() + DAY_MS)))
      ? await uninvoicedByDate(services, customerId, books, uninvoiced, inDoubt)
      : { charges: [{ day: today, cents: uninvoiced }], takenBack: { goodwill: 0n, prepaid: 0n } };
  const usage = beyondLedger(services, recorded, charged);
  const uncharged = sumOf(usage);
  const charges = usage.length > 0 ? netted(byDay([...asked.charges, ...usage])) : asked.charges;
  const draws = drawsOn(live, { ...asked, charges }, positive(uninvoiced + uncharged));
  const grants = live.map(({ grant, left }) => ({
    grant,
    left,
    unspent: left - sumOf(draws.filter((draw) => draw.grant === grant)),
  }));
  // A repeating credit's grant counts from the start of its month, though reconciliation has yet to book it.
  const unbooked = live.filter((each) => !books.grants.includes(each));
  const creditOf = (kind: Grant['kind']): Cents =>
    unbooked.reduce((sum, { grant, left }) => sum + (grant.kind === kind ? left : 0n), -accounts[`${kind}_credit`]);
  const paidByExpired = books.drawnWithDates + sumOf(draws.filter(({ grant }) => hasExpired(grant, today)));
  return {
    ...{ goodwill: creditOf('goodwill'), prepaid: creditOf('prepaid'), uninvoiced, uncharged, paidByExpired, grants },
    ...{ due, dueOnCommitments, cutOffsDone, repeats, topUps: books, inflowCount: books.inflowCount + unbooked.length },
  };
}

export interface CreditOnDay {
  /** What is left of the grants that have expired or have not begun. A balance does not count it. */
  notInForce: Cents;
  /** The part of that which may still pay for accrued work, because running jobs have yet to be charged for its cut-off. */
  lapsed: Cents;
  /** What repeating credits will grant for that day's month, where they have not begun it yet. */
  coming: Cents;
}

/** How the customer's credit stands on a day from today on, if nothing more is charged. */
export function creditOn({ grants, repeats, dueOnCommitments, cutOffsDone }: Position, day: Day): CreditOnDay {
  const isComing = (grant: Grant): boolean =>
    isInForce(grant, day) && !grants.some((each) => each.grant.id === grant.id);
  const coming = sumOf(repeats.filter((repeat) => grantsDue(repeat, day, 0).some(isComing)));
  const found = { notInForce: 0n, lapsed: 0n, coming };
  for (const { grant, unspent } of grants.filter((each) => !isInForce(each.grant, day))) {
    found.notInForce += unspent;
    // What is due for a commitment that has not begun comes off that commitment's own credit.
    if (!hasExpired(grant, day)) found.notInForce -= least(unspent, dueOnCommitments[grant.id] ?? 0n);
    else if (!cutOffsDone.includes(grant.expiresOn ?? '')) found.lapsed += unspent;
  }
  return found;
}
