import { type MeterKey, meterKey } from '../core/metering/meters.ts';
import { type JobPrices, pricesFor } from '../core/pricing/job-prices.ts';
import { emptyLinesOf } from '../core/pricing/lines.ts';
import type { PriceBook } from '../core/pricing/price-book.ts';
import type { Prices } from './schemas.ts';

/** Whose prices, and when. Without a project, the list's. */
export interface Buyer {
  book: PriceBook;
  projectId: string | undefined;
  now: number;
}

/** The prices that a job would get if it were created now. */
export function pricesNow({ book, projectId = '', now }: Buyer, model: string, meters: Iterable<MeterKey>): JobPrices {
  return pricesFor(book, { project_id: projectId, model, time: now }, meters, null);
}

export function priceListOf(buyer: Buyer): Prices {
  const contract = buyer.book.projects.get(buyer.projectId ?? '');
  const modelsOf = (section: 'training' | 'graders'): string[] =>
    [...new Set([...buyer.book[section].keys(), ...(contract?.[section].keys() ?? [])])].sort();
  const lines = [
    ...modelsOf('training').map((model) => pricesNow(buyer, model, [])),
    pricesNow(
      buyer,
      '',
      modelsOf('graders').map((model) => meterKey('p', model)),
    ),
  ].flatMap(emptyLinesOf);
  return {
    object: 'billing.prices',
    currency: buyer.book.currency,
    training: lines.flatMap(({ model, rates }) => (rates && 'per_hour' in rates ? [{ model, ...rates }] : [])),
    graders: lines.flatMap(({ model, rates }) => (rates && 'prompt' in rates ? [{ model, ...rates }] : [])),
  };
}
