import { BehindSummary, type Facts, type PathTotals } from '../events/job-log.ts';
import type { WorkEvent } from '../events/schema.ts';
import { sumUsage, sumWork, unpackUsage } from '../metering/usage.ts';
import { BASE_MODEL, comparePositions, isAtOrBefore, type Position, type StepRange } from './position.ts';

export interface Path extends PathTotals {
  /** Oldest first, one for each attempt. With a summary, only what lies after it. */
  stretches: StepRange[];
  /** The steps and validations of `stretches`, in order. */
  reports: WorkEvent[];
}

interface Walk {
  stretches: StepRange[];
  missingStart: number | null;
  /** Where the walk met its bound, if it did. */
  stoppedAt: Position | null;
}

/** Follows the model's history back from `end`: to the base model, to an unreported start, or to `bound`. */
export function walkBack(facts: Facts, end: Position, bound: Position | undefined): Walk {
  const walk: Walk = { stretches: [], missingStart: null, stoppedAt: null };
  let { attempt, step } = end;
  while (step > 0) {
    if (isAtOrBefore({ attempt, step }, bound)) {
      walk.stoppedAt = { attempt, step };
      break;
    }
    const started = facts.attempts.get(attempt)?.started;
    if (!started && attempt > 1) walk.missingStart = attempt;
    const from = started?.from ?? BASE_MODEL;
    if (step <= from.step) {
      attempt = from.attempt;
      continue;
    }
    const after = attempt === bound?.attempt ? Math.max(from.step, bound.step) : from.step;
    walk.stretches.push({ attempt, first: after + 1, last: step });
    step = after;
  }
  walk.stretches.reverse();
  return walk;
}

/** The work that made the model at `end`. Validations timed after `validatedBy` are left out. */
export function pathTo(facts: Facts, end: Position, validatedBy = Infinity): Path {
  const { stretches, missingStart, stoppedAt } = walkBack(facts, end, facts.summary?.upTo);
  const earlier = stoppedAt && facts.summary?.paths.find(({ to }) => comparePositions(to, stoppedAt) === 0);
  if (stoppedAt && !earlier) throw new BehindSummary();

  const reports: WorkEvent[] = [];
  const missingSteps = [...(earlier?.missingSteps ?? [])];
  for (const { attempt, first, last } of stretches) {
    const known = facts.attempts.get(attempt);
    // A validation before training goes with step 1.
    for (let step = first === 1 ? 0 : first; step <= last; step++) {
      const completed = known?.steps.get(step);
      const validation = known?.validations.get(step);
      if (completed) reports.push(completed);
      // Without its start, nobody knows which steps an attempt owes.
      else if (step > 0 && attempt !== missingStart) addStep(missingSteps, attempt, step);
      if (validation && validation.time <= validatedBy) reports.push(validation);
    }
  }
  const usage = earlier ? sumUsage([unpackUsage(earlier.usage), sumWork(reports)]) : sumWork(reports);
  return { usage, missingSteps, missingStart: earlier?.missingStart ?? missingStart, stretches, reports };
}

function addStep(ranges: StepRange[], attempt: number, step: number): void {
  const latest = ranges.at(-1);
  if (latest?.attempt === attempt && latest.last === step - 1) ranges[ranges.length - 1] = { ...latest, last: step };
  else ranges.push({ attempt, first: step, last: step });
}
