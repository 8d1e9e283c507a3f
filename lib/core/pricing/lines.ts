import { type MeterKey, meterOf, priceKeyOf } from '../metering/meters.ts';
import { NO_USAGE, type Usage } from '../metering/usage.ts';
import { type Cents, type Picodollars, picodollarsPerCent, roundHalfUp, toPicodollars } from '../money/money.ts';
import type { JobPrice, JobPrices } from './job-prices.ts';
import { type Quantities, quantitiesOf, type Rates, termsOf } from './quantities.ts';

/** The usage that a job has at one price. */
export interface Line extends JobPrice {
  key: string;
  kind: 'compute' | 'grader_tokens';
  /** To stand in a sentence. */
  name: string;
  meters: MeterKey[];
  quantities: Quantities;
  isPriced: boolean;
  /** Charged when training ends, and not at each pause. */
  isDeferred: boolean;
  /** 0 without a price. */
  cents: Cents;
}

export type Pricing = Pick<JobPrices, 'byMeter' | 'currency'>;

/** The same for a line and for each of its charges. An alias shares its model's line. */
export function lineKeyOf({ kind, model }: Pick<Line, 'kind' | 'model'>): string {
  return `${kind} ${model}`;
}

/** Σ quantity × price ÷ per, as a fraction of picodollars. */
function worthOf(quantities: Quantities, rates: Rates | null): [numerator: bigint, denominator: bigint] {
  const terms = rates ? termsOf(quantities, rates) : [];
  const sum = terms.reduce((total, { quantity, price }) => total + BigInt(quantity) * toPicodollars(price), 0n);
  return [sum, BigInt(terms[0]?.per ?? 1)];
}

/** Rounded once, on the job's running total, so that pausing never changes what a line comes to. */
export function centsOf(quantities: Quantities, { rates }: JobPrice, { currency }: Pricing): Cents {
  const [numerator, denominator] = worthOf(quantities, rates);
  return roundHalfUp(numerator, denominator * picodollarsPerCent(currency));
}

function headingOf(key: MeterKey, { byMeter }: Pricing): JobPrice & Pick<Line, 'kind'> {
  const { part, name } = meterOf(key);
  return { kind: part === 'time' ? 'compute' : 'grader_tokens', model: name, rates: null, ...byMeter[priceKeyOf(key)] };
}

function lineOf(meters: MeterKey[], usage: Usage, prices: Pricing): Line {
  const heading = headingOf(meters[0] as MeterKey, prices);
  const quantities = quantitiesOf(heading.kind, new Map(meters.map((key) => [key, usage.get(key) ?? 0n])));
  return {
    ...heading,
    key: lineKeyOf(heading),
    name: `${heading.kind === 'compute' ? 'training' : 'grader'} model ${heading.model}`,
    meters,
    quantities,
    isPriced: heading.rates !== null,
    isDeferred: heading.kind === 'grader_tokens',
    cents: centsOf(quantities, heading, prices),
  };
}

function linesFor(meters: Iterable<MeterKey>, usage: Usage, prices: Pricing): Line[] {
  const groups = Map.groupBy(meters, (key) => lineKeyOf(headingOf(key, prices)));
  return [...groups.values()].map((keys) => lineOf(keys, usage, prices)).sort((a, b) => (a.key < b.key ? -1 : 1));
}

/** The lines that have usage: time first, then graders by name. */
export function linesOf(usage: Usage, prices: Pricing): Line[] {
  return linesFor(usage.keys(), usage, prices).filter(({ quantities }) => Object.values(quantities).some(Boolean));
}

/** A line for each of the job's prices, with nothing on it. */
export function emptyLinesOf(prices: Pricing): Line[] {
  return linesFor(Object.keys(prices.byMeter), NO_USAGE, prices);
}

/** What `usage` comes to on a bill, as far as it has a price. */
export function priceOf(usage: Usage, prices: Pricing): Cents {
  return linesOf(usage, prices).reduce((sum, line) => sum + line.cents, 0n);
}

/** Each meter's price for a thousand units, worked out once: a job's steps are priced one by one. */
const thousands = new WeakMap<Pricing, Map<MeterKey, [bigint, bigint]>>();

/** Without rounding to the second or the cent: for comparing and projecting, never for charging. */
export function exactPriceOf(usage: Usage, prices: Pricing): Picodollars {
  const known = thousands.get(prices) ?? new Map<MeterKey, [bigint, bigint]>();
  if (known.size === 0) thousands.set(prices, known);
  let sum = 0n;
  for (const [key, quantity] of usage) {
    let worth = known.get(key);
    if (!worth) {
      const { quantities, rates } = lineOf([key], new Map([[key, 1000n]]), prices);
      worth = worthOf(quantities, rates);
      known.set(key, worth);
    }
    sum += (quantity * worth[0]) / (1000n * worth[1]);
  }
  return sum;
}

const MOST_NAMED = 10;

/** Why some of `lines` cannot be charged, for `billing.held`. Empty where all can. */
export function whyUnpriced(lines: readonly Line[]): string[] {
  const names = lines.flatMap(({ isPriced, name }) => (isPriced ? [] : name)).slice(0, MOST_NAMED);
  return names.length > 0 ? [`The price book has no price for ${names.join(', ')}.`] : [];
}
