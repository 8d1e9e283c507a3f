import * as z from 'zod';
import { durationMsOf, type Usage } from '../metering/usage.ts';
import { FORMAT_1_CURRENCY } from '../money/currencies.ts';
import { wholeSeconds } from '../time.ts';
import { linesOf, type Pricing } from './lines.ts';

export const tokenFields = { prompt_tokens: z.int(), cached_tokens: z.int(), completion_tokens: z.int() };

/** A job's `usage_metrics`, as OpenAI's guide shows them. */
export const usageMetricsSchema = z.object({
  type: z.literal('reinforcement'),
  training_time_seconds: z.int(),
  model_grader_token_usage_per_model: z.record(z.string(), z.object({ ...tokenFields, total_tokens: z.int() })),
});

/** Until `job.created` brings prices, graders go by the names that were reported. */
export function usageMetricsOf(usage: Usage, prices: Pricing | null): z.output<typeof usageMetricsSchema> {
  const lines = linesOf(usage, prices ?? { byMeter: {}, currency: FORMAT_1_CURRENCY });
  const graders = lines
    .filter(({ kind }) => kind === 'grader_tokens')
    .map(({ model, quantities: { prompt_tokens = 0, cached_tokens = 0, completion_tokens = 0 } }) => [
      model,
      { prompt_tokens, cached_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens },
    ]);
  return {
    type: 'reinforcement',
    training_time_seconds: wholeSeconds(durationMsOf(usage)),
    model_grader_token_usage_per_model: Object.fromEntries(graders),
  };
}
