/* A customer's usage outside jobs as of now: its record, and the few batches that are not in it yet. */
import { type Cents, sumOf, toCents } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { dayAt, SECOND_MS } from '../../core/time.ts';
import { type MonthTotal, spentIn, type Uncharged, unchargedOf, withAdditions } from '../../core/usage/totals.ts';
import type { Services } from '../../platform/services.ts';
import type { Table } from '../../platform/table/table.ts';
import type { Tally } from '../ledger/tallies.ts';
import { batchesFrom } from './batches.ts';
import { readUsageRecord, type UsageRecord } from './record.ts';

export interface Usage {
  /** Oldest first. */
  uncharged: Uncharged[];
  record: Pick<UsageRecord, 'charged' | 'outbox'>;
}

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

export async function readUsage({ table, book }: Services, customerId: string): Promise<Usage> {
  const record = (await readUsageRecord(table, customerId))?.data;
  if (!record) return { uncharged: [], record: { charged: [], outbox: [] } };
  return { uncharged: unchargedOf(await totalsNow(table, customerId, record), book.currency), record };
}

/**
 * What a customer's usage comes to beyond `ledger`, which is the sum of all its charges. A charge may be on its way to the
 * ledger, or be made between the two reads. It still counts once, since this takes the record's total less the ledger's.
 */
export function beyondLedger(
  { book, now }: Services,
  { uncharged, record }: Usage,
  ledger: readonly Tally[],
): Pick<Uncharged, 'projectId' | 'day' | 'cents'>[] {
  const amounts = [
    ...record.charged.map(({ projectId, amount }) => ({ projectId, cents: toCents(amount, book.currency) })),
    ...ledger.flatMap(({ isUsage, project_id, amount }) =>
      isUsage && project_id ? { projectId: project_id, cents: -toCents(amount, book.currency) } : [],
    ),
  ];
  const [underWay] = record.outbox;
  const day = underWay ? dayAt(underWay.created_at * SECOND_MS) : (uncharged[0]?.day ?? dayAt(now()));
  const differences = [...Map.groupBy(amounts, ({ projectId }) => projectId)].map(([projectId, own]) => ({
    projectId,
    day,
    cents: sumOf(own),
  }));
  return [...differences.filter(({ cents }) => cents !== 0n), ...uncharged];
}
