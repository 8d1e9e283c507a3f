import { sumWork, type Usage } from '../core/metering/usage.ts';
import { formatCents } from '../core/money/money.ts';
import { linesOf } from '../core/pricing/lines.ts';
import { SECOND_MS } from '../core/time.ts';
import { counted } from '../core/wording.ts';
import type { WholeJob } from '../jobs/history.ts';
import { type Buyer, pricesNow } from '../prices/price-list.ts';
import type { Estimate, EstimateRequest } from './estimate-schemas.ts';
import { pricedRange, UNKNOWN_RANGE } from './priced-range.ts';
import { addRanges, exactly, projectionOf, type UsageRange, usageUpTo } from './projection.ts';

/** The work that a run is expected to do and why, or the reason why that is unknown. */
type Basis = { kind: 'like_job' | 'assumptions'; description: string; usage: UsageRange } | string;

/** An assumption, not a measurement: one past job cannot show how much two runs differ. */
const RUN_TO_RUN_PERCENT = 10;

/** What a run that has not started would cost at today's prices. `past` is the job that `like_job` names. */
export function estimateOf(request: EstimateRequest, past: WholeJob | undefined, buyer: Buyer): Estimate {
  const basis = past ? likeJob(past, request.steps) : fromAssumptions(request);
  const graders = typeof basis === 'string' ? [] : basis.usage.high.graders.map(({ model }) => model);
  const prices = pricesNow(buyer, request.model ?? past?.prices?.compute.model ?? '', graders);
  const { model } = prices.compute;
  const job_id = past?.facts.jobId ?? null;
  const heading = { object: 'billing.estimate', model, steps: request.steps, currency: prices.currency } as const;
  const unknown = (reason: string): Estimate => ({
    ...heading,
    ...UNKNOWN_RANGE,
    basis: { kind: 'unknown', description: `Unknown: ${reason}.`, job_id },
    lines: [],
  });
  if (typeof basis === 'string') return unknown(basis);

  const lines = linesOf(basis.usage.expected, prices);
  const unpriced = prices.compute.rates ? lines.find(({ rates }) => !rates) : prices.compute;
  if (unpriced) return unknown(`the price book has no price for ${unpriced.model}`);
  const pastModel = past?.prices?.compute.model ?? model;
  const caveat = pastModel === model ? '' : ` That job trained ${pastModel}, whose steps may take another time.`;
  return {
    ...heading,
    ...pricedRange(basis.usage, prices),
    basis: { kind: basis.kind, description: basis.description + caveat, job_id },
    lines: lines.map(({ names: _, rates: __, cents, ...line }) => ({
      ...line,
      amount: formatCents(cents, prices.currency),
    })),
  };
}

/** That job's own steps as far as it went, and its trend from there. */
function likeJob(past: WholeJob, steps: number): Basis {
  const { jobId } = past.facts;
  const { path, ends } = past.standing.claim;
  const projection = projectionOf(past);
  if (!projection) return `job ${jobId} has no kept step to go by`;
  if (!past.prices || path.missingStart !== null)
    return `job ${jobId} is waiting for ${past.standing.missing[0] ?? 'the start of an attempt'}`;
  if (past.standing.held.some(({ cause }) => cause === 'time'))
    return `the time that job ${jobId} reports is impossible`;

  const reached = Math.min(ends[0].step, steps);
  const known = addRanges(usageUpTo(past, projection, reached), projection.between(reached, steps));
  const further = steps > reached ? `, and ${counted(steps - reached, 'more step')} on their trend` : '';
  const range = `The range allows ${RUN_TO_RUN_PERCENT}% either way between runs.`;
  return {
    kind: 'like_job',
    description: `The first ${counted(reached, 'step')} of job ${jobId}${further}, at today's prices. ${range}`,
    usage: widened(known, RUN_TO_RUN_PERCENT),
  };
}

function fromAssumptions(request: EstimateRequest): Basis {
  const { steps, step_seconds, eval_interval, validation_seconds = 0, margin_percent = 0 } = request;
  if (step_seconds === undefined) return 'there is nothing to go by. Give like_job, or step_seconds';
  const repeated = (count: number, seconds: number, graders: EstimateRequest['graders']): Usage =>
    scaled(sumWork([{ duration_ms: Math.round(seconds * SECOND_MS), graders }]), (each) => each * count);
  const validations = eval_interval ? Math.floor(steps / eval_interval) : 0;
  const usage = sumWork([
    repeated(steps, step_seconds, request.graders),
    repeated(validations, validation_seconds, request.validation_graders),
  ]);
  const parts = [
    `${counted(steps, 'step')} of ${step_seconds} s`,
    ...(eval_interval ? [`${counted(validations, 'validation')} of ${validation_seconds} s`] : []),
    usage.graders.length > 0 ? 'the stated grader tokens' : 'no grader tokens',
  ];
  const range = margin_percent
    ? `The range allows ${margin_percent}% either way.`
    : 'It is as sure as the assumptions: give margin_percent for a range.';
  return {
    kind: 'assumptions',
    description: `${new Intl.ListFormat('en-GB').format(parts)}, at today's prices. ${range}`,
    usage: widened(exactly(usage), margin_percent),
  };
}

function widened({ expected, low, high }: UsageRange, percent: number): UsageRange {
  const by = (factor: number) => (quantity: number) => Math.round((quantity * factor) / 100);
  return { expected, low: scaled(low, by(100 - percent)), high: scaled(high, by(100 + percent)) };
}

function scaled({ duration_ms, graders }: Usage, change: (quantity: number) => number): Usage {
  return {
    duration_ms: change(duration_ms),
    graders: graders.map(({ model, prompt_tokens, cached_tokens, completion_tokens }) => ({
      model,
      prompt_tokens: change(prompt_tokens),
      cached_tokens: change(cached_tokens),
      completion_tokens: change(completion_tokens),
    })),
  };
}
