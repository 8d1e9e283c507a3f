import type { Activity, Attempt, Facts } from '../events/job-log.ts';
import type { WorkEvent } from '../events/schema.ts';
import { sumUsage, sumWork, type Usage, unpackUsage } from '../metering/usage.ts';
import type { Position } from './position.ts';

/** Every step and validation in `facts`, kept or lost, but for those that a summary stands in for. */
export function workReports(facts: Facts): WorkEvent[] {
  const reports: WorkEvent[] = [];
  for (const { steps, validations } of facts.attempts.values()) {
    for (const step of steps.values()) reports.push(step);
    for (const validation of validations.values()) reports.push(validation);
  }
  return reports;
}

export function reportedUsage(facts: Facts): Usage {
  const recent = sumWork(workReports(facts));
  return facts.summary ? sumUsage([unpackUsage(facts.summary.reported), recent]) : recent;
}

export function activityOf(facts: Facts): Activity {
  let { began, ended, heard } = facts.summary?.activity ?? { began: 0, ended: 0, heard: 0 };
  for (const { started, failed, steps, validations } of facts.attempts.values()) {
    began = Math.max(began, started?.time ?? 0);
    ended = Math.max(ended, failed?.time ?? 0);
    for (const step of steps.values()) {
      began = Math.max(began, step.time - step.duration_ms);
      ended = Math.max(ended, step.time);
    }
    for (const validation of validations.values()) heard = Math.max(heard, validation.time);
  }
  return { began, ended, heard: Math.max(heard, began, ended) };
}

/** The highest known attempt and its highest step, or step 0 before its first. A validation makes no attempt known. */
export function frontierOf(facts: Facts): Position | null {
  let attempt = 0;
  for (const [number, { started, failed, steps }] of facts.attempts) {
    if (started || failed || steps.size > 0) attempt = Math.max(attempt, number);
  }
  const steps = facts.attempts.get(attempt)?.steps;
  return steps ? { attempt, step: highest(steps.keys()) } : null;
}

export function highest(numbers: Iterable<number>): number {
  let most = 0;
  for (const number of numbers) most = Math.max(most, number);
  return most;
}

/** The same facts with only those workers' reports that pass. */
export function onlyReports(
  facts: Facts,
  passes: (report: { attempt: number; step?: number; time: number }) => boolean,
): Facts {
  const attempts = new Map<number, Attempt>();
  for (const [number, { started, failed, steps, validations }] of facts.attempts) {
    attempts.set(number, {
      ...(started && passes(started) && { started }),
      ...(failed && passes(failed) && { failed }),
      steps: new Map([...steps].filter(([, step]) => passes(step))),
      validations: new Map([...validations].filter(([, validation]) => passes(validation))),
    });
  }
  return { ...facts, attempts };
}
