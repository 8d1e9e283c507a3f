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
  /** The latest end of any report. A corrected report ends at its revision's time. */
  lastEnded: number;
  /** When the latest step ended, and when the validations since then were under way. */
  stepEnded: number;
  validating: Interval;
  longestStep: Interval;
  /** Two steps are dated less than a second apart, or in the wrong order. Weights are not updated like that. */
  hasBunchedSteps: boolean;
  /** The most of each meter that any one step, and any one validation, has used. */
  peakStep: Usage;
  peakValidation: Usage;
  /** The quantities that have risen at every step, as at the first and at the latest. Null before the first step. */
  rising: { first: Usage; last: Usage; firstClockMs: number; lastClockMs: number } | null;
  /** Steps that report far less than the clock time since the report before, and the time that they leave out. */
  shortSteps: number;
  unreportedMs: number;
}

const NO_TIME: Interval = { began: 0, ended: 0 };

export const NO_PROFILE: Profile = {
  lastEnded: 0,
  stepEnded: 0,
  validating: NO_TIME,
  longestStep: NO_TIME,
  hasBunchedSteps: false,
  peakStep: NO_USAGE,
  peakValidation: NO_USAGE,
  rising: null,
  shortSteps: 0,
  unreportedMs: 0,
};

const NOTHING_RISES = { first: NO_USAGE, last: NO_USAGE, firstClockMs: 0, lastClockMs: 0 };
/** Seconds that are sent as milliseconds make the clock time a thousand times the reported time. */
const SHORT_STEP_RATIO = 20;

/**
 * A report's time, less what lies within earlier reports. Reports come in the order of their steps, and an asynchronous
 * trainer's validation can end after later steps have.
 */
export function clockMsOf({ lastEnded, stepEnded, validating }: Profile, report: Current<WorkEvent>): number {
  const ended = report.revisedAt ?? report.time;
  const began = Math.max(ended - report.duration_ms, report.type === 'step.completed' ? stepEnded : lastEnded);
  return msOutside(validating, began, ended);
}

function msOutside(taken: Interval, began: number, ended: number): number {
  const takenMs = Math.min(ended, taken.ended) - Math.max(began, taken.began);
  return Math.max(ended - began - Math.max(takenMs, 0), 0);
}

export function withReport(before: Profile, report: Current<WorkEvent>, usage: Usage, clockMs: number): Profile {
  const { time, duration_ms } = report;
  const ended = report.revisedAt ?? time;
  const lastEnded = Math.max(before.lastEnded, ended);
  if (report.type !== 'step.completed') {
    const began = before.validating.ended > before.stepEnded ? before.validating.began : ended - clockMs;
    const peakValidation = peakOf(before.peakValidation, usage);
    return { ...before, lastEnded, validating: clockMs > 0 ? { began, ended } : before.validating, peakValidation };
  }
  const sinceMs = before.rising ? msOutside(before.validating, before.stepEnded, time) : 0;
  const isShort = duration_ms * SHORT_STEP_RATIO < sinceMs;
  const isLongest = duration_ms > before.longestStep.ended - before.longestStep.began;
  return {
    lastEnded,
    stepEnded: time,
    validating: before.validating,
    longestStep: isLongest ? { began: time - duration_ms, ended: time } : before.longestStep,
    hasBunchedSteps: before.hasBunchedSteps || time - before.stepEnded < SECOND_MS,
    peakStep: peakOf(before.peakStep, usage),
    peakValidation: before.peakValidation,
    rising: stillRising(before.rising, usage, clockMs),
    shortSteps: before.shortSteps + Number(isShort),
    unreportedMs: before.unreportedMs + (isShort ? sinceMs - duration_ms : 0),
  };
}

/** The larger quantity of each meter. */
function peakOf(peak: Usage, usage: Usage): Usage {
  let higher = peak;
  for (const [meter, quantity] of usage) {
    if (quantity > (peak.get(meter) ?? 0n)) higher = new Map(higher).set(meter, quantity);
  }
  return higher;
}

function stillRising(before: Profile['rising'], usage: Usage, clockMs: number): Profile['rising'] {
  if (!before) return { first: usage, last: usage, firstClockMs: clockMs, lastClockMs: clockMs };
  if (before.last.size === 0) return before;
  const last = new Map([...usage].filter(([meter, quantity]) => quantity > (before.last.get(meter) ?? quantity)));
  return last.size === 0 ? NOTHING_RISES : { ...before, last, lastClockMs: clockMs };
}
