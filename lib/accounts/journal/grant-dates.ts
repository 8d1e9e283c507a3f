/* Which grants may pay which charges, and the grants that a repeating credit makes. */
import { type Cents, least, positive, sumOf, toCents } from '../../core/money/money.ts';
import { addMonths } from '../../core/months.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { SECOND_MS } from '../../core/time.ts';
import { type Day, dayAt } from '../ledger/days.ts';
import type { Grant, LiveGrant, Repeat } from './books.ts';
import type { Draw } from './standing.ts';

/** An amount to be paid, and the day on which it is dated. */
export interface Dated {
  day: Day;
  cents: Cents;
}

/** What an invoice asks for: its charges, oldest first, and the used credit of each kind that was taken back. */
export interface Asked {
  charges: Dated[];
  takenBack: Record<Grant['kind'], Cents>;
}

export function hasDates({ startsOn, expiresOn }: Grant): boolean {
  return startsOn !== undefined || expiresOn !== undefined;
}

export function isInForce({ startsOn, expiresOn }: Grant, day: Day): boolean {
  return day >= (startsOn ?? day) && !hasExpired({ expiresOn }, day);
}

export function hasExpired({ expiresOn }: Pick<Grant, 'expiresOn'>, day: Day): boolean {
  return expiresOn !== undefined && day >= expiresOn;
}

/**
 * Pays what is asked from these grants, and draws no more than `most`. Each grant in turn pays the oldest charges that are
 * dated in its time, which leaves the later charges for the grants that last longer.
 *
 * Only a grant without dates pays for credit that was taken back. Goodwill never pays for prepaid credit, or a gift could
 * be paid out as money.
 */
export function drawsOn(grants: readonly Pick<LiveGrant, 'grant' | 'left'>[], asked: Asked, most: Cents): Draw[] {
  const charges = asked.charges.map((each) => ({ ...each }));
  const [goodwill, prepaid] = [{ cents: asked.takenBack.goodwill }, { cents: asked.takenBack.prepaid }];
  let rest = most;
  return grants.flatMap(({ grant, left }) => {
    const takenBack = hasDates(grant) ? [] : grant.kind === 'goodwill' ? [goodwill] : [prepaid, goodwill];
    const payable = [...takenBack, ...charges.filter(({ day }) => isInForce(grant, day))];
    const cents = takeFrom(payable, least(left, rest));
    rest -= cents;
    return cents > 0n ? { grant, cents } : [];
  });
}

/** Lowers these amounts, in their order, by up to `wanted` in all. Gives what it took. */
export function takeFrom(amounts: readonly { cents: Cents }[], wanted: Cents): Cents {
  let taken = 0n;
  for (const amount of amounts) {
    const cents = positive(least(amount.cents, wanted - taken));
    amount.cents -= cents;
    taken += cents;
  }
  return taken;
}

export function datedOf({ created_at, amount, currency }: Pick<Charge, 'created_at' | 'amount' | 'currency'>): Dated {
  return { day: dayAt(created_at * SECOND_MS), cents: toCents(amount, currency) };
}

/** One amount for each day that has any, oldest first. */
export function byDay(amounts: readonly Dated[]): Dated[] {
  return [...Map.groupBy(amounts, ({ day }) => day)]
    .map(([day, own]) => ({ day, cents: sumOf(own) }))
    .filter(({ cents }) => cents !== 0n)
    .sort((a, b) => (a.day < b.day ? -1 : 1));
}

export function negated(amounts: readonly Dated[]): Dated[] {
  return amounts.map(({ day, cents }) => ({ day, cents: -cents }));
}

/**
 * One job's charges by day, after each reduction has cancelled what it reduces. So a grant pays for what the job's work
 * came to in the grant's time, whenever that was corrected. A reduction cancels the latest charges before it in its own
 * month, then that month's later charges, and then those of other months from the latest.
 */
export function netted(charges: readonly Dated[]): Dated[] {
  const days = byDay(charges);
  for (const reduction of days.filter(({ cents }) => cents < 0n)) {
    const ofMonth = days.filter(({ day }) => day.slice(0, 7) === reduction.day.slice(0, 7));
    const earlier = ofMonth.filter(({ day }) => day < reduction.day).reverse();
    reduction.cents += takeFrom([...earlier, ...ofMonth, ...days.toReversed()], -reduction.cents);
  }
  return days.filter(({ cents }) => cents !== 0n);
}

/** The grant that a repeating credit makes next. It lasts to the end of its month, or until the credit stops. */
function nextGrantOf({ id, kind, nextOn, stopsOn }: Repeat, rank: number): Grant & { expiresOn: Day } {
  const month = nextOn.slice(0, 7);
  const monthsEnd = `${addMonths(month, 1)}-01`;
  const expiresOn = stopsOn !== undefined && stopsOn < monthsEnd ? stopsOn : monthsEnd;
  // No payment is recorded for each month's grant, so it cannot be paid out.
  return { id: `${id}!${month}`, kind, rank, isUnpaid: true, startsOn: nextOn, expiresOn };
}

/** The grants that a repeating credit has yet to make, up to the one that is in force on `day`. */
export function grantsDue(repeat: Repeat, day: Day, rank: number): (Grant & { expiresOn: Day })[] {
  if (repeat.nextOn > day || repeat.nextOn === repeat.stopsOn) return [];
  const grant = nextGrantOf(repeat, rank);
  return [grant, ...grantsDue({ ...repeat, nextOn: grant.expiresOn }, day, rank)];
}
