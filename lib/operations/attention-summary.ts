import * as z from 'zod';
import { type Cents, type Currency, formatCents, toCents } from '../core/money/money.ts';
import type { AttentionObject } from '../jobs/attention/object.ts';

/** A list this long is a flood, and its exact length would not change what anyone does. */
const MOST_COUNTED = 1000;

export const attentionSummarySchema = z.object({
  object: z.literal('billing.attention_summary'),
  count: z.int(),
  by_kind: z.record(z.string(), z.int()),
  currency: z.string(),
  amount: z.string().describe("At stake, either way. Work that two of a job's holds cover counts once"),
  has_more: z.boolean().describe('Only the first 1,000 items were counted'),
});
export type AttentionSummary = z.output<typeof attentionSummarySchema>;

export async function summaryOf(items: AsyncIterable<AttentionObject>, currency: Currency): Promise<AttentionSummary> {
  const by_kind: Record<string, number> = {};
  const [stakes, wholeJobs] = [new Map<string, Cents>(), new Map<string, Cents>()];
  let [count, has_more] = [0, false];
  for await (const { id, kind, code, job_id, amount } of items) {
    has_more = count === MOST_COUNTED;
    if (has_more) break;
    count++;
    by_kind[kind] = (by_kind[kind] ?? 0) + 1;
    const cents = toCents(amount?.replace('-', '') ?? '0', currency);
    const key = kind === 'held' ? `${job_id}` : id;
    // A job with no customer is held whole. Its other holds each take a part of their own.
    const sums = code === 'customer' ? wholeJobs : stakes;
    sums.set(key, (sums.get(key) ?? 0n) + cents);
  }
  for (const [key, cents] of wholeJobs) if (cents > (stakes.get(key) ?? 0n)) stakes.set(key, cents);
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
