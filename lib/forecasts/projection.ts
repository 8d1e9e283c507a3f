import type { GraderReport } from '../core/events/fields.ts';
import type { WorkEvent } from '../core/events/schema.ts';
import { countSteps } from '../core/lineage/position.ts';
import { sumWork, type Usage, type Work } from '../core/metering/usage.ts';
import type { WholeJob } from '../jobs/history.ts';
import { thinned } from '../statements/thinning.ts';
import { type Expectation, meanOf, type Point, trendOf } from './trend.ts';

/*
 * What is projected is time and tokens. They become whole numbers here and are then priced as a bill is, so no amount
 * of money is ever a float.
 */

export interface UsageRange {
  expected: Usage;
  low: Usage;
  high: Usage;
}

/** A kept step, with the validations at it. */
interface Sample {
  step: number;
  work: Work[];
  validates: boolean;
}

interface Measurements {
  samples: readonly Sample[];
  interval: number | undefined;
  /** The validation before training. */
  baseline: Work | undefined;
}

/** Nine in ten of a normal distribution lie within this many standard deviations. */
const NINE_IN_TEN = 1.645;
/** A job that names a new grader model at every step must not make the forecast quadratic. */
const MOST_GRADER_MODELS = 32;
const MOST_VALIDATIONS = 50;
/** How much one validation is taken to differ from the next, beyond what those so far show. */
const VALIDATION_SCATTER = 0.15;

export interface Projection {
  stepsMeasured: number;
  /** Steps between validations, where the job has a rhythm. */
  evalInterval: number | undefined;
  /** False where validations are due and none has been seen, so that their cost is left out. */
  knowsValidation: boolean;
  /** The work of the steps after `from`, up to `to`. */
  between(from: number, to: number): UsageRange;
}

/** Undefined until a step on the kept path has been reported. */
export function projectionOf({ facts, standing }: WholeJob): Projection | undefined {
  const { reports, usage } = standing.claim.path;
  const samples = samplesOf(reports);
  if (samples.length === 0) return undefined;
  const interval = intervalOf(samples, facts.created?.hyperparameters?.eval_interval);
  // Validation can be inside a step's duration with no word of it.
  if (interval && !samples.some(({ validates }) => validates)) {
    for (const sample of samples) sample.validates = sample.step % interval === 0;
  }
  const baseline = reports.find(({ step }) => step === 0);
  const project = (quantity: (work: Work) => number) => projectQuantity({ samples, interval, baseline }, quantity);
  const duration = project((work) => work.duration_ms);
  const graders = usage.graders
    .toSorted((a, b) => b.prompt_tokens + b.completion_tokens - a.prompt_tokens - a.completion_tokens)
    .slice(0, MOST_GRADER_MODELS)
    .map(({ model }) => ({
      model,
      uncached: project(tokensOf(model, (grader) => grader.prompt_tokens - (grader.cached_tokens ?? 0))),
      cached: project(tokensOf(model, (grader) => grader.cached_tokens ?? 0)),
      completion: project(tokensOf(model, (grader) => grader.completion_tokens)),
    }));

  // Longer answers mean more time and more tokens alike, so the ends of the range take every quantity's end.
  const usageAt = (from: number, to: number, deviations: number): Usage => {
    const whole = (quantity: (from: number, to: number) => Expectation): number =>
      to > from ? shifted(quantity(from, to), deviations) : 0;
    return {
      duration_ms: whole(duration),
      graders: graders.map(({ model, uncached, cached, completion }) => ({
        model,
        prompt_tokens: whole(uncached) + whole(cached),
        cached_tokens: whole(cached),
        completion_tokens: whole(completion),
      })),
    };
  };
  return {
    stepsMeasured: samples.length,
    evalInterval: interval,
    knowsValidation: !interval || baseline !== undefined || samples.some(({ validates }) => validates),
    between: (from, to) => ({
      expected: usageAt(from, to, 0),
      low: usageAt(from, to, -NINE_IN_TEN),
      high: usageAt(from, to, NINE_IN_TEN),
    }),
  };
}

/** The kept path's work up to a step. A step whose report has not arrived counts as the steps around it do. */
export function usageUpTo({ standing }: WholeJob, projection: Projection, lastStep: number): UsageRange {
  const { reports, missingSteps } = standing.claim.path;
  const gaps = missingSteps
    .filter(({ first }) => first <= lastStep)
    .map((gap) => ({ ...gap, last: Math.min(gap.last, lastStep) }));
  const before = (gaps[Math.floor(gaps.length / 2)]?.first ?? 1) - 1;
  const reported = sumWork(reports.filter(({ step }) => step <= lastStep));
  return addRanges(exactly(reported), projection.between(before, before + countSteps(gaps)));
}

export function addRanges(...ranges: UsageRange[]): UsageRange {
  const sum = (end: keyof UsageRange): Usage => sumWork(ranges.map((range) => range[end]));
  return { expected: sum('expected'), low: sum('low'), high: sum('high') };
}

export function exactly(usage: Usage): UsageRange {
  return { expected: usage, low: usage, high: usage };
}

/** On a scale of ratios, since work can double more easily than vanish. */
function shifted({ mean, deviation }: Expectation, deviations: number): number {
  return mean > 0 ? Math.round(mean * Math.exp(deviations * Math.sqrt(Math.log(1 + (deviation / mean) ** 2)))) : 0;
}

function tokensOf(model: string, count: (grader: GraderReport) => number): (work: Work) => number {
  return ({ graders = [] }) => graders.reduce((sum, grader) => sum + (grader.model === model ? count(grader) : 0), 0);
}

/** A validation before training happens once, so it is no part of step 1's sample. */
function samplesOf(reports: readonly WorkEvent[]): Sample[] {
  const samples: Sample[] = [];
  for (const report of reports) {
    const latest = samples.at(-1);
    if (report.type === 'step.completed') {
      samples.push({ step: report.step, work: [report], validates: (report.breakdown_ms?.validation ?? 0) > 0 });
    } else if (latest?.step === report.step) {
      latest.work.push(report);
      latest.validates = true;
    }
  }
  return samples;
}

/** The stated interval unless the job belies it, else the usual gap between validations, else the wait for the first. */
function intervalOf(samples: readonly Sample[], stated: unknown): number | undefined {
  const steps = samples.filter(({ validates }) => validates).map(({ step }) => step);
  const gaps = steps.slice(1).map((step, i) => step - (steps[i] ?? 0));
  const usual = gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)];
  const setting = Number(stated);
  const [only = 0] = steps;
  const mayRepeat = 2 * only > (samples.at(-1)?.step ?? 0);
  const isKeptTo = usual === undefined || gaps.includes(setting) || (gaps.length === 1 && Number(steps[1]) === setting);
  if (Number.isInteger(setting) && setting > 0 && isKeptTo) return setting;
  return usual ?? (mayRepeat ? only : undefined);
}

/** The trend of the plain steps, and on top of it what a validation adds, as often as one is due. */
function projectQuantity(
  { samples, interval, baseline }: Measurements,
  quantity: (work: Work) => number,
): (from: number, to: number) => Expectation {
  const pointOf = ({ step, work }: Sample): Point => ({ step, value: work.reduce((sum, w) => sum + quantity(w), 0) });
  const plain = samples.filter(({ validates }) => !validates);
  const isApart = plain.length > 0 && interval !== 1;
  const trend = trendOf((isApart ? plain : samples).map(pointOf));
  const validating = isApart ? samples.filter(({ validates }) => validates) : [];
  // Until the first is due, the validation before training is the only sign of what one takes.
  const standIn = baseline && isApart ? [{ step: 1, value: trend(0, 1).mean + quantity(baseline) }] : [];
  const extra = extraOf(validating.length > 0 ? thinned(validating, MOST_VALIDATIONS).map(pointOf) : standIn, trend);
  const phase = validating.at(-1)?.step ?? 0;

  return (from, to) => {
    const { mean, deviation } = trend(from, to);
    const due = interval ? Math.floor((to - phase) / interval) - Math.floor((from - phase) / interval) : 0;
    // A validation samples from the same model, so it slows down as the steps do.
    const growth = extra.beside > 0 ? mean / extra.beside : 1;
    const total = mean * (to - from) + due * extra.mean * growth;
    const ofTrend = mean > 0 ? (total * deviation) / mean : 0;
    return { mean: total, deviation: Math.hypot(ofTrend, due * extra.deviation * growth) };
  };
}

/** What a validation adds to its step, and what the steps `beside` those validations came to. */
function extraOf(points: readonly Point[], trend: ReturnType<typeof trendOf>): Expectation & { beside: number } {
  if (points.length === 0) return { mean: 0, deviation: 0, beside: 0 };
  const plain = points.map(({ step }) => trend(step - 1, step).mean);
  const extras = points.map(({ value }, i) => value - (plain[i] ?? 0));
  const mean = Math.max(meanOf(extras), 0);
  const variance = meanOf(extras.map((extra) => (extra - mean) ** 2)) + (VALIDATION_SCATTER * mean) ** 2;
  return { mean, deviation: Math.sqrt(variance / points.length), beside: meanOf(plain) };
}
