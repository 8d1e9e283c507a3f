import { type JobPrices, pricesFor } from '../core/pricing/job-prices.ts';
import type { PriceBook } from '../core/pricing/price-book.ts';
import type { Prices } from './schemas.ts';

/** Whose prices, and when. Without a project, the list's. */
export interface Buyer {
  book: PriceBook;
  projectId: string | undefined;
  now: number;
}

/** The prices that a job would get if it were created now. */
export function pricesNow({ book, projectId = '', now }: Buyer, model: string, graders: readonly string[]): JobPrices {
  return pricesFor(book, { project_id: projectId, model, time: now }, graders, null);
}

export function priceListOf(buyer: Buyer): Prices {
  const contract = buyer.book.projects.get(buyer.projectId ?? '');
  const modelsOf = (section: 'training' | 'graders'): string[] =>
    [...new Set([...buyer.book[section].keys(), ...(contract?.[section].keys() ?? [])])].sort();
  return {
    object: 'billing.prices',
    currency: buyer.book.currency,
    training: modelsOf('training')
      .map((model) => pricesNow(buyer, model, []).compute)
      .flatMap(({ model, rates }) => (rates ? [{ model, ...rates }] : [])),
    graders: pricesNow(buyer, '', modelsOf('graders')).graders.flatMap(({ model, rates }) =>
      rates ? [{ model, ...rates }] : [],
    ),
  };
}
