import assert from 'node:assert/strict';
import { formatCents, sumCents, toCents } from './dollars.ts';

/** Throws unless a job and its charges say what the platform's own count does. */
export function assertBilledRight(job, charges, truth) {
  const { billing, usage_metrics } = job;
  assert.deepEqual(
    {
      status: job.status,
      state: billing.state,
      seconds: usage_metrics.training_time_seconds,
      tokens: usage_metrics.model_grader_token_usage_per_model,
      lostSeconds: billing.lost_seconds,
      total: formatCents(toCents(billing.charged) + toCents(billing.accrued)),
      charged: formatCents(sumCents(charges)),
      computeCharged: formatCents(sumCents(charges.filter(({ kind }) => kind === 'compute'))),
    },
    {
      status: truth.status,
      state: truth.isFinal ? 'settled' : 'open',
      seconds: truth.seconds,
      tokens: truth.tokens,
      lostSeconds: truth.lostSeconds,
      total: truth.total,
      charged: truth.isFinal ? truth.total : billing.charged,
      computeCharged: truth.computeCharged,
    },
  );
}
