import type { FinalEvent } from '../events/schema.ts';
import { EARLIEST_MS } from '../events/time-field.ts';
import { MINUTE_MS, SECOND_MS } from '../time.ts';
import { CLOCK_ALLOWANCE_MS } from './allowances.ts';
import type { Attempt } from './job-log.ts';
import { isSameModel, type Position } from './position.ts';
import { lastEndOf, stepsIn } from './runs.ts';

/**
 * Puts attempts in the order in which they ran. A number only names an attempt, since it may come from a clock that is
 * wrong. An attempt comes after those whose model it starts from or leaves behind. `attempts` is by number.
 */
export function orderAttempts(
  attempts: Iterable<Attempt>,
  final: FinalEvent | undefined,
): { order: Attempt[]; cycle: number[] } {
  // A validation alone does not show that an attempt trained.
  const known = [...attempts].filter(
    ({ started, failed, runs }) => started || failed || runs.some(({ steps }) => steps),
  );
  const followers = new Map(known.map((attempt) => [attempt.number, { attempt, count: 0 }]));
  const predecessorsOf = ({ number, started, failed }: Attempt) =>
    [started?.from, failed?.checkpoint].flatMap(
      (position) => (position?.step && position.attempt !== number && followers.get(position.attempt)) || [],
    );
  for (const predecessor of known.flatMap(predecessorsOf)) predecessor.count++;

  const order: Attempt[] = [];
  const unfollowed = new Set(known.filter(({ number }) => followers.get(number)?.count === 0));
  while (unfollowed.size > 0) {
    const latest = latestOf(order.length === 0 ? endedIn([...unfollowed], final) : [...unfollowed]);
    order.push(latest);
    unfollowed.delete(latest);
    followers.delete(latest.number);
    for (const predecessor of predecessorsOf(latest))
      if (--predecessor.count === 0) unfollowed.add(predecessor.attempt);
  }
  return { order: order.reverse(), cycle: [...followers.keys()] };
}

/** Those that the job's end points to: it names a step of theirs, or where they started. All, if it points to none. */
function endedIn(attempts: readonly Attempt[], final: FinalEvent | undefined): readonly Attempt[] {
  const position = final?.type === 'job.cancelled' ? final.reached : final?.checkpoint;
  if (!final || !position) return attempts;
  const isRetry = ({ started }: Attempt): boolean => final.type === 'job.failed' && (started?.time ?? 0) > final.time;
  const named = attempts.filter(
    (attempt) =>
      attempt.number === position.attempt ||
      (position.step > 0 &&
        [attempt.started?.from, attempt.failed?.checkpoint].some((had) => isSameModel(had, position))) ||
      isRetry(attempt),
  );
  // Only a worker that is still training has an unfinished step.
  const training = final.type === 'job.cancelled' && final.unfinished ? named.filter(({ failed }) => !failed) : [];
  // An attempt that has trained nothing and is dated after a success may have come at any time. One that
  // trained until the success is then the latest.
  const isIdleAndLate = ({ started, runs }: Attempt): boolean =>
    final.type === 'job.succeeded' && stepsIn(runs) === 0 && (started?.time ?? 0) > final.time + CLOCK_ALLOWANCE_MS;
  const inTime = named.some(isIdleAndLate)
    ? named.filter((each) => !each.failed && Math.abs(aliveUntil(each) - final.time) <= CLOCK_ALLOWANCE_MS)
    : [];
  const choices = [whereNumbersAreWrong(training, position, final), training, inTime, named];
  return choices.find(({ length }) => length > 0) ?? attempts;
}

/**
 * Where attempts are numbered by their clocks and the highest is dated after the cancellation, the numbers say nothing of
 * the order. The worker that was training is then the one that went on to report the step which was cut short.
 */
function whereNumbersAreWrong(training: readonly Attempt[], reached: Position, { time }: FinalEvent): Attempt[] {
  const { number = 0, started } = training.at(-1) ?? {};
  const isWrong = number >= EARLIEST_MS / SECOND_MS && (started?.time ?? 0) > time;
  return isWrong ? training.filter(({ firstStep }) => firstStep === reached.step + 1) : [];
}

/** Of attempts that positions do not order: the highest number, unless that one failed and another went on after it. */
function latestOf(attempts: readonly Attempt[]): Attempt {
  const highest = attempts.reduce((a, b) => (a.number > b.number ? a : b));
  if (!highest.failed) return highest;
  // A failure that is reported with its attempt's start, which then outlives an older worker, was more likely that worker's.
  const failedAtOnce = Math.abs(highest.failed.time - (highest.started?.time ?? 0)) <= MINUTE_MS;
  const wasOutlived = (other: Attempt): boolean =>
    failedAtOnce && (other.started?.time ?? 0) < aliveUntil(highest) && aliveUntil(other) < lastEndOf(highest.runs);
  return attempts.reduce(
    (latest, other) =>
      !leftNothing(other) && !wasOutlived(other) && aliveUntil(other) > aliveUntil(latest) ? other : latest,
    highest,
  );
}

/** It failed with no checkpoint of its own, so any attempt that began where it did can have come after it. */
function leftNothing({ number, failed }: Attempt): boolean {
  return failed !== undefined && failed.checkpoint?.attempt !== number;
}

/** Its failure or, for an attempt that has not failed, its latest report. */
export function aliveUntil({ started, failed, runs }: Attempt): number {
  return failed?.time ?? Math.max(started?.time ?? 0, lastEndOf(runs));
}
