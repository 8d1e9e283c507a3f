import { HOUR_MS, SECOND_MS } from '../../core/time.ts';

const TOO_MANY_REQUESTS = 429;
/** For a 429 that does not say how long to wait. */
const DEFAULT_WAIT_MS = 30 * SECOND_MS;
/** Well within the 12 hours for which a queue can hide a message. */
const LONGEST_WAIT_MS = 6 * HOUR_MS;

/** The time before which a failed answer asks for no further request, if it asks that. `Retry-After` holds seconds or a date. */
export function retryTimeOf({ status, headers }: Response, now: number): number | undefined {
  const header = headers.get('retry-after') ?? '';
  const asked = /^\d+(\.\d+)?$/.test(header) ? now + Number(header) * SECOND_MS : Date.parse(header);
  if (asked > now) return Math.min(asked, now + LONGEST_WAIT_MS);
  return status === TOO_MANY_REQUESTS && header !== '0' ? now + DEFAULT_WAIT_MS : undefined;
}
