import { formatCents } from '../core/money/money.ts';
import type { JobPrices } from '../core/pricing/job-prices.ts';
import { priceOf } from '../core/pricing/lines.ts';
import type { UsageRange } from './projection.ts';

export const UNKNOWN_RANGE = { total: null, low: null, high: null };

export function pricedRange(range: UsageRange, prices: JobPrices): { total: string; low: string; high: string } {
  const price = (end: keyof UsageRange): string => formatCents(priceOf(range[end], prices), prices.currency);
  return { total: price('expected'), low: price('low'), high: price('high') };
}
