import { groupBy } from '../group-by.ts';
import type { Work } from '../metering/usage.ts';
import {
  durationMsOf,
  type MeterKey,
  MILLISECONDS,
  onAttempt,
  sumUsage,
  type Usage,
  usageOf,
} from '../metering/usage.ts';
import { MINUTE_MS } from '../time.ts';
import type { Attempt, JobLog } from './job-log.ts';
import { type Run, totalOf } from './runs.ts';

/** What two clocks, or a clock and a stopwatch, may honestly differ by. */
export const CLOCK_ALLOWANCE_MS = 10 * MINUTE_MS;

/** An attempt whose reports add up to more time than they span, in all or up to any of its steps. */
export interface Overlap {
  reportedMs: number;
  /** The time on the clock in which any of them was under way. */
  spanMs: number;
  /**
   * Each report can be true, as an asynchronous trainer's are when it works on several steps at once: none began before
   * the attempt did, or took most of its time, and its steps end one after another.
   */
  isConcurrent: boolean;
}

export function overlapOf({ started, runs }: Attempt): Overlap | undefined {
  const profile = runs.at(-1)?.profile;
  if (!profile?.span) return undefined;
  const { began, ended } = profile.span;
  const reportedMs = runs.reduce((sum, { usage }) => sum + durationMsOf(usage), 0);
  const excessMs = Math.max(reportedMs - (Math.max(ended, profile.lastRevised) - began), profile.mostExcessMs);
  if (excessMs <= CLOCK_ALLOWANCE_MS) return undefined;
  const spanMs = Math.min(ended - began, totalOf(runs, 'clockMs'));
  const longestMs = Math.max(durationMsOf(profile.peakStep), durationMsOf(profile.peakValidation));
  const beganInTime = started !== undefined && began >= started.time - MINUTE_MS;
  const isConcurrent = beganInTime && 2 * longestMs <= spanMs && !profile.hasBunchedSteps;
  return { reportedMs, spanMs, isConcurrent };
}

/**
 * What some of a job's runs have used: each attempt's on its own hardware. Time in which an attempt had several
 * reports under way counts once. Only the meters that `counts` picks are added.
 */
export function usageIn(
  log: JobLog,
  runs: readonly Run[],
  counts?: (attempt: number, meter: MeterKey) => boolean,
): Usage {
  const ofAttempt = ([number, own]: [number, Run[]]): Usage => {
    const usage = new Map(own.length > 1 ? sumUsage(own.map((run) => run.usage)) : own[0]?.usage);
    const attempt = log.attempts.get(number);
    if (attempt && overlapOf(attempt)?.isConcurrent) usage.set(MILLISECONDS, BigInt(totalOf(own, 'clockMs')));
    for (const [meter, quantity] of usage) if (quantity <= 0n || counts?.(number, meter) === false) usage.delete(meter);
    return onAttempt(usage, attempt?.started);
  };
  return sumUsage([...groupBy(runs, ({ attempt }) => attempt)].map(ofAttempt));
}

/** What one report, or the part of a step that a cancellation cut short, has used on its attempt's hardware. */
export function usageOfReport(
  log: JobLog,
  work: Work & { attempt: number },
  counts?: (meter: MeterKey) => boolean,
): Usage {
  const counted = [...usageOf(work)].filter(([meter]) => counts?.(meter) ?? true);
  return onAttempt(new Map(counted), log.attempts.get(work.attempt)?.started);
}
