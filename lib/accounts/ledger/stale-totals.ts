/* Marking the totals of a charge's day, month and year as stale, and their copies too. `totals.ts` sums them again. */
import { SECOND_MS } from '../../core/time.ts';
import { amendDocument, dataOf } from '../../platform/table/documents.ts';
import { dueIndex } from '../../platform/table/indexes.ts';
import type { Key, Table } from '../../platform/table/table.ts';
import { allToTheirEnd } from '../../platform/to-their-end.ts';
import { type Day, daysOf, secondsOf } from './days.ts';
import { invoicingPartition } from './invoicing-state.ts';
import { chargedKey, periodKey, registerCharged } from './registers.ts';
import type { Tally } from './tallies.ts';

/** Null is a copy that has never been made, and counts as stale. */
export type Total = null | 'stale' | 'counting' | Tally[];

/** The lengths of `2026`, `2026-01-05` and `2026-01`. */
export const [YEAR, DAY] = [4, 10];
const MONTH = 7;

export function totalKey(customerId: string, period: string): Key {
  return { pk: invoicingPartition(customerId), sk: `total#${periodKey(period)}` };
}

/** Reconciliation sums a day once it is over, which leaves readers with today's charges at most. */
export function dueIndexOf(customerId: string, period: string): Record<string, string> {
  return period.length === DAY ? dueIndex(customerId, secondsOf(daysOf(period))[1] * SECOND_MS) : {};
}

function stale(total?: Total): Total | undefined {
  return total === 'stale' || total === null ? undefined : 'stale';
}

/**
 * Call it after posting a charge. The day goes first, so that a reader who sums the month again finds the day stale.
 * The copies go last for the same reason.
 */
export async function invalidateTotals(table: Table, customerId: string, day: Day): Promise<void> {
  const periods = [day, day.slice(0, MONTH), day.slice(0, YEAR)];
  for (const period of periods) {
    const key = totalKey(customerId, period);
    const item = await table.get(key);
    if (!item) await registerCharged(table, customerId, period);
    else if (dataOf<Total>(item) === 'stale') continue;
    await amendDocument(table, key, stale, () => dueIndexOf(customerId, period));
  }
  await allToTheirEnd(periods.map((period) => amendDocument(table, chargedKey(customerId, period), stale)));
}
