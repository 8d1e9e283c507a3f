/* Which lost work only a job's key has reported as lost. See "Workers" in docs/billing-rules.md. */
import { MAX_STEP } from '../events/fields.ts';
import { revisionOf } from '../events/identity.ts';
import type { LostWork } from '../pricing/price-book.ts';
import { type Attempt, type JobLog, movesOf } from './job-log.ts';
import { pathTo, tipOf } from './path.ts';
import { BASE_MODEL, isWithin, type Position, type StepRange, withoutSteps } from './position.ts';
import type { Run } from './runs.ts';

/** Worked out once, since each of a job's pauses may ask for its own bill. */
const knownConfirmations = new WeakMap<JobLog, (attempt: number, step: number) => boolean>();

/** Those of the `lost` runs whose loss neither the platform nor an operator has confirmed. */
export function unconfirmedRuns(log: JobLog, lost: readonly Run[], lostWork: LostWork): Run[] {
  if (lost.length === 0 || !movesOf(log).some(({ byJobKey }) => byJobKey)) return [];
  const isConfirmed =
    knownConfirmations.get(log) ??
    isWithin([
      ...confirmedByFailures(log, lostWork),
      ...confirmedByLastStop(log),
      ...(log.resolution?.lostSteps ?? []),
    ]);
  knownConfirmations.set(log, isConfirmed);
  return lost.filter(({ attempt, last }) => !isConfirmed(attempt, last));
}

/**
 * A failure or a restart that the platform reports confirms the loss of what it leaves behind. It does not if the
 * customer would pay for that work, since the work is then free only because of something that a job's key said.
 */
function confirmedByFailures(log: JobLog, lostWork: LostWork): StepRange[] {
  const { order, final } = log;
  const moves = order.flatMap((attempt, index) => {
    const { started, failed } = attempt;
    return [
      ...(started && lostWork === 'free' ? [{ ...started, left: order[index - 1], to: started.from }] : []),
      ...(failed ? [{ ...failed, left: attempt, to: failed.checkpoint }] : []),
    ];
  });
  const ending = final?.type === 'job.failed' ? [{ ...final, left: order.at(-1), to: final.checkpoint }] : [];
  return [...moves, ...ending]
    .filter(({ byJobKey, caused_by }) => !byJobKey && caused_by !== 'customer')
    .flatMap(({ left, to }) => leftBehind(log, [left, to ? log.attempts.get(to.attempt) : undefined], to));
}

/**
 * The platform's latest pause, or its success or cancellation, confirms that the last worker's further steps were not
 * kept. A correction of such an event confirms every loss, so that the platform can always put a bill right.
 */
function confirmedByLastStop(log: JobLog): StepRange[] {
  const stop = log.final ?? log.pauses.at(-1);
  if (!stop || stop.byJobKey) return [];
  const position = stop.type === 'job.cancelled' ? stop.reached : stop.checkpoint;
  if (revisionOf(stop) > 0) return [...log.attempts.keys()].map(allStepsOf);
  const latest = log.order.at(-1);
  return latest && !latest.failed && position?.attempt === latest.number ? leftBehind(log, [latest], position) : [];
}

/** All the work of some attempts, and the work that they started from, which is not on the path to a position. */
function leftBehind(log: JobLog, attempts: readonly (Attempt | undefined)[], to: Position | null): StepRange[] {
  const work = attempts.flatMap((each) =>
    each ? [allStepsOf(each.number), ...pathTo(log, tipOf(each)).stretches] : [],
  );
  return withoutSteps(work, pathTo(log, to ?? BASE_MODEL).stretches);
}

function allStepsOf(attempt: number): StepRange {
  return { attempt, first: 1, last: MAX_STEP };
}
