import { meterOf } from '../metering/meters.ts';
import { durationMsOf, type Usage } from '../metering/usage.ts';
import { wholeSeconds } from '../time.ts';

/** An hour of training, or a million of a grader's tokens. */
export type Rates = { per_hour: string } | { prompt: string; cached: string; completion: string };

export const QUANTITIES = ['seconds', 'prompt_tokens', 'cached_tokens', 'completion_tokens'] as const;
/** What a line counts, under the names that its charges show. Cached tokens are among the prompt's. */
export type Quantities = Partial<Record<(typeof QUANTITIES)[number], number>>;

/** For the usage of one line. Time is counted in whole seconds of its total. */
export function quantitiesOf(kind: 'compute' | 'grader_tokens', usage: Usage): Quantities {
  if (kind === 'compute') return { seconds: wholeSeconds(durationMsOf(usage)) };
  const sum = { time: 0, prompt: 0, cached: 0, completion: 0 };
  for (const [key, quantity] of usage) sum[meterOf(key).part] += Number(quantity);
  return { prompt_tokens: sum.prompt + sum.cached, cached_tokens: sum.cached, completion_tokens: sum.completion };
}

/** A quantity, and the price of `per` of it. All the terms of a line have the same `per`. */
export interface Term {
  name: string;
  quantity: number;
  price: string;
  per: number;
}

/** What a line's amount is the sum of. Each token is in one term. */
export function termsOf(quantities: Quantities, rates: Rates): Term[] {
  const { seconds = 0, prompt_tokens = 0, cached_tokens = 0, completion_tokens = 0 } = quantities;
  if ('per_hour' in rates) return [{ name: 'seconds', quantity: seconds, price: rates.per_hour, per: 3600 }];
  return [
    { name: 'uncached prompt', quantity: prompt_tokens - cached_tokens, price: rates.prompt, per: 1e6 },
    { name: 'cached prompt', quantity: cached_tokens, price: rates.cached, per: 1e6 },
    { name: 'completion', quantity: completion_tokens, price: rates.completion, per: 1e6 },
  ];
}
