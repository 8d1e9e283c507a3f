import type { JobLog } from '../../core/lineage/job-log.ts';
import { runsByAttempt, timeIn, usageAdded, usageIn, usageOnClock } from '../../core/lineage/run-usage.ts';
import type { Run } from '../../core/lineage/runs.ts';
import type { Usage } from '../../core/metering/usage.ts';

/** The attempts whose time is billed by the clock, and not as the sum of their reports. */
export function attemptsOnClock(log: JobLog, kept: readonly Run[]): Set<number> {
  const bounded = runsByAttempt(log, kept).filter(([attempt, own]) => timeIn(log, attempt, own).excessMs > 0);
  const overlapping = [...log.attempts.values()].filter(({ started }) => started?.overlapping);
  return new Set([...bounded.map(([attempt]) => attempt), ...overlapping].map(({ number }) => number));
}

/**
 * The usage of each part of a job's work, so that the parts add up to the bill and to what was lost. A part is some runs of
 * one attempt with one fate. Time that two parts both cover goes to the earlier, and to kept work before lost work.
 */
export function usageOfParts(log: JobLog, parts: readonly Run[][], kept: readonly Run[]): Map<Run[], Usage> {
  const [isKept, onClock] = [new Set(kept), attemptsOnClock(log, kept)];
  const isLost = (part: Run[]): boolean => !isKept.has(part[0] as Run);
  const counted = new Map<number, Run[]>();
  const usages = parts
    .toSorted((a, b) => Number(isLost(a)) - Number(isLost(b)))
    .map((part): [Run[], Usage] => {
      const { attempt } = part[0] as Run;
      if (!onClock.has(attempt)) return [part, usageIn(log, part)];
      const earlier = counted.get(attempt) ?? [];
      counted.set(attempt, [...earlier, ...part]);
      return [part, usageAdded(log, earlier, part, isLost(part) ? usageIn : usageOnClock)];
    });
  return new Map(usages);
}
