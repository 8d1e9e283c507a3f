import type { EventOf } from '../events/schema.ts';
import { whenKey } from '../metering/dimension-text.ts';
import { isTime, type MeterKey, MILLISECONDS, meterKey, priceKeyOf } from '../metering/meters.ts';
import { type Currency, FORMAT_1_CURRENCY } from '../money/currencies.ts';
import { type JobPrice, lineKeyFor, lookUp } from './job-price.ts';
import type { LostWork, PriceBook } from './price-book.ts';
import { discountOf } from './select-price.ts';

/** The prices of one job. Once a price is here, no edit of the price book changes it. Plain JSON. */
export interface JobPrices {
  /** What they were looked up on, with `asOf`: the project, the customer, the reported model and the job's dimensions. */
  terms: string[];
  asOf: number;
  model: string;
  currency: Currency;
  lostWork: LostWork;
  discountPercent?: string | undefined;
  /** By `priceKeyOf`. */
  byMeter: Record<MeterKey, JobPrice>;
  /** The job has more meters without a price than are kept here. */
  hasMoreUnpriced?: boolean;
}

export type PriceTerms = Pick<EventOf<'job.created'>, 'project_id' | 'model' | 'time' | 'dimensions'> & {
  /** Who pays: the project itself where this is left out, and nobody yet where it is null. */
  customer_id?: string | null | undefined;
};

const MOST_LINES = 64;
/** These keep a job's record within the size of an item, however many names and dimensions it reports. */
const MOST_PRICED_BYTES = 100_000;
const MOST_UNPRICED_BYTES = 20_000;
const MOST_UNPRICED = 32;
const TOO_MANY = {
  reason: `The job uses more than ${MOST_LINES} prices, or too many different dimensions.`,
  cure: 'Send its reports again with a higher revision, and with fewer meters, graders or dimensions.',
};

function termsOf({ project_id, customer_id = project_id, model, dimensions }: PriceTerms): string[] {
  return [project_id, customer_id ?? '', model, whenKey(dimensions)];
}

/** An upper bound: a character past ASCII counts as three bytes. */
function bytesOf(value: unknown): number {
  const text = JSON.stringify(value);
  return text.length + 2 * (text.match(/[\u0080-\uffff]/g)?.length ?? 0);
}

/** Prices for the job's time and for `meters`: those in `kept` first, the rest from the book. */
export function pricesFor(
  book: PriceBook,
  job: PriceTerms,
  meters: Iterable<MeterKey>,
  kept: JobPrices | null,
): JobPrices {
  const terms = termsOf(job);
  const buyer = { projectId: job.project_id, customerId: terms[1] ?? '', asOf: kept?.asOf ?? job.time };
  const priced = Object.entries(kept?.byMeter ?? {}).filter(([, { rates }]) => rates);
  const model = priced.find(([key]) => isTime(key))?.[1].name ?? book.aliases.get(job.model) ?? job.model;
  const discountPercent = kept ? kept.discountPercent : (discountOf(book, buyer) ?? undefined);
  const purchase = { ...buyer, model, dimensions: job.dimensions, discountPercent };

  const byMeter = Object.fromEntries(priced);
  const lines = new Map(priced.map(([key, price]) => [lineKeyFor(key, price), price]));
  const wanted = new Set([...meters].map(priceKeyOf));
  // Time comes first, so that it is never what the limit on lines holds.
  const keys = [...new Set([MILLISECONDS, ...wanted])].sort((a, b) => +isTime(b) - +isTime(a) || (a < b ? -1 : 1));
  let bytes = bytesOf(byMeter);
  for (const key of keys.filter((each) => !(each in byMeter))) {
    const price = lookUp(book, purchase, key, lines);
    const line = lineKeyFor(key, price);
    if (!price.rates) {
      if (wanted.has(key)) byMeter[key] = price;
    } else if ((lines.size < MOST_LINES || lines.has(line)) && bytes < MOST_PRICED_BYTES) {
      byMeter[key] = price;
      lines.set(line, price);
      bytes += bytesOf([key, price]);
    } else byMeter[key] = { ...price, rates: null, ...TOO_MANY };
  }
  const { currency, lostWork } = kept ?? { currency: book.currency, lostWork: book.lost_work };
  return { terms, asOf: buyer.asOf, model, currency, lostWork, ...(discountPercent && { discountPercent }), byMeter };
}

/** False after a correction of `job.created` that bears on prices. */
export function isOnTerms(prices: JobPrices, job: PriceTerms): boolean {
  return prices.asOf === job.time && termsOf(job).every((term, index) => term === prices.terms[index]);
}

/** Of a meter without a price, only that it has been seen is kept: it is looked up again each time. */
export function worthKeeping(prices: JobPrices): JobPrices {
  const byMeter: JobPrices['byMeter'] = {};
  let [unpriced, bytes, hasMoreUnpriced] = [0, 0, false];
  for (const [key, price] of Object.entries(prices.byMeter)) {
    if (!price.rates) bytes += bytesOf([key, price.name]);
    if (price.rates) byMeter[key] = price;
    else if (++unpriced <= MOST_UNPRICED && bytes < MOST_UNPRICED_BYTES)
      byMeter[key] = { name: price.name, rates: null };
    else hasMoreUnpriced = true;
  }
  return { ...prices, byMeter, ...(hasMoreUnpriced && { hasMoreUnpriced }) };
}

/** False where the job must be settled, so that this meter's price is fixed or found lacking. */
export function knowsMeter({ byMeter, hasMoreUnpriced = false }: JobPrices, key: MeterKey): boolean {
  return hasMoreUnpriced || priceKeyOf(key) in byMeter;
}

type Format1Price = Pick<JobPrice, 'rates'> & { name: string; model: string };
export interface Format1Prices {
  projectId: string;
  asOf: number;
  compute: Format1Price;
  graders: Format1Price[];
}

export function upgradePrices({ projectId, asOf, compute, graders }: Format1Prices): JobPrices {
  const byMeter: JobPrices['byMeter'] = { [MILLISECONDS]: { name: compute.model, rates: compute.rates } };
  for (const { name, model, rates } of graders) byMeter[meterKey('p', name)] = { name: model, rates };
  const terms = termsOf({ project_id: projectId, model: compute.name, time: asOf });
  return { terms, asOf, model: compute.model, currency: FORMAT_1_CURRENCY, lostWork: 'free', byMeter };
}
