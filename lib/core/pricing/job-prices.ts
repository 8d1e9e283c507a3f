import type { EventOf } from '../events/schema.ts';
import { type MeterKey, MILLISECONDS, meterKey, meterOf, priceKeyOf } from '../metering/meters.ts';
import { type Currency, FORMAT_1_CURRENCY } from '../money/currencies.ts';
import type { PriceBook } from './price-book.ts';
import type { Rates } from './quantities.ts';
import { selectPrice } from './select-price.ts';

export interface JobPrice {
  /** The model that the reported name stands for. */
  model: string;
  /** Null while the book has none. */
  rates: Rates | null;
}

/** The prices of one job. Once a price is here, no edit of the price book changes it. Plain JSON. */
export interface JobPrices {
  /** These three are the terms that the prices were looked up on. */
  projectId: string;
  reportedModel: string;
  asOf: number;
  model: string;
  currency: Currency;
  /** By `priceKeyOf`. */
  byMeter: Record<MeterKey, JobPrice>;
}

export type PriceTerms = Pick<EventOf<'job.created'>, 'project_id' | 'model' | 'time'>;

/** A job that keeps reporting new, unpriced names must not outgrow its record. */
const MOST_UNPRICED = 32;

/** Prices for the job's time and for `meters`: those in `kept` first, the rest from the book. */
export function pricesFor(
  book: PriceBook,
  job: PriceTerms,
  meters: Iterable<MeterKey>,
  kept: JobPrices | null,
): JobPrices {
  const asOf = kept?.asOf ?? job.time;
  const byMeter = Object.fromEntries(Object.entries(kept?.byMeter ?? {}).filter(([, { rates }]) => rates));
  const keptGraders = Object.entries(byMeter).flatMap(([key, price]) => (key === MILLISECONDS ? [] : price));
  for (const key of new Set([MILLISECONDS, ...meters].map(priceKeyOf).sort())) {
    const [section, name] =
      key === MILLISECONDS ? (['training', job.model] as const) : (['graders', meterOf(key).name] as const);
    const buyer = { projectId: job.project_id, customerId: job.project_id, asOf };
    const found = selectPrice(book, buyer, { section, name, inherited: { model: job.model } });
    const rates = found.outcome === 'priced' && !('per_gpu_hour' in found.rates) ? found.rates : null;
    const model = found.name;
    const sameLine = section === 'graders' && keptGraders.find((price) => price.model === model);
    byMeter[key] ??= sameLine || { model, rates };
  }
  const model = byMeter[MILLISECONDS]?.model ?? job.model;
  return {
    projectId: job.project_id,
    reportedModel: job.model,
    asOf,
    model,
    currency: kept?.currency ?? book.currency,
    byMeter,
  };
}

/** False after a correction of `job.created` that bears on prices. */
export function isOnTerms(prices: JobPrices, job: PriceTerms): boolean {
  return prices.projectId === job.project_id && prices.asOf === job.time && prices.reportedModel === job.model;
}

export function worthKeeping(prices: JobPrices): JobPrices {
  let unpriced = 0;
  const kept = Object.entries(prices.byMeter).filter(([, { rates }]) => rates || ++unpriced <= MOST_UNPRICED);
  return { ...prices, byMeter: Object.fromEntries(kept) };
}

/** False where the job must be settled, so that this meter's price is fixed or found lacking. */
export function knowsMeter({ byMeter }: JobPrices, key: MeterKey): boolean {
  return priceKeyOf(key) in byMeter || Object.values(byMeter).filter(({ rates }) => !rates).length >= MOST_UNPRICED;
}

export interface Format1Prices extends Pick<JobPrices, 'projectId' | 'asOf'> {
  compute: JobPrice & { name: string };
  graders: (JobPrice & { name: string })[];
}

export function upgradePrices({ compute: { name, ...time }, graders, ...terms }: Format1Prices): JobPrices {
  const entries = graders.map(({ name, ...price }) => [meterKey('p', name), price]);
  const byMeter = { [MILLISECONDS]: time, ...Object.fromEntries(entries) };
  return { ...terms, reportedModel: name, model: time.model, currency: FORMAT_1_CURRENCY, byMeter };
}
