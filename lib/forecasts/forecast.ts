import { activityOf } from '../core/lineage/reports.ts';
import { type Cents, type Currency, formatCents, roundHalfUp, toCents } from '../core/money/money.ts';
import type { JobPrices } from '../core/pricing/job-prices.ts';
import { priceOf } from '../core/pricing/lines.ts';
import type { PriceBook } from '../core/pricing/price-book.ts';
import { wholeSeconds } from '../core/time.ts';
import { counted } from '../core/wording.ts';
import type { WholeJob } from '../jobs/history.ts';
import { priceListOf } from '../prices/price-list.ts';
import { adviceOf } from './advice.ts';
import { type Drivers, driversOf } from './drivers.ts';
import type { Forecast } from './forecast-schema.ts';
import { pricedRange, UNKNOWN_RANGE } from './priced-range.ts';
import { addRanges, exactly, type Projection, projectionOf, type UsageRange, usageUpTo } from './projection.ts';

export interface ForecastTerms {
  book: PriceBook;
  now: number;
  spendLimit: string | null;
  /** In place of the job's own `planned_steps`. */
  steps?: number | undefined;
}

type Outlook = Pick<
  Forecast,
  'total' | 'low' | 'high' | 'basis' | 'estimated_finish' | 'limit_reached_at_step' | 'projection'
>;

const POINTS_AHEAD = 24;
const MOST_GRADERS = 50;
const NOTHING_AHEAD = { estimated_finish: null, limit_reached_at_step: null, projection: [] };

/** What a job will come to, where its money goes, and how the next one could cost less. */
export function forecastOf(job: WholeJob, terms: ForecastTerms): Forecast {
  const { facts, standing, prices } = job;
  const { currency } = standing;
  const plannedSteps = terms.steps ?? facts.created?.planned_steps;
  const projection = projectionOf(job);
  const outlook = outlookOf(job, projection, plannedSteps, terms);
  const drivers = prices ? driversOf(job, prices) : { activities: [], graders: [], validationTokenCents: 0n };
  return {
    object: 'billing.forecast',
    job_id: facts.jobId,
    currency,
    ...outlook,
    spend: formatCents(standing.spend, currency),
    steps_done: standing.claim.ends[0].step,
    planned_steps: plannedSteps ?? null,
    spend_limit: terms.spendLimit,
    ...sharesOf(drivers, standing.spend, currency),
    advice: adviceOf({
      drivers,
      currency,
      spend: standing.spend,
      total: outlook.total === null ? undefined : toCents(outlook.total, currency),
      evalInterval: projection?.evalInterval,
      graderPrices: priceListOf({ ...terms, projectId: facts.created?.project_id }).graders,
    }),
  };
}

function outlookOf(
  job: WholeJob,
  projection: Projection | undefined,
  plannedSteps: number | undefined,
  terms: ForecastTerms,
): Outlook {
  const { facts, standing, prices } = job;
  const { claim, held } = standing;
  if (!prices) return unknown('job.created has not arrived, so the job has no prices yet.');
  if (held[0]) return unknown(`the job's billing is held. ${held[0].reason}`);
  if (claim.missingStarts.length > 0) return unknown(`the start of attempt ${claim.missingStarts[0]} has not arrived.`);
  if (facts.final && standing.state !== 'waiting') {
    const basis = { kind: 'final', description: 'The job has ended, and this is what it comes to.' } as const;
    return { ...pricedRange(exactly(claim.usage), prices), basis, ...NOTHING_AHEAD };
  }
  if (facts.final) return unknown(`the job has ended, and billing waits for ${standing.missing[0]}.`);
  if (!plannedSteps) return unknown('the job has no planned_steps. Say how many with ?steps=N.');
  if (!projection) return unknown('no step has been completed and kept yet.');
  const done = claim.ends[0].step;
  if (done > plannedSteps) return unknown(`the job is at step ${done}, past the ${plannedSteps} planned.`);
  return trendOutlook(job, prices, projection, plannedSteps, terms);
}

function unknown(reason: string): Outlook {
  return { ...UNKNOWN_RANGE, basis: { kind: 'unknown', description: `Unknown: ${reason}` }, ...NOTHING_AHEAD };
}

function trendOutlook(
  job: WholeJob,
  prices: JobPrices,
  projection: Projection,
  plannedSteps: number,
  { now, spendLimit }: ForecastTerms,
): Outlook {
  const { claim, status } = job.standing;
  const done = claim.ends[0].step;
  const soFar = usageUpTo(job, projection, done);
  const upTo = (step: number): UsageRange => addRanges(soFar, projection.between(done, step));

  // The step under way began at the last report, unless that is so long ago that it should have ended.
  const lastHeard = activityOf(job.facts).heard;
  const nextStepMs = projection.between(done, done + 1).expected.duration_ms;
  const startMs = Math.max(lastHeard, status === 'running' ? now - nextStepMs : now);
  const count = Math.min(plannedSteps - done, POINTS_AHEAD);
  const points = Array.from({ length: count + 1 }, (_, i) => {
    const step = i === 0 ? done : done + Math.round((i * (plannedSteps - done)) / count);
    const range = upTo(step);
    const time = wholeSeconds(startMs + range.expected.duration_ms - soFar.expected.duration_ms);
    return { time, step, ...pricedRange(range, prices) };
  });

  const passesLimit = (step: number): boolean =>
    spendLimit !== null && priceOf(upTo(step).expected, prices) > toCents(spendLimit, prices.currency);
  return {
    ...pricedRange(upTo(plannedSteps), prices),
    basis: { kind: 'trend', description: describeTrend(projection, done, plannedSteps) },
    estimated_finish: points.at(-1)?.time ?? null,
    limit_reached_at_step: passesLimit(plannedSteps) ? firstStep(done, plannedSteps, passesLimit) : null,
    projection: points,
  };
}

function describeTrend(projection: Projection, done: number, plannedSteps: number): string {
  const { stepsMeasured, evalInterval, knowsValidation } = projection;
  const rhythm = evalInterval ? `, with a validation every ${counted(evalInterval, 'step')}` : '';
  const validation = knowsValidation ? rhythm : '. No validation has run yet, so their cost is unknown and left out';
  const left = counted(plannedSteps - done, 'more step');
  return `The spend so far, and ${left} on the trend of the ${counted(stepsMeasured, 'step')} kept${validation}.`;
}

/** By bisection. `holds` is true at `last`. */
function firstStep(first: number, last: number, holds: (step: number) => boolean): number {
  if (first >= last) return last;
  const middle = Math.floor((first + last) / 2);
  return holds(middle) ? firstStep(first, middle, holds) : firstStep(middle + 1, last, holds);
}

function sharesOf(
  { activities, graders }: Drivers,
  spend: Cents,
  currency: Currency,
): Pick<Forecast, 'drivers' | 'graders'> {
  const dearestFirst = <Part extends { cents: Cents }>(parts: Part[]) =>
    parts
      .toSorted((a, b) => Number(b.cents - a.cents))
      .map(({ cents, ...part }) => ({
        ...part,
        amount: formatCents(cents, currency),
        share: spend > 0n ? Number(roundHalfUp(cents * 10_000n, spend)) / 10_000 : 0,
      }));
  const cents = graders.reduce((sum, grader) => sum + grader.cents, 0n);
  const tokens = graders.length > 0 ? [{ kind: 'grader_tokens' as const, seconds: 0, cents }] : [];
  return { drivers: dearestFirst([...activities, ...tokens]), graders: dearestFirst(graders).slice(0, MOST_GRADERS) };
}
