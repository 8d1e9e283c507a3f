import type { Current } from '../events/notes.ts';
import type { WorkEvent } from '../events/schema.ts';
import { FURTHER_METERS, isTime, type MeterKey, MOST_METERS, soldAs } from '../metering/meters.ts';
import { NO_USAGE, sumUsage, type Usage, usageOf } from '../metering/usage.ts';
import { type RisingSeries, stillRising } from './rising.ts';

/** What the rules ask about an attempt's reports beyond their sum. It is carried forward one report at a time. */
export interface Profile {
  /** When the latest step began. A validation inside a step is no part of its duration, so the step began that much earlier. */
  stepBegan: number;
  /** When the latest step ended, and the latest report of any kind. */
  stepEnded: number;
  lastEnded: number;
  /** The latest step's time, as far as it lies after the step before. */
  stepClockMs: number;
  /** The most of each meter that any one step has used, and that the validations of any one step have used together. */
  peakStep: Usage;
  peakValidation: Usage;
  /** The validations of the latest step that had any, and the first few of their names. */
  latestValidations: { step: number; usage: Usage; names: string[] };
  rising: RisingSeries;
  /** Steps that report far less than the clock time since the report before, and the time that they leave out. */
  shortSteps: number;
  unreportedMs: number;
  /** Some step has come from the platform, and not only from a job's key. */
  hasPlatformSteps: boolean;
}

export const NO_PROFILE: Profile = {
  stepBegan: 0,
  stepEnded: 0,
  lastEnded: 0,
  stepClockMs: 0,
  peakStep: NO_USAGE,
  peakValidation: NO_USAGE,
  latestValidations: { step: 0, usage: NO_USAGE, names: [] },
  rising: {},
  shortSteps: 0,
  unreportedMs: 0,
  hasPlatformSteps: false,
};

const MOST_NAMES_KEPT = 8;

/** Seconds that are sent as milliseconds make the clock time a thousand times the reported time. */
export const SHORT_STEP_RATIO = 20;

/** Reports come in the order of their steps. */
export function withReport(before: Profile, report: Current<WorkEvent>, usage: Usage, isOverlapping: boolean): Profile {
  const { time, duration_ms, step } = report;
  const lastEnded = Math.max(before.lastEnded, time);
  if (report.type === 'validation.completed') {
    const earlier = before.latestValidations.step === step ? before.latestValidations : NO_PROFILE.latestValidations;
    const together = sumUsage([earlier.usage, usage]);
    const names = [...earlier.names, ...(report.name ? [report.name] : [])].slice(0, MOST_NAMES_KEPT);
    // One before training is of another kind: the base model's answers may be far shorter than any later ones.
    const series = `validation ${report.name ?? ''}`;
    // Beside training, a validation's duration says little of its size. The pace of the steps says more.
    const clockMs = isOverlapping ? before.stepClockMs : duration_ms;
    return {
      ...before,
      stepBegan: before.stepBegan - (time <= before.stepEnded ? duration_ms : 0),
      lastEnded,
      peakValidation: peakOf(before.peakValidation, together),
      latestValidations: { step, usage: together, names },
      rising: step === 0 ? before.rising : stillRising(before.rising, series, usage, clockMs),
    };
  }
  // An asynchronous trainer's validation can end after later steps have.
  const sinceMs = before.stepEnded > 0 ? time - (before.lastEnded <= time ? before.lastEnded : before.stepEnded) : 0;
  const isShort = duration_ms * SHORT_STEP_RATIO < sinceMs;
  // Where steps overlap, their pace says more of their size than their durations do.
  const isPaced = isOverlapping && before.stepEnded > 0;
  const clockMs = Math.max(Math.min(isPaced ? Infinity : duration_ms, time - before.stepEnded), 0);
  return {
    stepBegan: time - duration_ms,
    stepEnded: time,
    lastEnded,
    stepClockMs: clockMs,
    peakStep: peakOf(before.peakStep, usage),
    peakValidation: before.peakValidation,
    latestValidations: before.latestValidations,
    // The shorter of two steps, since a pause or a slow save lengthens one of them.
    rising: stillRising(
      before.rising,
      'step',
      usage,
      Math.min(clockMs, before.stepClockMs || Infinity),
      step > 1 && before.stepEnded === 0,
    ),
    shortSteps: before.shortSteps + Number(isShort),
    unreportedMs: before.unreportedMs + (isShort ? sinceMs - duration_ms : 0),
    hasPlatformSteps: before.hasPlatformSteps || !report.byJobKey,
  };
}

/** The larger quantity of each meter. */
function peakOf(peak: Usage, usage: Usage): Usage {
  let higher: Map<MeterKey, bigint> | undefined;
  for (const [meter, quantity] of usage) {
    if (quantity <= (peak.get(meter) ?? 0n)) continue;
    higher ??= new Map(peak);
    higher.set(meter, quantity);
  }
  return higher ?? peak;
}

/** Worked out once for each peak, which soon stops changing. */
const namesByPeak = new WeakMap<Usage, Set<string>>();

function namesIn(peak: Usage): Set<string> {
  const names = namesByPeak.get(peak) ?? new Set([...peak.keys()].filter((key) => !isTime(key)).map(soldAs));
  namesByPeak.set(peak, names);
  return names;
}

/** A report's usage. Any meter or grader past the most that its attempt may name is counted under `FURTHER_METERS`. */
export function usageAfter({ peakStep, peakValidation }: Profile, report: WorkEvent): Usage {
  const usage = usageOf(report);
  if (peakStep.size + peakValidation.size + usage.size <= MOST_METERS) return usage;
  const names = new Set([...namesIn(peakStep), ...namesIn(peakValidation)]);
  const counted = [...usage].map(([key, quantity]): Usage => {
    if (!isTime(key) && names.size < MOST_METERS) names.add(soldAs(key));
    return new Map([[isTime(key) || names.has(soldAs(key)) ? key : `${key[0]}:${FURTHER_METERS}`, quantity]]);
  });
  return sumUsage(counted);
}
