/* Makes a customer's automatic top-up, if its balance calls for one. */
import { append } from '../accounts/journal/journal.ts';
import { enrolCustomer } from '../accounts/ledger/enrolment.ts';
import { followNewNotices } from '../accounts/payments/follow-journal.ts';
import { enterAutomaticTopUp } from '../accounts/top-ups/top-ups.ts';
import { readCustomer } from '../customers/customers.ts';
import { newPool, readPool, SWEEPS } from '../jobs/budgets/pools.ts';
import { balanceOf, needsTopUp } from '../jobs/budgets/shared-budgets.ts';
import type { Services } from '../platform/services.ts';

export async function topUpIfShort(services: Services, customerId: string): Promise<void> {
  const { table, now } = services;
  if (!(await readCustomer(table, customerId)).autoTopUp) return;
  const poolNow = async () => (await readPool(table, { kind: 'customer', id: customerId }))?.data ?? newPool();
  await enrolCustomer(services, customerId);
  // The balance is read after the journal's head. So if a payment or another top-up comes first, it is read again.
  await append(services, customerId, async (draft) => {
    const [customer, before] = await Promise.all([readCustomer(table, customerId), poolNow()]);
    const balance = await balanceOf(services, customer, before);
    // A charge or a refund that goes from the pool to the ledger meanwhile is counted wrongly by one of the two readings.
    const isShort = [before, await poolNow()].every(
      ({ totals, sweeps }) => sweeps < SWEEPS && needsTopUp(balance, totals, now()),
    );
    if (isShort) await enterAutomaticTopUp(table, draft, customer);
  });
  await followNewNotices(services, customerId);
}
