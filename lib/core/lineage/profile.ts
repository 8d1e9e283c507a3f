import type { Current } from '../events/revisions.ts';
import type { WorkEvent } from '../events/schema.ts';
import { NO_USAGE, type Usage } from '../metering/usage.ts';

/** What the rules ask about an attempt's reports beyond their sum. It is carried forward one report at a time. */
export interface Profile {
  /** The latest end of any report. A corrected report ends at its revision's time. */
  lastEnded: number;
  /** The most of each meter that any one step, and any one validation, has used. */
  peakStep: Usage;
  peakValidation: Usage;
  /** The quantities that have risen at every step, as at the first and at the latest. Null before the first step. */
  rising: { first: Usage; last: Usage; firstClockMs: number; lastClockMs: number } | null;
  /** Steps that report far less than the clock time since the report before, and the time that they leave out. */
  shortSteps: number;
  unreportedMs: number;
}

export const NO_PROFILE: Profile = {
  lastEnded: 0,
  peakStep: NO_USAGE,
  peakValidation: NO_USAGE,
  rising: null,
  shortSteps: 0,
  unreportedMs: 0,
};

const NOTHING_RISES = { first: NO_USAGE, last: NO_USAGE, firstClockMs: 0, lastClockMs: 0 };
/** Seconds that are sent as milliseconds make the clock time a thousand times the reported time. */
const SHORT_STEP_RATIO = 20;

export function withReport(before: Profile, report: Current<WorkEvent>, usage: Usage, clockMs: number): Profile {
  const lastEnded = Math.max(before.lastEnded, report.revisedAt ?? report.time);
  if (report.type !== 'step.completed')
    return { ...before, lastEnded, peakValidation: peakOf(before.peakValidation, usage) };
  const sinceMs = before.rising ? report.time - before.lastEnded : 0;
  const isShort = report.duration_ms * SHORT_STEP_RATIO < sinceMs;
  return {
    lastEnded,
    peakStep: peakOf(before.peakStep, usage),
    peakValidation: before.peakValidation,
    rising: stillRising(before.rising, usage, clockMs),
    shortSteps: before.shortSteps + Number(isShort),
    unreportedMs: before.unreportedMs + (isShort ? sinceMs - report.duration_ms : 0),
  };
}

/** The larger quantity of each meter. */
export function peakOf(peak: Usage, usage: Usage): Usage {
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
