import type { WorkEvent } from '../../core/events/schema.ts';
import { countSteps } from '../../core/lineage/position.ts';
import { type MeterKey, MILLISECONDS, onAttempt, sumWork, type Usage, usageOf } from '../../core/metering/usage.ts';
import { counted } from '../../core/wording.ts';
import { LATEST_VALIDATIONS } from '../condensed-reports.ts';
import type { Progress } from './progress.ts';
import { rangeOf, type UsageRange } from './range.ts';
import { type Expectation, meanOf, trendOf } from './trend.ts';

/** A kept step, with the validation at it. */
interface Sample {
  step: number;
  usage: Usage;
  validates: boolean;
}

/** Nine in ten of a normal distribution lie within this many standard deviations. */
const NINE_IN_TEN = 1.645;
/** A job that names a new meter at every step must not make the forecast quadratic. The largest are projected. */
const MOST_METERS = 128;
/** How much one validation is taken to differ from the next, beyond what those so far show. */
const VALIDATION_SCATTER = 0.15;

export interface Projection {
  description: string;
  /** Steps between validations, where the job has a rhythm. */
  evalInterval: number | undefined;
  /** The work of the steps after `from`, up to `to`, on the hardware of the latest. */
  between(from: number, to: number): UsageRange;
  /** That of the kept steps whose reports have not arrived, each counted as the steps around it are. */
  unreportedUpTo(step: number): UsageRange;
}

/** Undefined until a step on the kept path has been reported. */
export function projectionOf({ job, reports, keptSteps, missingSteps, hardwareOf }: Progress): Projection | undefined {
  const samples = samplesOf(reports.filter(({ isSum }) => !isSum));
  if (samples.length === 0) return undefined;
  const interval = intervalOf(samples, job.hyperparameters.eval_interval);
  // Validation can be inside a step's duration with no word of it.
  if (interval && !samples.some(({ validates }) => validates)) {
    for (const sample of samples) sample.validates = sample.step % interval === 0;
  }
  const first = reports.find(({ step }) => step === 0);
  const largest = [...sumWork(reports)].sort(([, a], [, b]) => Number(b - a)).slice(0, MOST_METERS);
  const meters = [...new Set([MILLISECONDS, ...largest.map(([key]) => key)])].map(
    (key) => [key, projectMeter(key, samples, interval, first && usageOf(first))] as const,
  );

  const hardware = hardwareOf(reports.at(-1)?.attempt ?? 1);
  // Longer answers mean more time and more tokens alike, so each end of the range takes every meter's end.
  const between = (from: number, to: number): UsageRange =>
    rangeOf((_, side) => {
      const quantities = to > from ? meters.map(([key, meter]) => [key, shifted(meter(from, to), side)] as const) : [];
      return onAttempt(new Map(quantities.filter(([, quantity]) => quantity > 0n)), hardware);
    });
  const rhythm = interval ? `, with a validation every ${counted(interval, 'step')}` : '';
  const isKnown = !interval || first || samples.some(({ validates }) => validates);
  const validation = isKnown ? rhythm : '. No validation has run yet, so their cost is unknown and left out';
  return {
    description: `the trend of the ${counted(keptSteps, 'step')} kept${validation}`,
    evalInterval: interval,
    between,
    unreportedUpTo(step) {
      const gaps = missingSteps
        .filter((gap) => gap.first <= step)
        .map((gap) => ({ ...gap, last: Math.min(gap.last, step) }));
      const before = (gaps[Math.floor(gaps.length / 2)]?.first ?? 1) - 1;
      return between(before, before + countSteps(gaps));
    },
  };
}

/** On a scale of ratios, since work can double more easily than vanish. */
function shifted({ mean, deviation }: Expectation, side: number): bigint {
  const ratio = Math.exp(side * NINE_IN_TEN * Math.sqrt(Math.log(1 + (deviation / mean) ** 2)));
  return mean > 0 ? BigInt(Math.round(mean * ratio)) : 0n;
}

/** A validation whose step has not been reported, as is the one before training, is in no sample. */
function samplesOf(reports: readonly WorkEvent[]): Sample[] {
  return [...Map.groupBy(reports, ({ step }) => step)].flatMap(([step, atStep]) => {
    const own = atStep.find((report) => report.type === 'step.completed');
    return own ? { step, usage: sumWork(atStep), validates: atStep.length > 1 || !!own.breakdown_ms?.validation } : [];
  });
}

/** The stated interval unless the job belies it, else the usual gap between the latest validations, else the wait for the first. */
function intervalOf(samples: readonly Sample[], stated: unknown): number | undefined {
  const steps = samples
    .filter(({ validates }) => validates)
    .map(({ step }) => step)
    .slice(-LATEST_VALIDATIONS);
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
function projectMeter(
  key: MeterKey,
  samples: readonly Sample[],
  interval: number | undefined,
  beforeTraining: Usage | undefined,
): (from: number, to: number) => Expectation {
  const isApart = interval !== 1 && samples.some(({ validates }) => !validates);
  const points = samples.map(({ step, usage, validates }) => ({
    step,
    value: Number(usage.get(key) ?? 0),
    validates: isApart && validates,
  }));
  const trend = trendOf(points.filter(({ validates }) => !validates));
  const plainAt = ({ step }: { step: number }): number => trend(step - 1, step).mean;
  const validating = points.filter(({ validates }) => validates);
  const phase = validating.at(-1)?.step ?? 0;
  // Until the first is due, the validation before training is the only sign of what one takes.
  const standIn = isApart ? Number(beforeTraining?.get(key) ?? 0) : 0;
  const extras = validating.length > 0 ? validating.map((point) => point.value - plainAt(point)) : [standIn];
  const beside = meanOf((validating.length > 0 ? validating : [{ step: 1 }]).map(plainAt));
  const extra = Math.max(meanOf(extras), 0);
  const variance =
    (meanOf(extras.map((each) => (each - extra) ** 2)) + (VALIDATION_SCATTER * extra) ** 2) / extras.length;

  return (from, to) => {
    const { mean, deviation } = trend(from, to);
    const due = interval ? Math.floor((to - phase) / interval) - Math.floor((from - phase) / interval) : 0;
    // A validation samples from the same model, so it slows down as the steps do.
    const growth = beside > 0 ? mean / beside : 1;
    const total = mean * (to - from) + due * extra * growth;
    const ofTrend = mean > 0 ? (total * deviation) / mean : 0;
    return { mean: total, deviation: Math.hypot(ofTrend, due * Math.sqrt(variance) * growth) };
  };
}
