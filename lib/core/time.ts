export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Whole seconds: of a duration, or since 1970. */
export function wholeSeconds(ms: number): number {
  return Math.floor(ms / SECOND_MS);
}
