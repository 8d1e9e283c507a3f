/* Which lost work only a job's key has reported as lost. See "Workers" in docs/billing-rules.md. */

import { MAX_STEP } from '../events/fields.ts';
import { keyOf, revisionOf } from '../events/identity.ts';
import type { JobEvent } from '../events/schema.ts';
import { groupBy } from '../group-by.ts';
import { durationMsOf } from '../metering/usage.ts';
import type { LostWork } from '../pricing/price-book.ts';
import { HOUR_MS, MINUTE_MS } from '../time.ts';
import { TIME_TO_STOP_MS } from './allowances.ts';
import { timeOnClockOf } from './fast-clocks.ts';
import { type Attempt, type JobLog, movesOf, savesIn } from './job-log.ts';
import { pathTo, tipOf } from './path.ts';
import { BASE_MODEL, isWithin, type Position, type StepRange, withoutSteps } from './position.ts';
import { usageIn } from './run-usage.ts';
import type { Run } from './runs.ts';

/** A worker can have itself queued again, by crashing. So requeues excuse nothing once they have lost more than this. */
const MOST_REQUEUED = { attempts: 3, ms: 6 * HOUR_MS };

/** Some steps that one of the platform's events says are not kept. */
interface Confirmation extends StepRange {
  event: JobEvent;
}

/** Worked out once, since each of a job's pauses may ask for its own bill. */
const knownConfirmations = new WeakMap<JobLog, Map<number, Confirmation[]>>();

/**
 * Those of the `lost` runs whose loss neither the platform nor an operator has confirmed. The events in `overruled` are
 * not counted as confirmations.
 */
export function unconfirmedRuns(
  log: JobLog,
  lost: readonly Run[],
  lostWork: LostWork,
  overruled: readonly string[] = [],
): Run[] {
  if (lost.length === 0) return [];
  const hasWorkerMoved = movesOf(log).some(({ byJobKey }) => byJobKey);
  const isAccepted = isWithin(log.resolution?.lostSteps ?? []);
  return lost.filter((run) => {
    if (!(hasWorkerMoved || run.byJobKey) || isAccepted(run.attempt, run.last)) return false;
    const events = eventsThatLose(log, run, lostWork);
    const isConfirmed = events.some((event) => !outlives(log, run, event) && !overruled.includes(idOf(event)));
    return !isConfirmed && (hasWorkerMoved || events.length > 0);
  });
}

/**
 * Leaves out the attempts that the platform gave up, by queueing the job again, before the job had a checkpoint. Nobody
 * reports the loss of a node, and with no checkpoint it loses more than is kept. This excuses no charged work.
 */
export function withoutRequeued(log: JobLog, runs: readonly Run[]): readonly Run[] {
  const { queuedAt = 0, created, order } = log;
  if (runs.length === 0 || !created || queuedAt <= created.time + MINUTE_MS) return runs;
  const saves = savesIn(log).filter(({ time }) => time <= queuedAt);
  const hadSaved = new Set(saves.map(({ attempt }) => attempt));
  const lastBeganBy = saves.reduce((first, { time }) => Math.min(first, time), queuedAt + TIME_TO_STOP_MS);
  const givenUp = order.filter(
    ({ number, started, runs: own }) =>
      started && started.time < queuedAt && !hadSaved.has(number) && own.every((run) => run.lastBegan <= lastBeganBy),
  );
  const numbers = new Set(givenUp.map(({ number }) => number));
  const excused = runs.filter(({ attempt }) => numbers.has(attempt));
  const isTooMuch =
    new Set(excused.map(({ attempt }) => attempt)).size > MOST_REQUEUED.attempts ||
    durationMsOf(usageIn(log, excused)) > MOST_REQUEUED.ms;
  return isTooMuch ? runs : runs.filter(({ attempt }) => !numbers.has(attempt));
}

/** Names the platform's events which say that some of `runs` are lost. */
export function confirmationsAgainst(log: JobLog, runs: readonly Run[], lostWork: LostWork): string[] {
  return [...new Set(runs.flatMap((run) => eventsThatLose(log, run, lostWork)))].map(idOf);
}

function idOf(event: JobEvent): string {
  return `${keyOf(event)} ${revisionOf(event)}`;
}

function eventsThatLose(log: JobLog, { attempt, last: step }: Run, lostWork: LostWork): JobEvent[] {
  const byAttempt =
    knownConfirmations.get(log) ??
    groupBy([...confirmedByFailures(log, lostWork), ...confirmedByLastStop(log)], (steps) => steps.attempt);
  knownConfirmations.set(log, byAttempt);
  return (byAttempt.get(attempt) ?? []).flatMap(({ first, last, event }) =>
    first <= step && step <= last ? event : [],
  );
}

/** The platform cannot have confirmed the loss of what a replaced worker went on to report long after its end. */
function outlives(log: JobLog, { attempt, byJobKey, lastBegan }: Run, event: JobEvent): boolean {
  const own = log.attempts.get(attempt);
  if (!byJobKey || !own || own === log.order.at(-1)) return false;
  if (event.type !== 'attempt.failed' && event.type !== 'attempt.started') return false;
  // Once the platform has ended the job, no budget is at stake and it has had its say on all the work.
  if (log.final && !log.final.byJobKey) return false;
  return lastBegan > timeOnClockOf(own, event, log) + TIME_TO_STOP_MS;
}

/**
 * A failure or a restart that the platform reports confirms the loss of what it leaves behind. It does not if the
 * customer would pay for that work, since the work is then free only because of something that a job's key said.
 */
function confirmedByFailures(log: JobLog, lostWork: LostWork): Confirmation[] {
  const { order, final } = log;
  const moves = order.flatMap((attempt, index) => {
    const { started, failed } = attempt;
    return [
      ...(started && lostWork === 'free' ? [{ event: started, left: order[index - 1], to: started.from }] : []),
      ...(failed ? [{ event: failed, left: attempt, to: failed.checkpoint }] : []),
    ];
  });
  const ending = final?.type === 'job.failed' ? [{ event: final, left: order.at(-1), to: final.checkpoint }] : [];
  const cancelledAt = final?.type === 'job.cancelled' ? final.time : Infinity;
  return [...moves, ...ending]
    .filter(({ event }) => !event.byJobKey && event.caused_by !== 'customer' && event.time <= cancelledAt)
    .flatMap(({ event, left, to }) =>
      leftBehind(log, event, [left, to ? log.attempts.get(to.attempt) : undefined], to).filter(
        ({ attempt }) => attempt === to?.attempt || !cameAfter(log.attempts.get(attempt), event),
      ),
    )
    .flatMap((steps) => notKeptSince(log, steps));
}

/**
 * The platform may pause at work that one of its earlier events seemed to lose, as when two workers' clocks differ. The
 * pause is its later word. So a worker that then stops the job at another model cannot lean on the earlier event.
 */
function notKeptSince(log: JobLog, steps: Confirmation): Confirmation[] {
  const { event } = steps;
  const pause = (log.final ?? log.pauses.at(-1))?.byJobKey && log.pauses.findLast(({ byJobKey }) => !byJobKey);
  if (!pause || pause.time <= event.time) return [steps];
  return withoutSteps([steps], pathTo(log, pause.checkpoint ?? BASE_MODEL).stretches).map((rest) => ({
    ...rest,
    event,
  }));
}

/** A worker can add attempts that put an older one last. That one's start then says nothing of those that came after it. */
function cameAfter(attempt: Attempt | undefined, event: JobEvent): boolean {
  const { started } = attempt ?? {};
  return event.type === 'attempt.started' && !!started && started.attempt > event.attempt && started.time > event.time;
}

/**
 * The platform's latest pause, or its success or cancellation, confirms that the last worker's further steps were not
 * kept. A correction of such an event does so whichever attempt it names, so that the platform can put a bill right.
 */
function confirmedByLastStop(log: JobLog): Confirmation[] {
  const stop = log.final ?? log.pauses.at(-1);
  const latest = log.order.at(-1);
  if (!stop || stop.byJobKey || !latest) return [];
  const position = stop.type === 'job.cancelled' ? stop.reached : stop.checkpoint;
  if (position === undefined) return [];
  if (revisionOf(stop) > 0) return leftBehind(log, stop, [latest, log.attempts.get(position?.attempt ?? 0)], position);
  return !latest.failed && position?.attempt === latest.number ? leftBehind(log, stop, [latest], position) : [];
}

/** All the work of some attempts, and the work that they started from, which is not on the path to a position. */
function leftBehind(
  log: JobLog,
  event: JobEvent,
  attempts: readonly (Attempt | undefined)[],
  to: Position | null,
): Confirmation[] {
  const work = attempts.flatMap((each) =>
    each ? [{ attempt: each.number, first: 1, last: MAX_STEP }, ...pathTo(log, tipOf(each)).stretches] : [],
  );
  return withoutSteps(work, pathTo(log, to ?? BASE_MODEL).stretches).map((steps) => ({ ...steps, event }));
}
