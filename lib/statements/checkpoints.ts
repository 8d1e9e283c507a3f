import type { Facts } from '../core/events/job-log.ts';
import { walkBack } from '../core/lineage/path.ts';
import { lastOf, type Position, type StepRange } from '../core/lineage/position.ts';
import type { History } from '../jobs/history.ts';

export function rangesTo(facts: Facts, end: Position): StepRange[] {
  return walkBack(facts, end, undefined).stretches;
}

/** The same model, under the attempt that trained its last step. */
export function ownPosition(facts: Facts, position: Position): Position {
  const last = rangesTo(facts, position).at(-1);
  return last ? { attempt: last.attempt, step: last.last } : position;
}

export function isWithin(ranges: readonly StepRange[]): (position: Position) => boolean {
  const byAttempt = Map.groupBy(ranges, ({ attempt }) => attempt);
  return ({ attempt, step }) =>
    byAttempt.get(attempt)?.some(({ first, last }) => first <= step && step <= last) ?? false;
}

/** The furthest checkpoint on the kept path. One that another event names counts, though its saving went unreported. */
export function furthestCheckpoint({ facts, standing, checkpoints }: History): Position | null {
  const named = [
    ...[...facts.attempts.values()].flatMap(({ started, failed }) => [started?.from, failed?.checkpoint]),
    ...[...facts.pauses.values()].map(({ checkpoint }) => checkpoint),
    facts.final?.type === 'job.cancelled' ? null : facts.final?.checkpoint,
  ].flatMap((position) => (position ? [ownPosition(facts, position)] : []));
  return lastOf([...named, ...checkpoints].filter(isWithin(standing.claim.path.stretches)));
}
