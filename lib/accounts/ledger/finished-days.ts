import type { Services } from '../../platform/services.ts';
import { dueSortKeys } from '../../platform/table/indexes.ts';
import { invoicingPartition } from './invoicing-state.ts';
import { chargedByDay, chargedIn } from './totals.ts';

/**
 * Brings a customer's totals up to date. A race or a crash can leave a day to be summed under a month that has been
 * summed already. No reader then comes to that day, so it is found through the index that makes it due.
 */
export async function sumFinishedDays(services: Services, customerId: string): Promise<void> {
  await chargedIn(services, customerId);
  const own = { id: customerId, pk: invoicingPartition(customerId) };
  for (const sk of await dueSortKeys(services.table, own, services.now())) {
    const day = /^total#.*#(\d{4}-\d\d-\d\d)$/.exec(sk)?.[1];
    if (day) await Array.fromAsync(chargedByDay(services, customerId, { from: day, to: day }, 1));
  }
}
