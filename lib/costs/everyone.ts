/* Which customers a read of everyone's costs has to open. */
import pMap from 'p-map';
import { creditBalance } from '../credits/position.ts';
import { amendCalendar, readCalendar } from '../ledger/calendar.ts';
import type { Days } from '../ledger/days.ts';
import { chargedIds, creditedIds, payerIds, registerCredited } from '../ledger/registers.ts';
import { includeFormat1 } from '../ledger/totals.ts';
import type { Services } from '../platform/services.ts';

const CUSTOMERS_AT_ONCE = 25;

/** Once, after an upgrade from format 1, which kept no such registers. What it has done stays done if it runs out of time. */
async function completeRegisters(services: Services): Promise<void> {
  const { table } = services;
  if ((await readCalendar(table)).hasRegisters) return;
  async function register(customerId: string): Promise<void> {
    await includeFormat1(services, customerId);
    const { goodwill, prepaid } = await creditBalance(table, customerId);
    if (goodwill + prepaid !== 0n) await registerCredited(table, customerId);
  }
  await pMap(payerIds(table), register, { concurrency: CUSTOMERS_AT_ONCE });
  await amendCalendar(table, () => ({ hasRegisters: true }));
}

export async function customersCharged(services: Services, days: Days): Promise<string[]> {
  await completeRegisters(services);
  return chargedIds(services.table, days);
}

export async function customersWithCredit(services: Services): Promise<string[]> {
  await completeRegisters(services);
  return creditedIds(services.table);
}
