/* The moments at which a job is charged though it has not ended. Each is a midnight in UTC, in milliseconds. */
import { addMonths, monthAt } from '../months.ts';
import { DAY_MS } from '../time.ts';

/** A job is charged at the end of each month or day that ends after `from`. Plain JSON. */
export interface Periods {
  every: 'monthly' | 'daily';
  from: number;
}

export interface PeriodEnds {
  periods?: Periods | undefined;
  /** Further ends, in ascending order: those of the customer's grants and commitments. */
  cutOffs: readonly number[];
}

export function midnightBefore(ms: number): number {
  return Math.floor(ms / DAY_MS) * DAY_MS;
}

/** The first end that is later than `after`. Infinity where there is none. */
export function nextPeriodEnd({ periods, cutOffs }: PeriodEnds, after: number): number {
  const cutOff = cutOffs.find((at) => at > after) ?? Infinity;
  if (!periods) return cutOff;
  const from = Math.max(after, periods.from);
  const end = periods.every === 'daily' ? midnightBefore(from) + DAY_MS : Date.parse(addMonths(monthAt(from), 1));
  return Math.min(end, cutOff);
}

/** The last end that is no later than `by`. 0 where there is none. */
export function lastPeriodEnd({ periods, cutOffs }: PeriodEnds, by: number): number {
  const end = periods?.every === 'daily' ? midnightBefore(by) : Date.parse(monthAt(by));
  return Math.max(periods && end > periods.from ? end : 0, cutOffs.findLast((at) => at <= by) ?? 0);
}

/**
 * Whether a run from `first` to `last` would go across the end that was last charged, or across a later one. Earlier ends
 * part nothing, so a job that is charged daily does not gain a run each day.
 */
export function spansPeriodEnd(ends: PeriodEnds, chargedTo: number, first: number, last: number): boolean {
  if (last < chargedTo || midnightBefore(last) <= first) return false;
  return first < chargedTo || nextPeriodEnd(ends, first) <= last;
}
