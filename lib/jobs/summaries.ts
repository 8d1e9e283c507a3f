import type { Facts, Summary } from '../core/events/job-log.ts';
import { comparePositions, isAtOrBefore, lastOf, type Position } from '../core/lineage/position.ts';
import { summarise } from '../core/lineage/summary.ts';
import type { Settlement } from '../core/settlement/settlement.ts';
import type { Standing } from '../core/settlement/standing.ts';
import { STEPS_PER_PAGE } from './store/event-layout.ts';
import type { JobRecord } from './store/records.ts';

/*
 * A summary is made in two commits. The first moves the fence; from then on, whoever stores a report behind it writes
 * the record. The next sums up to that fence, on its version: a report that it did not see makes its write fail.
 */

/** A record is brought up to date at least this often. */
export const STRIDE_STEPS = 64;
/** The latest steps stay outside the fence: their validations and slower neighbours are still arriving. */
const LAG_STEPS = 8;
/** The fence waits behind a missing step while that is this near the front, since it is likely on its way. */
const GAP_PATIENCE_STEPS = 1024;
const MOST_PATHS = 4;
/** Past this, reading the summary at every step would cost more than it saves. */
const LONGEST_SUMMARY = 3000;

export function countReports(facts: Facts): number {
  let count = 0;
  for (const { steps, validations } of facts.attempts.values()) count += 1 + steps.size + validations.size;
  return count;
}

export function nextFence(
  record: JobRecord,
  facts: Facts,
  frontier: Position | null,
  standing: Standing,
): Position | null {
  if (!frontier || (!record.fence && countReports(facts) < STRIDE_STEPS)) return record.fence;
  const { attempt } = frontier;
  const gap = standing.claim.missingSteps.find(
    (steps) => steps.attempt === attempt && steps.first > frontier.step - GAP_PATIENCE_STEPS,
  );
  const latest = Math.max(Math.min(frontier.step - LAG_STEPS, (gap?.first ?? Infinity) - 1), 0);
  return lastOf([record.fence, { attempt, step: latest - (latest % STEPS_PER_PAGE) }]);
}

/** One up to the fence, and one up to the start of its attempt: a restart from an older checkpoint then rereads one attempt at most. */
export function nextSummaries(record: JobRecord, facts: Facts, settlement: Settlement, standing: Standing): Summary[] {
  const { fence } = record;
  if (!fence) return [];
  const claims = [
    standing.claim,
    ...settlement.reviews
      .slice(0, 1)
      .concat(settlement.reviews.slice(-MOST_PATHS))
      .map(({ claim }) => claim),
  ];
  const ends = claims.flatMap((claim) => claim.ends);
  const upTo = (position: Position): Summary | undefined =>
    !facts.summary || isAtOrBefore(facts.summary.upTo, position)
      ? summarise(facts, position, ends, settlement.prices)
      : record.summaries.find((summary) => comparePositions(summary.upTo, position) === 0);

  const cancelledAt = facts.final?.type === 'job.cancelled' ? facts.final.time : Infinity;
  const isUseful = (summary: Summary | undefined): summary is Summary =>
    summary !== undefined &&
    summary.activity.heard > 0 &&
    summary.activity.heard <= cancelledAt &&
    JSON.stringify(summary).length <= LONGEST_SUMMARY;
  return (fence.step > 0 ? [{ ...fence, step: 0 }, fence] : [fence]).map(upTo).filter(isUseful);
}

/** The record without the summaries that a report at `place` belongs in. */
export function withoutSummariesOf(record: JobRecord, place: Position): JobRecord {
  return { ...record, summaries: record.summaries.filter(({ upTo }) => !isAtOrBefore(place, upTo)) };
}
