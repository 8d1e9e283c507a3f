import { groupBy } from '../group-by.ts';
import { differingFields, keyOf, revisionOf } from './identity.ts';
import type { EventOf, JobEvent } from './schema.ts';

/**
 * Billing's own note that a second project sent `job.created` for this id, at this time and revision. The event schema
 * does not have it, so no sender can write one.
 */
export interface Dispute {
  type: 'job.disputed';
  job_id: string;
  time: number;
  revision?: number | undefined;
}

/** What a job's log holds. `arrivedAt` is kept only for a creation or a billing event that was dated after it. */
export type LogEntry = (JobEvent & { arrivedAt?: number | undefined }) | Dispute;

/** An event as its revisions leave it. `revisedAt` is the time of the latest correction of its duration, where that is later. */
export type Current<Event> = Event & { arrivedAt?: number | undefined; revisedAt?: number | undefined };

/** The date of a charge, or of a job's prices, is never later than the arrival of the event that gives it. */
export function dateOf({ time, arrivedAt = time }: Current<{ time: number }>): number {
  return Math.min(time, arrivedAt);
}

/** One event for each key. After `createdRevision`, a revision of `job.created` counts only if it corrects its time. */
export function currentEvents<Event extends JobEvent>(
  events: readonly Event[],
  createdRevision?: number | null,
): Current<Event>[] {
  if (!events.some(revisionOf)) return [...events];
  return [...groupBy(events, keyOf).values()].map((revisions) =>
    revisions
      .sort((a, b) => revisionOf(a) - revisionOf(b))
      .reduce((before, next) => {
        const isTooLate = next.type === 'job.created' && revisionOf(next) > (createdRevision ?? Infinity);
        return isTooLate && differingFields(before, next).length > 0 ? before : revised(before, next);
      }),
  );
}

/** A correction keeps the earlier time, unless the time is all that it corrects or it changes how the job ended. */
function revised<Event extends Current<JobEvent>>(before: Event, next: Event): Event {
  const bringsItsTime =
    next.time <= before.time || next.type !== before.type || differingFields(before, next).length === 0;
  const revisedAt = differingFields(before, next).includes('duration_ms') ? next.time : before.revisedAt;
  return bringsItsTime ? next : { ...next, time: before.time, arrivedAt: before.arrivedAt, revisedAt };
}

/** The note to keep where `second` is in conflict with `first`, if the two are different projects' jobs. */
export function disputeBetween(first: LogEntry, second: LogEntry): Dispute | undefined {
  if (first.type !== 'job.created' || second.type !== 'job.created' || first.project_id === second.project_id)
    return undefined;
  return { type: 'job.disputed', job_id: second.job_id, time: second.time, revision: second.revision };
}

/**
 * Once two projects use one id, nobody can tell whose a report is. So all from that time on is left out, of the bill
 * and of every view, until a higher revision of `job.created` says whose the job is.
 */
export function withoutDisputed(entries: readonly LogEntry[]): {
  events: Current<JobEvent>[];
  disputedAt: number | undefined;
} {
  const events = entries.filter((entry) => entry.type !== 'job.disputed');
  if (events.length === entries.length) return { events, disputedAt: undefined };
  const creations = events.filter((event): event is EventOf<'job.created'> => event.type === 'job.created');
  const open = entries.filter(
    (entry) => entry.type === 'job.disputed' && creations.every((created) => revisionOf(created) <= revisionOf(entry)),
  );
  if (open.length === 0) return { events, disputedAt: undefined };
  const disputedAt = Math.min(...open.map(({ time }) => time));
  return { events: events.filter(({ type, time }) => type === 'job.created' || time < disputedAt), disputedAt };
}
