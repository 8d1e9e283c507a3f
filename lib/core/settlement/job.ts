import * as z from 'zod';
import type { Facts } from '../events/job-log.ts';
import { formatCents, toCents } from '../money/money.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { usageMetricsOf, usageMetricsSchema } from '../pricing/usage-metrics.ts';
import { wholeSeconds } from '../time.ts';
import { BILLING_STATES, STATUSES, type Standing } from './standing.ts';

const hyperparameters = z.record(z.string(), z.unknown());

/** OpenAI's `fine_tuning.job`, with usage and billing added. What only `job.created` tells is null until it arrives. */
export const jobSchema = z.object({
  object: z.literal('fine_tuning.job'),
  id: z.string(),
  project_id: z.string().nullable(),
  organization_id: z.string(),
  model: z.string().nullable(),
  status: z.enum(STATUSES),
  created_at: z.int().nullable(),
  finished_at: z.int().nullable(),
  estimated_finish: z.null(),
  error: z.object({ code: z.string(), message: z.string(), param: z.null() }).nullable(),
  fine_tuned_model: z.string().nullable(),
  hyperparameters,
  method: z.object({ type: z.literal('reinforcement'), reinforcement: z.object({ hyperparameters }) }),
  metadata: z.record(z.string(), z.string().optional()).nullable(),
  integrations: z.array(z.never()),
  result_files: z.array(z.string()),
  seed: z.int(),
  trained_tokens: z.null(),
  training_file: z.string(),
  validation_file: z.string().nullable(),
  planned_steps: z.int().nullable(),
  /** The step that usage is counted up to. */
  current_step: z.int(),
  usage_metrics: usageMetricsSchema,
  billing: z.object({
    state: z.enum(BILLING_STATES),
    currency: z.string(),
    charged: z.string(),
    accrued: z.string(),
    lost_seconds: z.int(),
    missing: z.array(z.string()),
    /** Why the job is held. */
    held: z.array(z.string()),
    spend_limit: z.string().nullable(),
  }),
});
export type Job = z.output<typeof jobSchema>;

export function jobObject(facts: Facts, standing: Standing, prices: JobPrices | null, spendLimit: string | null): Job {
  const { created, final } = facts;
  const { claim, charged, spend, currency } = standing;
  const settings = created?.hyperparameters ?? {};
  return {
    object: 'fine_tuning.job',
    id: facts.jobId,
    project_id: created?.project_id ?? null,
    organization_id: created?.project_id ?? '',
    model: prices?.model ?? null,
    status: standing.status,
    created_at: created ? wholeSeconds(created.time) : null,
    finished_at: final ? wholeSeconds(final.time) : null,
    estimated_finish: null,
    error: final?.type === 'job.failed' && final.error ? { ...final.error, param: null } : null,
    fine_tuned_model: (final?.type === 'job.succeeded' && final.fine_tuned_model) || null,
    hyperparameters: settings,
    method: { type: 'reinforcement', reinforcement: { hyperparameters: settings } },
    metadata: created?.metadata ?? null,
    integrations: [],
    result_files: [],
    seed: Number.isSafeInteger(settings.seed) ? Number(settings.seed) : 0,
    trained_tokens: null,
    training_file: created?.training_file ?? '',
    validation_file: created?.validation_file ?? null,
    planned_steps: created?.planned_steps ?? null,
    current_step: claim.ends[0].step,
    usage_metrics: usageMetricsOf(claim.usage, prices),
    billing: {
      state: standing.state,
      currency,
      charged: formatCents(charged, currency),
      accrued: formatCents(spend - charged, currency),
      lost_seconds: wholeSeconds(standing.lostMs),
      missing: standing.missing,
      held: standing.held.map(({ reason }) => reason),
      spend_limit: spendLimit && formatCents(toCents(spendLimit, currency), currency),
    },
  };
}
