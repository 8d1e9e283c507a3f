import type { LostWork } from '../pricing/price-book.ts';
import { TIME_TO_STOP_MS } from './allowances.ts';
import { timeOnClockOf } from './fast-clocks.ts';
import type { Extent } from './fates.ts';
import { attemptHead } from './head.ts';
import { type JobLog, replacementsIn } from './job-log.ts';
import { pathTo, tipOf } from './path.ts';
import type { Position, StepRange } from './position.ts';
import { BASE_MODEL, isWithin, withoutSteps } from './position.ts';
import { earliestOf, type Run } from './runs.ts';

/**
 * The work off a bill's path that is paid for all the same: what the customer's own doing took off the path or, on a
 * platform that sells all that is consumed, all of it. What a worker reports after its failure is free either way.
 */
export function abandonedRuns(log: JobLog, extent: Extent, lostWork: LostWork): Run[] {
  const dropped = lostWork === 'billed' ? undefined : droppedByCustomer(log);
  if (dropped?.length === 0) return [];
  const isDropped = isWithin(dropped ?? []);
  const isOnPath = isWithin(extent.path.stretches);
  const { event, position, unfinished } = extent;
  const jobFailure = log.final?.type === 'job.failed' ? log.final : undefined;
  // A pause leaves the work that ended after it to a later billing event.
  const pausedAt = event?.type === 'job.paused' ? event.time : Infinity;
  const replacementOf = replacementsIn(log);
  // A validation before training is filed with step 1, but is no part of that step.
  const isBeforeTraining = ({ profile }: Run): boolean => profile.stepEnded === 0;
  const isUnfinished = (run: Run): boolean =>
    unfinished?.attempt === run.attempt && run.first === position.step + 1 && !isBeforeTraining(run);

  return [...log.attempts.values()].flatMap((attempt) => {
    const { number, started, failed, runs } = attempt;
    const ends = [failed ?? (dropped && replacementOf(attempt)), jobFailure].filter((end) => end !== undefined);
    const endedAt = Math.min(pausedAt, ...ends.map((end) => timeOnClockOf(attempt, end, log)));
    const isHeld = (run: Run): boolean =>
      run.steps > 0 && run.profile.peakStep.size > 0 && run.last <= (started?.from?.step ?? 0);
    const candidates = runs.filter(
      (run) =>
        !isOnPath(number, run.last) &&
        (!dropped || isDropped(number, run.last)) &&
        run.lastEnded <= endedAt &&
        !isHeld(run) &&
        !isUnfinished(run),
    );
    const hasStep1 = candidates.some(({ first, steps }) => first === 1 && steps > 0);
    const offPath = dropped && !hasStep1 ? candidates.filter((run) => !isBeforeTraining(run)) : candidates;
    const wasCancelled = event?.type === 'job.cancelled' && attempt === log.order.at(-1) && !failed;
    return wasCancelled ? unlessItTrainedOn(offPath, event.time) : offPath;
  });
}

/** A cancelled worker may be slow to stop. If it goes on for longer, that work is left out, and so is flagged. */
function unlessItTrainedOn(runs: Run[], cancelledAt: number): Run[] {
  const later = runs.filter(({ lastEnded }) => lastEnded > cancelledAt);
  const firstEnded = earliestOf(later, 'firstEnded');
  const trainedOn = later.some(({ lastBegan }) => lastBegan - firstEnded > TIME_TO_STOP_MS);
  return trainedOn ? runs.filter(({ lastEnded }) => lastEnded <= cancelledAt) : runs;
}

/** Each start and failure moves the model. Where an attempt failed, that failure has decided for the work past its checkpoint. */
export function droppedByCustomer(log: JobLog): StepRange[] {
  const { order, final } = log;
  const moves = order.flatMap((attempt, index) => {
    const { started, failed } = attempt;
    const previous = order[index - 1];
    return [
      ...(started?.caused_by === 'customer' && previous ? [[attemptHead(previous).position, started.from]] : []),
      ...(failed?.caused_by === 'customer' ? [[tipOf(attempt), failed.checkpoint]] : []),
    ];
  });
  if (final?.type === 'job.failed' && final.caused_by === 'customer')
    moves.push([attemptHead(order.at(-1)).position, final.checkpoint]);
  const stepsTo = (position: Position | null | undefined): StepRange[] => pathTo(log, position ?? BASE_MODEL).stretches;
  return moves.flatMap(([from, to]) => withoutSteps(stepsTo(from), stepsTo(to)));
}
