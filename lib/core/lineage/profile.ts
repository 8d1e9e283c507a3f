import type { Current } from '../events/revisions.ts';
import type { WorkEvent } from '../events/schema.ts';
import { NO_USAGE, type Usage } from '../metering/usage.ts';
import { SECOND_MS } from '../time.ts';

interface Interval {
  began: number;
  ended: number;
}

/** What the rules ask about an attempt's reports beyond their sum. It is carried forward one report at a time. */
export interface Profile {
  /** From the earliest beginning of any report to the latest end. Null before the first. */
  span: Interval | null;
  /** A report whose duration was corrected may have run until the correction's time. This is the latest of those. */
  lastRevised: number;
  /** The reports' durations together, each corrected one counted only as far as it fits at its first time. */
  reportedMs: number;
  /** The most by which `reportedMs` has passed `span` at any step. An idle hour later on does not lessen it. */
  mostExcessMs: number;
  /** When the latest step ended, and when the validations since then were under way. */
  stepEnded: number;
  validating: Interval;
  longestStep: Interval;
  longestValidation: Interval;
  /** Two steps are dated less than a second apart, or in the wrong order. Weights are not updated like that. */
  hasBunchedSteps: boolean;
  /** The most of each meter that any one step, and any one validation, has used. */
  peakStep: Usage;
  peakValidation: Usage;
  /** Null before the first step, and the first validation. */
  rising: Rising | null;
  risingInValidations: Rising | null;
  /** Steps that report far less than the clock time since the report before, and the time that they leave out. */
  shortSteps: number;
  unreportedMs: number;
}

/** The quantities that rose from the first step that reported them to the second, and have not fallen since. */
export interface Rising {
  first: Usage;
  last: Usage;
  /** How many steps have set a new high, the first included. */
  highs: Usage;
  /** The time on the clock of the attempt's first step, and of the latest to set a new high. */
  firstClockMs: number;
  lastClockMs: number;
}

const NO_TIME: Interval = { began: 0, ended: 0 };

export const NO_PROFILE: Profile = {
  span: null,
  lastRevised: 0,
  reportedMs: 0,
  mostExcessMs: 0,
  stepEnded: 0,
  validating: NO_TIME,
  longestStep: NO_TIME,
  longestValidation: NO_TIME,
  hasBunchedSteps: false,
  peakStep: NO_USAGE,
  peakValidation: NO_USAGE,
  rising: null,
  risingInValidations: null,
  shortSteps: 0,
  unreportedMs: 0,
};

/** Seconds that are sent as milliseconds make the clock time a thousand times the reported time. */
const SHORT_STEP_RATIO = 20;

/**
 * A report's time, less what lies within earlier reports. Reports come in the order of their steps, and an asynchronous
 * trainer's validation can end after later steps have.
 */
export function clockMsOf({ span, stepEnded, validating }: Profile, { type, time, duration_ms }: WorkEvent): number {
  const began = Math.max(time - duration_ms, type === 'step.completed' ? stepEnded : (span?.ended ?? 0));
  return msOutside(validating, began, time);
}

function msOutside(taken: Interval, began: number, ended: number): number {
  const takenMs = Math.min(ended, taken.ended) - Math.max(began, taken.began);
  return Math.max(ended - began - Math.max(takenMs, 0), 0);
}

export function withReport(before: Profile, report: Current<WorkEvent>, usage: Usage, clockMs: number): Profile {
  const { time, duration_ms, revisedAt } = report;
  const span = {
    began: Math.min(before.span?.began ?? Infinity, time - duration_ms),
    ended: Math.max(before.span?.ended ?? 0, time),
  };
  const lastRevised = Math.max(before.lastRevised, revisedAt ?? 0);
  const reportedMs = before.reportedMs + (revisedAt ? clockMs : duration_ms);
  if (report.type !== 'step.completed') {
    const began = before.validating.ended > before.stepEnded ? before.validating.began : time - clockMs;
    const peakValidation = peakOf(before.peakValidation, usage);
    const validating = clockMs > 0 ? { began, ended: time } : before.validating;
    const longestValidation = longerOf(before.longestValidation, report);
    // One before training is of another kind: the base model's answers may be far shorter than any later ones.
    const risingInValidations =
      report.step === 0
        ? null
        : stillRising(
            before.risingInValidations,
            before.risingInValidations ? before.peakValidation : NO_USAGE,
            usage,
            clockMs,
          );
    return {
      ...before,
      span,
      lastRevised,
      reportedMs,
      validating,
      peakValidation,
      longestValidation,
      risingInValidations,
    };
  }
  const sinceMs = before.rising ? msOutside(before.validating, before.stepEnded, time) : 0;
  const isShort = duration_ms * SHORT_STEP_RATIO < sinceMs;
  return {
    span,
    lastRevised,
    reportedMs,
    mostExcessMs: Math.max(before.mostExcessMs, reportedMs - (span.ended - span.began)),
    stepEnded: time,
    validating: before.validating,
    longestStep: longerOf(before.longestStep, report),
    longestValidation: before.longestValidation,
    hasBunchedSteps: before.hasBunchedSteps || time - before.stepEnded < SECOND_MS,
    peakStep: peakOf(before.peakStep, usage),
    peakValidation: before.peakValidation,
    rising: stillRising(before.rising, before.peakStep, usage, clockMs),
    risingInValidations: before.risingInValidations,
    shortSteps: before.shortSteps + Number(isShort),
    unreportedMs: before.unreportedMs + (isShort ? sinceMs - duration_ms : 0),
  };
}

function longerOf(longest: Interval, { time, duration_ms }: WorkEvent): Interval {
  return duration_ms > longest.ended - longest.began ? { began: time - duration_ms, ended: time } : longest;
}

/** The larger quantity of each meter. */
function peakOf(peak: Usage, usage: Usage): Usage {
  let higher = peak;
  for (const [meter, quantity] of usage) {
    if (quantity > (peak.get(meter) ?? 0n)) higher = new Map(higher).set(meter, quantity);
  }
  return higher;
}

/** A running total may start late, be left out of a step, or stand still for one. It never falls. */
function stillRising(rising: Rising | null, peak: Usage, usage: Usage, clockMs: number): Rising {
  // Most attempts soon have nothing that rises, and their steps then cost nothing here.
  if (rising?.last.size === 0 && [...usage.keys()].every((meter) => peak.has(meter))) return rising;
  const [first, last, highs] = [new Map(rising?.first), new Map(rising?.last), new Map(rising?.highs)];
  let lastClockMs = rising?.lastClockMs ?? 0;
  for (const [meter, quantity] of usage) {
    if (!peak.has(meter)) first.set(meter, quantity);
    else if (quantity < (last.get(meter) ?? 0n) || quantity === first.get(meter))
      for (const figures of [first, last, highs]) figures.delete(meter);
    if (!first.has(meter) || quantity === last.get(meter)) continue;
    last.set(meter, quantity);
    highs.set(meter, (highs.get(meter) ?? 0n) + 1n);
    lastClockMs = clockMs;
  }
  return { first, last, highs, firstClockMs: rising?.firstClockMs ?? clockMs, lastClockMs };
}
