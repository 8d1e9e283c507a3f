/* Which of a job's reported work a bill pays for, and which is lost. abandoned.ts adds what is paid for though dropped. */

import type { Current } from '../events/notes.ts';
import type { BillingEvent, EventOf } from '../events/schema.ts';
import type { LostWork } from '../pricing/price-book.ts';
import { TIME_TO_STOP_MS } from './allowances.ts';
import { aliveUntil } from './attempt-order.ts';
import { isDatedTooEarly, timeOnClockOf } from './fast-clocks.ts';
import { attemptHead, headAt, headOf } from './head.ts';
import { type Attempt, allRuns, type JobLog } from './job-log.ts';
import { type Path, pathTo, tipOf } from './path.ts';
import { BASE_MODEL, isSameModel, isWithin, type Position } from './position.ts';
import type { Unfinished } from './run-usage.ts';
import { lastEndOf, type Run } from './runs.ts';

/** How far a bill goes: that of a billing event, that of a period's end or, with neither, the bill so far. */
export interface Extent {
  event: Current<BillingEvent> | undefined;
  periodEnd?: number;
  /** The model that is paid for, and the steps that made it. */
  position: Position;
  path: Path;
  /** The part of a step that a cancellation cut short, where it is paid for. */
  unfinished: Unfinished | undefined;
}

export const NO_EXTENT: Extent = {
  event: undefined,
  position: BASE_MODEL,
  path: { stretches: [], missingStart: null },
  unfinished: undefined,
};

export function extentOf(log: JobLog, event: BillingEvent | undefined): Extent {
  if (event?.type === 'job.cancelled') return cancellationExtent(log, event);
  const position = event ? (event.checkpoint ?? BASE_MODEL) : headOf(log).position;
  return { event, position, path: pathTo(log, position), unfinished: undefined };
}

/** The customer abandons whatever a worker was still training, and pays for it. */
function cancellationExtent(log: JobLog, event: Current<EventOf<'job.cancelled'>>): Extent {
  const { reached, unfinished } = event;
  const head = headAt(log, event);
  const wasTraining = head.kind === 'training';
  const from = wasTraining ? log.attempts.get(head.attempt)?.started?.from : undefined;
  const namesSurvivor = wasTraining && reached && !event.byJobKey && outlivesHead(log, reached, head.attempt);
  const saysWhere = wasTraining && reached && (reached.attempt === head.attempt || isSameModel(from, reached));
  const position = saysWhere || namesSurvivor ? reached : head.position;
  const attempt = namesSurvivor ? reached.attempt : wasTraining ? head.attempt : undefined;
  return {
    event,
    position,
    path: pathTo(log, position),
    unfinished: attempt !== undefined && unfinished ? { ...unfinished, attempt, time: event.time } : undefined,
  };
}

/**
 * Whether the platform's `reached` is a step of an older attempt that went on training after the head's attempt had begun
 * from it, and after that attempt's last report. The older worker is then the one that was running.
 */
function outlivesHead({ attempts }: JobLog, reached: Position, headAttempt: number): boolean {
  const [named, head] = [attempts.get(reached.attempt), attempts.get(headAttempt)];
  const from = head?.started?.from;
  if (!named || !head || named.failed || from?.attempt !== named.number || from.step >= reached.step) return false;
  return named.runs.some(
    ({ steps, last, lastEnded }) => steps > 0 && last === reached.step && lastEnded > aliveUntil(head),
  );
}

/** The work that is not among `paid`. */
export function lostRuns(log: JobLog, paid: readonly Run[]): Run[] {
  const isPaid = new Set(paid);
  return allRuns(log).filter((run) => !isPaid.has(run));
}

/** The work that is paid for, oldest first: the path, less a validation of its last step that ended after a cancellation. */
export function keptRuns(log: JobLog, { event, position, path }: Extent): Run[] {
  // A job's key cannot take back a validation that a pause has charged by dating a cancellation before it.
  const pausedAt = event?.byJobKey ? (log.pauses.at(-1)?.time ?? 0) : 0;
  const cancelledAt = event?.type === 'job.cancelled' ? event.time : Infinity;
  // Where its step is dated after the cancellation too, it is the worker's clock that is late. No pause changes that.
  const isTooLate = ({ steps, last, lastEnded, profile }: Run): boolean =>
    steps === 0 &&
    last === position.step &&
    0 < profile.stepEnded &&
    profile.stepEnded <= cancelledAt &&
    Math.max(cancelledAt, pausedAt) < lastEnded;
  return path.stretches.flatMap(
    ({ attempt, first, last }) =>
      log.attempts.get(attempt)?.runs.filter((run) => first <= run.first && run.last <= last && !isTooLate(run)) ?? [],
  );
}

/**
 * The work that is not kept and has no reason to be lost. The reasons are a later attempt that starts before it, a
 * failure that was reported after it, and the success of an older worker that ran beside it.
 */
export function unexplainedRuns(log: JobLog, kept: readonly Run[], lostWork: LostWork): Run[] {
  const { final } = log;
  const latest = log.order.at(-1);
  if (!latest || wasOvertaken(log, latest)) return [];
  const isOnLatestPath = isWithin(pathTo(log, tipOf(latest)).stretches);
  const survivesFailure = isWithin(pathTo(log, attemptHead(latest).position).stretches);
  const rivals = new Set(rivalsOf(log, latest));
  const isKept = new Set(kept);
  const failures = [latest.failed, final?.type === 'job.failed' ? final : undefined];
  const [failedAt = 0, jobFailedAt = 0] = failures.map((failure) => failure && timeOnClockOf(latest, failure, log));
  // Where the customer would pay for what the job's failure drops, only the date of a failure can make that work free.
  const paysForDropped = final?.type === 'job.failed' && (lostWork === 'billed' || final.caused_by === 'customer');
  const isMisdated = paysForDropped && isDatedTooEarly(final, log);
  const isExplainedByEnd = ({ attempt, lastEnded }: Run): boolean =>
    lastEnded <= jobFailedAt && !(paysForDropped && attempt === latest.number && latest.failed && lastEnded > failedAt);

  return allRuns(log).filter((run) => {
    const { attempt, last, lastEnded } = run;
    if (isKept.has(run) || isExplainedByEnd(run)) return false;
    if (isMisdated) return true;
    if (!isOnLatestPath(attempt, last)) return rivals.has(attempt);
    const isBeforeFailure = latest.failed && (attempt !== latest.number || lastEnded <= failedAt);
    return !isBeforeFailure || survivesFailure(attempt, last);
  });
}

/** The worker that `latest` was to replace trained on beside it, got at least as far, and finished the job. */
function wasOvertaken({ final, attempts }: JobLog, latest: Attempt): boolean {
  if (final?.type !== 'job.succeeded' || !latest.started) return false;
  const { attempt, step } = final.checkpoint;
  const winner = attempts.get(attempt);
  if (!winner || winner === latest || tipOf(winner).step !== step || step < tipOf(latest).step) return false;
  return step > (latest.started.from?.step ?? 0) && lastEndOf(winner.runs) > latest.started.time;
}

/** Attempts that may be the latest in its place: they never failed, and they outlived it or the cancellation names them. */
function rivalsOf({ order, final }: JobLog, latest: Attempt): number[] {
  if (final && final.type !== 'job.cancelled') return [];
  const followed = new Set(order.map(({ started }) => started?.from?.attempt));
  const outlivesIt = (other: Attempt): boolean => aliveUntil(other) > aliveUntil(latest) + TIME_TO_STOP_MS;
  const isRival = (other: Attempt): boolean =>
    final?.reached
      ? final.reached.attempt === other.number &&
        (!followed.has(other.number) || (outlivesIt(other) && !isSameModel(latest.started?.from, final.reached)))
      : !followed.has(other.number) && outlivesIt(other);
  return order.filter((other) => other !== latest && !other.failed && isRival(other)).map(({ number }) => number);
}
