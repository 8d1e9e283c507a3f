import { byModelName, NO_TOKENS, type Tokens, type Usage, type Work } from '../metering/usage.ts';
import {
  type Cents,
  type Currency,
  type Picodollars,
  picodollarsPerCent,
  roundHalfUp,
  toPicodollars,
} from '../money/money.ts';
import { HOUR_MS, wholeSeconds } from '../time.ts';
import type { HourlyRate, JobPrices, TokenRates } from './job-prices.ts';

const SECONDS_PER_HOUR = 3600n;
const TOKENS_PER_PRICE = 1_000_000n;

interface Priced<Rates> {
  model: string;
  /** The names that the model was reported by. */
  names: string[];
  rates: Rates | null;
  /** 0 where there are no rates. */
  cents: Cents;
}

export type ComputeLine = Priced<HourlyRate> & { kind: 'compute'; seconds: number };
export type GraderLine = Priced<TokenRates> & { kind: 'grader_tokens' } & Tokens;
export type Line = ComputeLine | GraderLine;

/** Priced on the job's running total, so that pausing never changes what it comes to. */
export function computeCents(seconds: number, rate: HourlyRate, currency: Currency): Cents {
  return roundHalfUp(BigInt(seconds) * toPicodollars(rate.per_hour), SECONDS_PER_HOUR * picodollarsPerCent(currency));
}

/** Rounded once for the whole line. Cached tokens are part of the prompt's, and are billed once, at their own price. */
export function graderCents(tokens: Tokens, rates: TokenRates, currency: Currency): Cents {
  return roundHalfUp(tokenMeter(rates)(tokens), TOKENS_PER_PRICE * picodollarsPerCent(currency));
}

/** Gives a million times the tokens' price in picodollars. */
function tokenMeter(
  rates: TokenRates,
): (tokens: Omit<Tokens, 'cached_tokens'> & { cached_tokens?: number | undefined }) => bigint {
  const prompt = toPicodollars(rates.prompt);
  const cached = toPicodollars(rates.cached);
  const completion = toPicodollars(rates.completion);
  return ({ prompt_tokens, cached_tokens = 0, completion_tokens }) =>
    BigInt(prompt_tokens - cached_tokens) * prompt +
    BigInt(cached_tokens) * cached +
    BigInt(completion_tokens) * completion;
}

export function computeLine(usage: Work, prices: JobPrices): ComputeLine {
  const { name, model, rates } = prices.compute;
  const seconds = wholeSeconds(usage.duration_ms);
  return {
    kind: 'compute',
    model,
    names: [name],
    seconds,
    rates,
    cents: rates ? computeCents(seconds, rates, prices.currency) : 0n,
  };
}

/** One for each model that `prices` knows, used or not, by name. An alias shares its model's line. */
export function graderLines(usage: Usage, prices: JobPrices): GraderLine[] {
  const used = new Map(usage.graders.map((grader) => [grader.model, grader]));
  const lines = new Map<string, GraderLine>();
  for (const { name, model, rates } of prices.graders) {
    const line = lines.get(model) ?? { kind: 'grader_tokens', model, names: [], rates, cents: 0n, ...NO_TOKENS };
    const tokens = used.get(name) ?? NO_TOKENS;
    line.names.push(name);
    line.prompt_tokens += tokens.prompt_tokens;
    line.cached_tokens += tokens.cached_tokens;
    line.completion_tokens += tokens.completion_tokens;
    line.cents = line.rates ? graderCents(line, line.rates, prices.currency) : 0n;
    lines.set(model, line);
  }
  return [...lines.values()].sort(byModelName);
}

export function hasUsage(line: Line): boolean {
  return line.kind === 'compute' ? line.seconds > 0 : line.prompt_tokens + line.completion_tokens > 0;
}

/** The lines that have usage: compute first, then graders by name. */
export function linesOf(usage: Usage, prices: JobPrices): Line[] {
  return [computeLine(usage, prices), ...graderLines(usage, prices)].filter(hasUsage);
}

/** What `usage` comes to on a bill, as far as it has a price. */
export function priceOf(usage: Usage, prices: JobPrices): Cents {
  return linesOf(usage, prices).reduce((sum, line) => sum + line.cents, 0n);
}

/** Prices single reports without rounding to the cent: for comparing and projecting, never for charging. */
export function workMeter(prices: JobPrices): (work: Work) => Picodollars {
  const perHour = toPicodollars(prices.compute.rates?.per_hour ?? '0');
  const meters = new Map(prices.graders.map(({ name, rates }) => [name, rates && tokenMeter(rates)]));
  return ({ duration_ms, graders = [] }) => {
    const tokens = graders.reduce((sum, grader) => sum + (meters.get(grader.model)?.(grader) ?? 0n), 0n);
    return (BigInt(duration_ms) * perHour) / BigInt(HOUR_MS) + tokens / TOKENS_PER_PRICE;
  };
}
