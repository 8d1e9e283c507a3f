import { isDeepStrictEqual } from 'node:util';
import type { Month } from '../../core/months.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { SECOND_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { dayAt, daysOf, secondsOf } from './days.ts';
import { ledgerCharges } from './ledger.ts';
import { invalidateTotals } from './stale-totals.ts';
import { countsOf, merged, type Tally, tallyOf } from './tallies.ts';
import { chargedByDay, chargedIn } from './totals.ts';

/**
 * The audit of a month's totals and its days': compares each with the ledger, and has any that differs summed again.
 * Returns those that were wrong. One that only lacks charges is not reported, since they may be being posted.
 */
export async function checkTotals(services: Services, customerId: string, month: Month): Promise<string[]> {
  const { table, book } = services;
  const days = daysOf(month);
  const totals = new Map([[month, await chargedIn(services, customerId, days)]]);
  for await (const [day, tallies] of chargedByDay(services, customerId, days, 31)) totals.set(day, tallies);
  const charges = await Array.fromAsync(ledgerCharges(table, customerId, ...secondsOf(days)));
  const ledger = Map.groupBy(charges, ({ created_at }) => dayAt(created_at * SECOND_MS)).set(month, charges);

  const wrong: string[] = [];
  for (const period of new Set([...totals.keys(), ...ledger.keys()])) {
    const tallies: Tally[] = totals.get(period) ?? [];
    const posted: Charge[] = ledger.get(period) ?? [];
    if (isDeepStrictEqual(tallies, merged(posted.map(tallyOf), book.currency))) continue;
    await invalidateTotals(table, customerId, daysOf(period).from);
    if (countsOf(tallies).count >= posted.length) wrong.push(period);
  }
  return wrong;
}
