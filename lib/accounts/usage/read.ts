/* A customer's usage outside jobs as of now: its record, and the few batches that are not in it yet. */
import type { Cents } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { type MonthTotal, spentIn, type Uncharged, unchargedOf, withAdditions } from '../../core/usage/totals.ts';
import type { Services } from '../../platform/services.ts';
import type { Table } from '../../platform/table/table.ts';
import { mapToTheirEnd } from '../../platform/to-their-end.ts';
import { postForInvoicing } from '../ledger/post.ts';
import { batchesFrom } from './batches.ts';
import { readUsageRecord, type UsageRecord } from './record.ts';

export type UnchargedUsage = Uncharged & { customerId: string };

const MOST_TRIES = 5;
const CUSTOMERS_AT_ONCE = { concurrency: 100 };

export async function totalsNow(table: Table, customerId: string, record: UsageRecord): Promise<MonthTotal[]> {
  return withAdditions(record.totals, await batchesFrom(table, customerId, record.unfoldedFrom));
}

/** What these customers' usage in this month comes to, charged or not. With `projectId`, only that project's. */
export async function usageSpentIn(
  { table, book }: Services,
  customerIds: readonly string[],
  month: Month,
  projectId?: string,
): Promise<Cents> {
  async function spentBy(customerId: string): Promise<Cents> {
    const record = (await readUsageRecord(table, customerId))?.data;
    const totals = record ? await totalsNow(table, customerId, record) : [];
    return spentIn(
      totals.filter((total) => (projectId ?? total.projectId) === total.projectId),
      month,
      book.currency,
    );
  }
  return (await Promise.all(customerIds.map(spentBy))).reduce((sum, cents) => sum + cents, 0n);
}

/** Idempotent. */
export async function postOutbox(services: Services, { outbox }: UsageRecord): Promise<void> {
  await mapToTheirEnd(outbox, (charge) => postForInvoicing(services, charge, outbox), { concurrency: 8 });
}

/**
 * Reads these customers' uncharged usage, oldest first, and gives it to `readLedger`, which reads their charges. A day
 * may be charged meanwhile. Both are then read again, so that no cent is in both or in neither.
 */
export async function withUnchargedUsage<Charged>(
  services: Services,
  customerIds: readonly string[],
  readLedger: (usage: UnchargedUsage[]) => Promise<Charged>,
): Promise<Charged> {
  const { table, book } = services;
  async function read(customerId: string) {
    const record = (await readUsageRecord(table, customerId))?.data;
    if (!record) return [];
    await postOutbox(services, record);
    const uncharged = unchargedOf(await totalsNow(table, customerId, record), book.currency);
    return uncharged.length > 0 ? [{ customerId, charged: String(record.chargeCounts), uncharged }] : [];
  }
  for (let tries = 1; ; tries++) {
    const usage = (await mapToTheirEnd(customerIds, read, CUSTOMERS_AT_ONCE)).flat();
    const ledger = await readLedger(
      usage.flatMap(({ customerId, uncharged }) => uncharged.map((each) => ({ ...each, customerId }))),
    );
    const records = await Promise.all(usage.map(({ customerId }) => readUsageRecord(table, customerId)));
    if (
      tries === MOST_TRIES ||
      usage.every(({ charged }, index) => charged === String(records[index]?.data.chargeCounts))
    )
      return ledger;
  }
}
