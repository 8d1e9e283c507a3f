import type { JobEvent } from './schema.ts';

/** What billing notes beside an event. The event schema has none of these fields, so no sender can write them. */
export interface Notes {
  /** When the event arrived. It is kept only where the event's own time may put a charge or its spend in the wrong month. */
  arrivedAt?: number | undefined;
  /** Only a job's key has sent this event. That key may be in the customer's hands. */
  byJobKey?: true | undefined;
  /** This event came second in a conflict, so it does not stand. It is kept to show what is at stake. */
  isRival?: true | undefined;
}

/** An event as its revisions leave it. */
export type Current<Event> = Event &
  Notes & {
    /** A correction keeps a report's first time. If it made the report longer, the work ended this long after that time. */
    overrunMs?: number | undefined;
    /** A validation may be revised to take in a second data set, which was evaluated by this time. */
    extendedAt?: number | undefined;
    /** The report that is in conflict with this one. */
    rival?: JobEvent | undefined;
  };

export const NOTES = ['arrivedAt', 'byJobKey', 'isRival', 'overrunMs', 'extendedAt', 'rival'] as const;

/** The event as its sender would know it. */
export function withoutNotes<Event extends JobEvent>(event: Current<Event>): Event {
  const sent = { ...event };
  for (const note of NOTES) delete sent[note];
  return sent;
}

/** The date of a charge, or of a job's prices, is never later than the arrival of the event that gives it. */
export function dateOf({ time, arrivedAt = time }: Current<{ time: number }>): number {
  return Math.min(time, arrivedAt);
}
