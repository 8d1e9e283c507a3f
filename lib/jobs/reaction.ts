import { revisionOf } from '../core/events/identity.ts';
import type { Current } from '../core/events/notes.ts';
import type { LogEntry } from '../core/events/revisions.ts';
import type { EventOf } from '../core/events/schema.ts';
import { earlierCheckpoint } from '../core/lineage/job-log.ts';
import { isAtOrBefore, placeOf } from '../core/lineage/position.ts';
import { onAttempt, usageOf } from '../core/metering/usage.ts';
import { knowsMeter } from '../core/pricing/job-prices.ts';
import { estimated, exactPriceOf } from '../core/pricing/lines.ts';
import type { JobRecord, Noted } from './store/job-record.ts';

/** An entry of a job's log that has been stored. */
export interface Arrival {
  event: LogEntry;
  wasStored: boolean;
  /** Its message has been received before, so an earlier try may have stopped half way. */
  isRedelivered: boolean;
  /** It repeats a correction that an earlier version stored, and so is no reason to bill the job by today's rules. */
  predatesUpgrade?: boolean | undefined;
}

/** `recheck` marks the record for reconciliation, without reading the job's events. */
export type Reaction = 'nothing' | 'recheck' | 'settle';

/** The least that must be done about an event for the record to stay true. For an ordinary step, that is nothing. */
export function reactionTo(record: JobRecord, { event, wasStored, isRedelivered }: Arrival): Reaction {
  const [{ watch }, { firstCheckpoint }, { check }] = [record.intake, record.noted, record.schedule];
  if (event.type === 'checkpoint.saved') {
    return !firstCheckpoint
      ? 'settle'
      : earlierCheckpoint(firstCheckpoint, event) === firstCheckpoint
        ? 'nothing'
        : 'recheck';
  }
  if (event.type === 'phase.started') return newsInPhase(record, event) ? 'settle' : 'nothing';
  if (!('attempt' in event)) return 'settle';
  const isAwaited = event.type === 'attempt.started' || event.type === 'step.completed';
  const step = 'step' in event ? event.step : undefined;
  if (isAwaited && watch.awaits.some((each) => each.attempt === event.attempt && each.step === step)) return 'settle';

  const place = placeOf(event);
  const isBehind = isAtOrBefore(place, record.guard.watermark);
  const isRoutine =
    revisionOf(event) === 0 &&
    !event.isRival &&
    !record.attention.some(({ kind }) => kind === 'silent') &&
    !bringsNewMeter(record, event);
  if (isRoutine && !isBehind && isQuiet(record, event)) return 'nothing';

  // One look by reconciliation covers all that is put off until then.
  const putOff = isBehind || check !== 'stale' ? 'recheck' : 'nothing';
  const bearsOnCharge = isAtOrBefore(place, watch.paidUpTo);
  // Whoever stored a repeat first may have crashed before this point, so it is never ignored. But a whole log that is
  // sent again must not have the job added up for each batch.
  if (wasStored && !isRedelivered && (check === 'stale' || isBehind || bearsOnCharge)) return putOff;
  const isLate = isAtOrBefore(place, record.intake.lateUpTo) && (step !== undefined || watch.scattered);
  return isRoutine && !bearsOnCharge && isLate ? putOff : 'settle';
}

/** What a record has yet to note of a phase, if anything. */
export function newsInPhase(
  { noted: { lastPhaseAt, queuedAt = 0 } }: JobRecord,
  { phase, time, byJobKey }: Current<EventOf<'phase.started'>>,
): Partial<Noted> | undefined {
  if (phase === 'queued' && !byJobKey && time > queuedAt)
    return { lastPhaseAt: Math.max(lastPhaseAt, time), queuedAt: time };
  return time > lastPhaseAt ? { lastPhaseAt: time } : undefined;
}

function isQuiet({ intake: { quiet, hardware }, state: { prices } }: JobRecord, event: LogEntry): boolean {
  if (!('duration_ms' in event) || quiet?.attempt !== event.attempt) return false;
  const { step } = placeOf(event);
  if (step <= quiet.after || step >= quiet.before) return false;
  if (!quiet.ceilings || !prices) return true;
  const { every, names = [] } = quiet.ceilings;
  const isStep = event.type === 'step.completed';
  const ceiling = BigInt(isStep ? quiet.ceilings.step : quiet.ceilings.validation);
  const isForetold =
    isStep || (every !== undefined && event.step % every === 0 && (!event.name || names.includes(event.name)));
  return isForetold && exactPriceOf(onAttempt(usageOf(event), hardware), estimated(prices)) <= ceiling;
}

/** Its price is fixed, or found lacking, the first time that a job uses it. */
function bringsNewMeter({ intake: { hardware }, state: { prices } }: JobRecord, event: LogEntry): boolean {
  return (
    prices !== null &&
    'duration_ms' in event &&
    [...onAttempt(usageOf(event), hardware).keys()].some((meter) => !knowsMeter(prices, meter))
  );
}
