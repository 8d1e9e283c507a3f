import middy, { type MiddyfiedHandler } from '@middy/core';
import type { Services } from '../services.ts';

/** What every handler starts from. Each watches its own time, so middy's early time-out is off. */
export function baseHandler<Event, Result>({ metrics }: Services): MiddyfiedHandler<Event, Result> {
  const flush = (): void => metrics.flush();
  return middy<Event, Result>({ timeoutEarlyInMillis: 0 }).use({ after: flush, onError: flush });
}
