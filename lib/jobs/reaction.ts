import { keyOf, revisionOf } from '../core/events/identity.ts';
import { placeOf } from '../core/events/job-log.ts';
import type { JobEvent } from '../core/events/schema.ts';
import { isAtOrBefore, type Position } from '../core/lineage/position.ts';
import { usageOf } from '../core/metering/usage.ts';
import { knowsMeter } from '../core/pricing/job-prices.ts';
import { hasMovedOn } from './next-record.ts';
import type { JobRecord } from './store/records.ts';

/** An event that has been stored. */
export interface Arrival {
  event: JobEvent;
  wasStored: boolean;
  /** Its message has been received before, so an earlier try may have stopped half way. */
  isRedelivered: boolean;
}

/** `recheck` marks the record for reconciliation, without reading the job's facts. */
export type Reaction = 'nothing' | 'recheck' | 'settle';

type Report = Extract<JobEvent, { attempt: number }>;

/** The least that must be done about an event for the record to stay true. For an ordinary step, that is nothing. */
export function reactionTo(record: JobRecord, { event, wasStored, isRedelivered }: Arrival): Reaction {
  if (event.type === 'checkpoint.saved') return 'nothing';
  if (event.type === 'phase.started') return event.time > record.lastPhaseAt ? 'settle' : 'nothing';
  if (!('attempt' in event)) return 'settle';
  const { watch, fence, check } = record;
  if (watch.awaits.includes(keyOf(event))) return 'settle';

  const place = placeOf(event);
  const isBehindFence = isAtOrBefore(place, fence);
  const bearsOnCharge = isAtOrBefore(place, watch.paidUpTo);
  // One look by reconciliation covers all that is put off until then.
  const putOff = isBehindFence || check !== 'stale' ? 'recheck' : 'nothing';

  // Whoever stored a repeat first may have crashed before this point, so it is never ignored. But a whole log that is
  // sent again must not have the job added up for each batch.
  const isRepeat = wasStored && !isRedelivered;
  if (isRepeat && (check === 'stale' || isBehindFence || bearsOnCharge)) return putOff;

  const isSilent = record.notices.some(({ kind }) => kind === 'silent');
  if (bearsOnCharge || revisionOf(event) > 0 || isSilent || bringsNewMeter(record, event)) return 'settle';
  if (!isNews(record, event)) return isBehindFence ? 'recheck' : 'nothing';
  return watch.scattered && isLate(event, record.frontier) ? putOff : 'settle';
}

function isNews({ watch, frontier }: JobRecord, event: Report): boolean {
  if (watch.eachStep || !('step' in event)) return true;
  return event.type === 'step.completed' && hasMovedOn(frontier, placeOf(event));
}

/** The start or the failure of the highest attempt is never late: it moves the head. */
function isLate(event: Report, frontier: Position | null): boolean {
  return 'step' in event ? isAtOrBefore(placeOf(event), frontier) : event.attempt < (frontier?.attempt ?? 0);
}

/** Its price is fixed, or found lacking, the first time that a job uses it. */
function bringsNewMeter({ account: { prices } }: JobRecord, event: Report): boolean {
  return (
    prices !== null && 'duration_ms' in event && [...usageOf(event).keys()].some((key) => !knowsMeter(prices, key))
  );
}
