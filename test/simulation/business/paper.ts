/* Which grant pays which charge, worked out on paper from the manual: day by day, where billing goes grant by grant. */
import { least } from '../../../lib/core/money/money.ts';
import { toCents } from '../../support/dollars.ts';

const dayOf = ({ created_at }) => new Date(created_at * 1000).toISOString().slice(0, 10);
export const subjectOf = ({ job_id, commitment_id }) => job_id ?? commitment_id ?? 'usage';
export const hasDates = ({ from, until }) => Boolean(from ?? until);
export const covers = ({ from = '', until = '9999' }, day) => day >= from && day < until;

/** Takes `cents` off these days, in their order. Gives what was left to take. */
export function cancel(days, cents) {
  let rest = cents;
  for (const day of days.filter((each) => each.cents > 0n)) {
    const taken = least(day.cents, rest);
    day.cents -= taken;
    rest -= taken;
  }
  return rest;
}

/** What one subject's charges come to on each day, oldest first, once its reductions have cancelled what they reduce. */
export function daysOf(charges) {
  const days = [...Map.groupBy(charges, dayOf)]
    .map(([day, own]) => ({ day, cents: own.reduce((sum, { amount }) => sum + toCents(amount), 0n) }))
    .sort((a, b) => a.day.localeCompare(b.day));
  for (const [index, each] of days.entries()) {
    if (each.cents >= 0n) continue;
    const inMonth = (other) => other.day.startsWith(each.day.slice(0, 7));
    const order = [days.slice(0, index).reverse().filter(inMonth), days.filter(inMonth), days.toReversed()];
    each.cents = -order.reduce((rest, some) => cancel(some, rest), -each.cents);
  }
  return days;
}

/** What each grant pays, by its id. `grants` are oldest first, and `takenBack` is by the kind of credit. */
export function paid(grants, days, takenBack) {
  const order = grants
    .filter(({ left }) => left > 0n)
    .map((grant) => ({ ...grant, cents: grant.left }))
    .sort((a, b) => (a.until ?? '9999').localeCompare(b.until ?? '9999') || a.kind.localeCompare(b.kind));
  const undated = order.filter((grant) => !hasDates(grant));
  cancel(
    undated.filter(({ kind }) => kind === 'prepaid'),
    takenBack.prepaid,
  );
  cancel(undated, takenBack.goodwill);
  for (const { day, cents } of days.toSorted((a, b) => a.day.localeCompare(b.day)))
    cancel(
      order.filter((grant) => covers(grant, day)),
      cents,
    );
  return new Map(order.map(({ id, left, cents }) => [id, left - cents]));
}
