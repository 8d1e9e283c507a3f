/* Marking the totals of a charge's day, month and year as stale. `totals.ts` sums them again. */
import { SECOND_MS } from '../../core/time.ts';
import { amendDocument, dataOf } from '../../platform/table/documents.ts';
import { dueIndex } from '../../platform/table/indexes.ts';
import type { Key, Table } from '../../platform/table/table.ts';
import { type Day, daysOf, secondsOf } from './days.ts';
import { invoicingPartition } from './invoicing-state.ts';
import { periodKey, registerCharged } from './registers.ts';
import type { Tally } from './tallies.ts';

export type Total = 'stale' | 'counting' | Tally[];

/** The lengths of `2026`, `2026-01` and `2026-01-05`. */
export const [YEAR, MONTH, DAY] = [4, 7, 10];

export function totalKey(customerId: string, period: string): Key {
  return { pk: invoicingPartition(customerId), sk: `total#${periodKey(period)}` };
}

/** Reconciliation sums a day once it is over, which leaves readers with today's charges at most. */
export function dueIndexOf(customerId: string, period: string): Record<string, string> {
  return period.length === DAY ? dueIndex(customerId, secondsOf(daysOf(period))[1] * SECOND_MS) : {};
}

/** Call it after posting a charge. The day goes first, so that a reader who sums the month again finds the day stale. */
export async function invalidateTotals(table: Table, customerId: string, day: Day): Promise<void> {
  for (const period of [day, day.slice(0, MONTH), day.slice(0, YEAR)]) {
    const key = totalKey(customerId, period);
    const item = await table.get(key);
    if (!item) await registerCharged(table, customerId, period);
    else if (dataOf<Total>(item) === 'stale') continue;
    const stale = (total?: Total): Total | undefined => (total === 'stale' ? undefined : 'stale');
    await amendDocument(table, key, stale, () => dueIndexOf(customerId, period));
  }
}
