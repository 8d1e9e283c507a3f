import type { JobLog } from '../core/lineage/job-log.ts';
import { allRuns } from '../core/lineage/job-log.ts';
import type { Position, StepRange } from '../core/lineage/position.ts';
import { isAtOrBefore } from '../core/lineage/position.ts';
import { STEPS_PER_PAGE } from './store/event-layout.ts';
import type { Snapshot } from './store/snapshots.ts';

/*
 * Three rules keep a snapshot exact while reports arrive late and writers race:
 * 1. Whoever stores a report at or before the watermark records a rewind in the job's record.
 * 2. A snapshot reaches only to a watermark that was committed before its events were read.
 * 3. A reader cuts a snapshot back to any rewind that is newer than it, and reads the events from there.
 */

/** The part of a job's record that guards its snapshot. */
export interface SnapshotGuard {
  watermark: Position | null;
  rewinds: number;
  /** How far a snapshot from before the latest rewind can be trusted. */
  rewoundTo: Position | null;
}

/** A record is brought up to date at least this often. */
export const STRIDE_STEPS = 128;
/** The latest steps stay past the watermark: their validations and slower neighbours are still arriving. */
const LAG_STEPS = 8;
/** The watermark waits behind a missing step while that is this near the front, since it is likely on its way. */
const GAP_PATIENCE_STEPS = 1024;

/** A second rewind in a row goes back to a multiple of this, or reports that come newest first would each cost a write. */
const REWIND_STEPS = 512;

export const BEFORE_ALL: Position = { attempt: 0, step: 1 };

/** Rule 1, for an event at `place`. The watermark goes back too, so that the next late report costs no write. */
export function rewound<Record extends { guard: SnapshotGuard }>(record: Record, place: Position): Record {
  const { guard } = record;
  if (!isAtOrBefore(place, guard.watermark)) return record;
  const before = place.step - 1;
  const watermark = { attempt: place.attempt, step: guard.rewoundTo ? before - (before % REWIND_STEPS) : before };
  const rewoundTo = guard.rewoundTo && isAtOrBefore(guard.rewoundTo, watermark) ? guard.rewoundTo : watermark;
  return { ...record, guard: { watermark, rewinds: guard.rewinds + 1, rewoundTo } };
}

/** Rule 3. Undefined where none of it can be trusted. */
export function trustedPart(snapshot: Snapshot, { rewinds, rewoundTo }: SnapshotGuard): Snapshot | undefined {
  return snapshot.rewinds >= rewinds ? snapshot : rewoundTo ? cutBack(snapshot, rewoundTo) : undefined;
}

/** The whole runs at or before a position. */
export function cutBack(snapshot: Snapshot, { attempt, step }: Position): Snapshot {
  if (isAtOrBefore(snapshot.upTo, { attempt, step })) return snapshot;
  const across = snapshot.runs.find((run) => run.attempt === attempt && run.first <= step && step < run.last);
  const upTo = { attempt, step: across ? across.first - 1 : step };
  return {
    ...snapshot,
    upTo,
    runs: snapshot.runs.filter((run) => isAtOrBefore({ attempt: run.attempt, step: run.last }, upTo)),
    events: snapshot.events.filter((event) => event.attempt < attempt),
  };
}

/** A little behind the latest attempt's last step, at the end of a page of steps. A short job has none. */
export function nextWatermark({ watermark }: SnapshotGuard, log: JobLog, gaps: readonly StepRange[]): Position | null {
  const latest = log.order.at(-1);
  if (!latest || (!watermark && countReports(log) < STRIDE_STEPS)) return watermark;
  const front = latest.runs.at(-1)?.last ?? 0;
  const gap = gaps.find(({ attempt, first }) => attempt === latest.number && first > front - GAP_PATIENCE_STEPS);
  const step = Math.max(Math.min(front - LAG_STEPS, (gap?.first ?? Infinity) - 1), 0);
  const next = { attempt: latest.number, step: step - (step % STEPS_PER_PAGE) };
  return isAtOrBefore(next, watermark) ? watermark : next;
}

/** The items that were read one by one, and not from a snapshot. */
export function countReports(log: JobLog): number {
  return allRuns(log).reduce((count, { reports }) => count + reports.length, 0);
}
