import * as z from 'zod';
import { type Cents, type Currency, formatCents, toCents } from '../core/money/money.ts';
import type { AttentionObject } from './attention.ts';

/** A list this long is a flood, and its exact length would not change what anyone does. */
const MOST_COUNTED = 1000;

export const attentionSummarySchema = z.object({
  object: z.literal('billing.attention_summary'),
  count: z.int(),
  by_kind: z.record(z.string(), z.int()),
  currency: z.string(),
  amount: z
    .string()
    .describe("At stake, either way. Of a job's holds, which may cover the same work, only the largest"),
  has_more: z.boolean().describe('Only the first 1,000 items were counted'),
});
export type AttentionSummary = z.output<typeof attentionSummarySchema>;

export async function summaryOf(items: AsyncIterable<AttentionObject>, currency: Currency): Promise<AttentionSummary> {
  const by_kind: Record<string, number> = {};
  const stakes = new Map<string, Cents>();
  let [count, has_more] = [0, false];
  for await (const { id, kind, job_id, amount } of items) {
    has_more = count === MOST_COUNTED;
    if (has_more) break;
    count++;
    by_kind[kind] = (by_kind[kind] ?? 0) + 1;
    const stake = kind === 'held' ? `${job_id}` : id;
    const cents = toCents(amount?.replace('-', '') ?? '0', currency);
    if (cents > (stakes.get(stake) ?? 0n)) stakes.set(stake, cents);
  }
  const total = [...stakes.values()].reduce((sum, cents) => sum + cents, 0n);
  return {
    object: 'billing.attention_summary',
    count,
    by_kind,
    currency,
    amount: formatCents(total, currency),
    has_more,
  };
}
