import type { Current } from '../events/notes.ts';
import type { BillingEvent, EventOf } from '../events/schema.ts';
import { TIME_TO_STOP_MS } from './allowances.ts';
import { orderAttempts } from './attempt-order.ts';
import type { Attempt, JobLog } from './job-log.ts';
import { ownPosition, pathTo, tipOf } from './path.ts';
import { BASE_MODEL, isSameModel, isWithin, type Position } from './position.ts';
import { lastEndOf } from './runs.ts';

/** Where the model stands now, and why. */
export type Head =
  | { kind: 'paused'; position: Position; resumed: boolean }
  | { kind: 'crashed'; position: Position }
  | { kind: 'training'; position: Position; attempt: number };

export function headOf(log: JobLog): Head {
  return pausedHead(log) ?? attemptHead(log.order.at(-1));
}

export function attemptHead(attempt: Attempt | undefined): Head {
  if (attempt?.failed) return { kind: 'crashed', position: attempt.failed.checkpoint ?? BASE_MODEL };
  return { kind: 'training', attempt: attempt?.number ?? 1, position: tipOf(attempt) };
}

/** The head, found without the events timed after a cancellation. What it `reached` came before it, whatever the clocks say. */
export function headAt(log: JobLog, cancellation: EventOf<'job.cancelled'>): Head {
  const { time, reached } = cancellation;
  const attempts = [...log.attempts.values()].map(({ number, started, failed, firstStep, runs }): Attempt => {
    const isReached = (step: number): boolean => number === reached?.attempt && step <= reached.step;
    const done = runs.filter((run) => run.lastEnded <= time || isReached(run.last));
    const startsThere = reached !== undefined && isSameModel(started?.from, reached);
    const hadFailed = failed !== undefined && failed.time <= time;
    const hadStarted = started && (started.time <= time || done.length > 0 || isReached(0) || startsThere || hadFailed);
    return {
      number,
      started: hadStarted ? started : undefined,
      failed: hadFailed ? failed : undefined,
      firstStep,
      runs: done,
    };
  });
  const before: JobLog = {
    ...log,
    ...orderAttempts(attempts, cancellation),
    pauses: log.pauses.filter((pause) => pause.time <= time),
    resumes: log.resumes.filter((resume) => resume.time <= time),
  };
  const head = headOf(before);
  if (head.kind !== 'paused' || !reached) return head;
  // A worker has said where it stopped. Either the job was resumed, or that worker never had the pause's checkpoint.
  const isAnothersPause =
    reached.attempt === before.order.at(-1)?.number &&
    head.position.step > 0 &&
    !isWithin(pathTo(log, reached).stretches)(head.position.attempt, head.position.step) &&
    reached.attempt !== head.position.attempt &&
    reached.step > 0;
  const trainedOn =
    isAnothersPause || (head.resumed && (cancellation.unfinished || !isSameModel(reached, head.position)));
  return trainedOn ? attemptHead(before.order.at(-1)) : head;
}

/** In the order in which they settle: by time, the final one last, and no pause that is timed after it. */
export function billingEvents(log: JobLog): Current<BillingEvent>[] {
  const { final } = log;
  return [...pausesInOrder(log).filter(({ time }) => time <= (final?.time ?? Infinity)), ...(final ? [final] : [])];
}

/** By time, without any pause that its clock puts after one which the model reached later. */
function pausesInOrder(log: JobLog): JobLog['pauses'] {
  if (log.pauses.length < 2) return log.pauses;
  const isOnPath = isWithin(pathTo(log, attemptHead(log.order.at(-1)).position).stretches);
  let furthest = { step: 0, time: 0 };
  const wentBackTo = (step: number, by: number): boolean =>
    log.order.some(
      ({ started }) =>
        started && furthest.time < started.time && started.time < by && (started.from?.step ?? 0) <= step,
    );
  return log.pauses.filter(({ checkpoint, time }) => {
    const { attempt, step } = ownPosition(log, checkpoint ?? BASE_MODEL);
    if (step > 0 && !isOnPath(attempt, step)) return true;
    if (step < furthest.step && !wentBackTo(step, time)) return false;
    furthest = { step, time };
    return true;
  });
}

/** Undefined unless the job has paused and training has not gone on since. */
function pausedHead(log: JobLog): Head | undefined {
  const { pauses } = log;
  const pause = pausesInOrder(log).at(-1);
  if (!pause) return undefined;
  const position = pause.checkpoint ?? BASE_MODEL;
  const { stretches } = pathTo(log, position);
  const isSaved = isWithin(stretches);
  const savedAt = lastEndOf(
    log.attempts.get(stretches.at(-1)?.attempt ?? 0)?.runs.filter((run) => isSaved(run.attempt, run.last)) ?? [],
  );

  const resumeTimes = log.resumes.map(({ time }) => time);
  // Where each pause has its resume, the last resume after the checkpoint answers this one, whatever the pause's clock says.
  const isAnswered = resumeTimes.length >= pauses.length;
  const pausedAt = isAnswered ? pause.time : (pauses.at(-1) ?? pause).time;
  const resumedAt =
    resumeTimes.find((at) => at >= pausedAt) ?? resumeTimes.findLast((at) => isAnswered && at > savedAt) ?? Infinity;

  // What is on the checkpoint's path came before the pause, whatever its clock says.
  const latest = log.order.at(-1);
  const unsaved = latest?.runs.filter((run) => !isSaved(run.attempt, run.last)) ?? [];
  const startedAt = stretches.some(({ attempt }) => attempt === latest?.number) ? 0 : (latest?.started?.time ?? 0);
  // An attempt that is dated before the checkpoint which it loaded has a slow clock, so the resume is taken to be its own.
  const startedOnSlowClock = 0 < startedAt && startedAt < savedAt && isSameModel(latest?.started?.from, position);
  const from = ownPosition(log, latest?.started?.from ?? BASE_MODEL);
  const loaded =
    log.attempts.get(from.attempt)?.runs.filter(({ last }) => last <= from.step && !isSaved(from.attempt, last)) ?? [];
  // A step of an asynchronous trainer may report only the end of its time, and so seem to have begun after the pause.
  const beganAfter = pausedAt + (latest?.started?.overlapping ? TIME_TO_STOP_MS : 0);
  const trainingWentOn =
    startedAt > pausedAt ||
    (startedOnSlowClock && resumedAt < Infinity) ||
    [...loaded, ...unsaved].some((run) => run.lastBegan > beganAfter && run.lastEnded > pausedAt + TIME_TO_STOP_MS) ||
    Math.max(startedAt, lastEndOf(unsaved), latest?.failed?.time ?? 0) > resumedAt;
  return trainingWentOn ? undefined : { kind: 'paused', position, resumed: resumedAt < Infinity };
}
