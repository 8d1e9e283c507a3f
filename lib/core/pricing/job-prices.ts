import type { EventOf } from '../events/schema.ts';
import type { Currency } from '../money/money.ts';
import type { PriceBook } from './price-book.ts';

export interface HourlyRate {
  per_hour: string;
}

/** Per million tokens. */
export interface TokenRates {
  prompt: string;
  cached: string;
  completion: string;
}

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
  const contract = book.projects.get(job.project_id);

  function lookUp<Rates>(
    name: string,
    used: readonly Price<Rates>[],
    own: History<Rates>,
    list: History<Rates>,
  ): Price<Rates> {
    const model = book.aliases.get(name) ?? name;
    const sameModel = used.find((price) => price.model === model);
    return (
      used.find((price) => price.name === name) ?? {
        name,
        model,
        rates: sameModel?.rates ?? ratesAt(asOf, own?.get(model) ?? [], list?.get(model) ?? []),
      }
    );
  }

  const usedGraders = kept?.graders.filter((price) => price.rates) ?? [];
  const names = [...new Set([...usedGraders.map((price) => price.name), ...graderNames])].sort();
  return {
    projectId: job.project_id,
    asOf,
    currency: book.currency,
    compute: lookUp<HourlyRate>(
      job.model,
      kept?.compute.rates ? [kept.compute] : [],
      contract?.training,
      book.training,
    ),
    graders: names.map((name) => lookUp<TokenRates>(name, usedGraders, contract?.graders, book.graders)),
  };
}

type Dated<Rates> = Rates & { from: number };
type History<Rates> = ReadonlyMap<string, Dated<Rates>[]> | undefined;

/** A price in force comes before one that is not yet, and the project's own before the list's. */
function ratesAt<Rates>(time: number, own: Dated<Rates>[], list: Dated<Rates>[]): Rates | null {
  const inForce = (entry: Dated<Rates>): boolean => entry.from <= time;
  const entry = own.findLast(inForce) ?? list.findLast(inForce) ?? own[0] ?? list[0];
  if (!entry) return null;
  const { from: _, ...rates } = entry;
  return rates as Rates;
}

/** False after a correction of `job.created` that bears on prices. */
export function isOnTerms(prices: JobPrices, job: PriceTerms): boolean {
  return prices.projectId === job.project_id && prices.asOf === job.time && prices.compute.name === job.model;
}
