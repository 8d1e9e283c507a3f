/*
 * A cut-off is the end of a dated grant's or a commitment's last day. The customer's running jobs are charged as of that
 * moment, so that the grant or the commitment covers the work that was done in its time.
 */
import type { Services } from '../../platform/services.ts';
import { type Day, dayAt } from '../ledger/days.ts';
import type { Balances } from './books.ts';
import { grantsDue } from './grant-dates.ts';
import { readBalances } from './position.ts';

/** The days at whose start a cut-off falls: those of the months that are open, and the coming ones. Oldest first. */
export function cutOffDays({ repeats, cutOffs }: Pick<Balances, 'repeats' | 'cutOffs'>, today: Day): Day[] {
  const unbooked = repeats.flatMap((repeat) => grantsDue(repeat, today, 0)).map(({ expiresOn }) => expiresOn);
  return [...new Set([...cutOffs, ...unbooked])].sort();
}

/** The same in milliseconds, from one read. */
export async function cutOffsOf(services: Services, customerId: string): Promise<number[]> {
  return cutOffDays(await readBalances(services, customerId), dayAt(services.now())).map((day) => Date.parse(day));
}
