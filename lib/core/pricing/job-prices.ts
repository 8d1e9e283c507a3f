import type { EventOf } from '../events/schema.ts';
import type { Currency } from '../money/money.ts';
import type { PriceBook } from './price-book.ts';
import type { HourlyRate, TokenRates } from './rates.ts';
import { selectPrice } from './select-price.ts';

export type { HourlyRate, TokenRates };

/** `name` is as reported and `model` what it stands for. `rates` is null while the book has none. */
interface Price<Rates> {
  name: string;
  model: string;
  rates: Rates | null;
}

/** The prices of one job. Once a price is here, no edit of the price book changes it. */
export interface JobPrices {
  /** The terms that the prices were looked up on. */
  projectId: string;
  asOf: number;
  currency: Currency;
  compute: Price<HourlyRate>;
  graders: Price<TokenRates>[];
}

export type PriceTerms = Pick<EventOf<'job.created'>, 'project_id' | 'model' | 'time'>;

/** Prices for the job's model and for `graderNames`: those in `kept` first, the rest from the book. */
export function pricesFor(
  book: PriceBook,
  job: PriceTerms,
  graderNames: readonly string[],
  kept: JobPrices | null,
): JobPrices {
  const asOf = kept?.asOf ?? job.time;
  const buyer = { projectId: job.project_id, customerId: job.project_id, asOf };

  function lookUp<Rates>(name: string, used: readonly Price<Rates>[], section: 'training' | 'graders'): Price<Rates> {
    const found = selectPrice(book, buyer, { section, name, inherited: { model: job.model } });
    const rates = found.outcome === 'priced' && !('per_gpu_hour' in found.rates) ? (found.rates as Rates) : null;
    const sameModel = used.find((price) => price.model === found.name);
    return used.find((price) => price.name === name) ?? { name, model: found.name, rates: sameModel?.rates ?? rates };
  }

  const usedGraders = kept?.graders.filter((price) => price.rates) ?? [];
  const names = [...new Set([...usedGraders.map((price) => price.name), ...graderNames])].sort();
  return {
    projectId: job.project_id,
    asOf,
    currency: book.currency,
    compute: lookUp<HourlyRate>(job.model, kept?.compute.rates ? [kept.compute] : [], 'training'),
    graders: names.map((name) => lookUp<TokenRates>(name, usedGraders, 'graders')),
  };
}

/** False after a correction of `job.created` that bears on prices. */
export function isOnTerms(prices: JobPrices, job: PriceTerms): boolean {
  return prices.projectId === job.project_id && prices.asOf === job.time && prices.compute.name === job.model;
}
