import type { EventOf } from '../events/schema.ts';
import { CLOCK_ALLOWANCE_MS, TIME_TO_STOP_MS } from './allowances.ts';
import type { Attempt, JobLog } from './job-log.ts';
import { earliestOf, lastEndOf } from './runs.ts';

/** What ends an attempt: a failure, or the start of the attempt that replaces it. */
type Ending = EventOf<'attempt.failed' | 'job.failed' | 'attempt.started'>;

/**
 * The time of a failure, or of the start that replaced an attempt, to compare with an attempt's own times. The orchestrator dates the failure and the worker its
 * steps. A failure that is dated before its own checkpoint shows that the worker's clock is fast, though not by how
 * much. It is then taken to have come after all that the attempt can have done in the job's life until then.
 */
export function timeOnClockOf(attempt: Attempt, failure: Ending, log: JobLog): number {
  const { isFast, fitsInTheJob } = compareClocks(attempt, failure, log);
  return isFast && fitsInTheJob ? Infinity : failure.time;
}

/** Whether a failure is dated before its own checkpoint, and too early for a fast worker to be the reason. */
export function isDatedTooEarly(failure: EventOf<'job.failed'>, log: JobLog): boolean {
  const attempt = log.attempts.get(failure.checkpoint?.attempt ?? 0);
  const clocks = attempt && compareClocks(attempt, failure, log);
  return failure.time < (log.created?.time ?? 0) || (clocks?.isFast === true && !clocks.fitsInTheJob);
}

function compareClocks(
  { number, started, runs }: Attempt,
  failure: Ending,
  { created }: JobLog,
): { isFast: boolean; fitsInTheJob: boolean } {
  const startedAt = started?.time ?? earliestOf(runs, 'firstBegan');
  const saved = failure.type === 'attempt.started' ? failure.from : failure.checkpoint;
  const savedStep = saved?.attempt === number ? saved.step : 0;
  // By the step alone, since its validation may end much later.
  const savedAt = runs.findLast(({ last }) => last <= savedStep)?.profile.stepEnded ?? 0;
  // An attempt that starts after the job's failure may well be a retry.
  const cameFirstAt = failure.type === 'attempt.failed' ? Math.max(savedAt, started?.time ?? 0) : savedAt;
  const isFast = cameFirstAt > failure.time + CLOCK_ALLOWANCE_MS;
  const fitsInTheJob = lastEndOf(runs) - startedAt <= failure.time - (created?.time ?? 0) + TIME_TO_STOP_MS;
  return { isFast, fitsInTheJob };
}
