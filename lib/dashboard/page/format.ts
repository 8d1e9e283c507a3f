/* How figures and times read on the page. All times are UTC, as months are. */

import { monthAt } from '../../core/months.ts';
import { counted, grouped } from '../../core/wording.ts';

export const DAY_SECONDS = 86_400;
const MINUS = '−';

export function count(value: number): string {
  return grouped(value).replace('-', MINUS);
}

export function stepRange(first: number, last: number): string {
  return first === last ? `step ${count(first)}` : `steps ${count(first)}–${count(last)}`;
}

/** Exact to the second: `2h 5m 9s`. */
export function duration(seconds: number): string {
  const whole = Math.floor(Math.abs(seconds));
  const parts = { h: Math.floor(whole / 3600), m: Math.floor(whole / 60) % 60, s: whole % 60 };
  const shown = Object.entries(parts).flatMap(([unit, value]) => (value ? [count(value) + unit] : []));
  return (seconds < 0 ? MINUS : '') + (shown.join(' ') || '0s');
}

function timeFormat(options: Intl.DateTimeFormatOptions): (unixSeconds: number) => string {
  const format = new Intl.DateTimeFormat('en-US', { ...options, timeZone: 'UTC', hourCycle: 'h23' });
  return (unixSeconds) => format.format(unixSeconds * 1000);
}

export const date = timeFormat({ year: 'numeric', month: 'short', day: 'numeric' });
export const dayOfYear = timeFormat({ month: 'short', day: 'numeric' });
export const clock = timeFormat({ hour: '2-digit', minute: '2-digit' });
const monthOfYear = timeFormat({ year: 'numeric', month: 'long' });

export function dateTime(unixSeconds: number): string {
  return `${date(unixSeconds)}, ${clock(unixSeconds)}`;
}

/** Of a UTC day or month, as the API writes them: `2026-01-05`, `2026-01`. */
export function startOf(dayOrMonth: string): number {
  return Date.parse(dayOrMonth) / 1000;
}

export function dayOf(unixSeconds: number): string {
  return new Date(unixSeconds * 1000).toISOString().slice(0, 10);
}

export function monthOf(unixSeconds: number): string {
  return monthAt(unixSeconds * 1000);
}

export function monthName(month: string): string {
  return monthOfYear(startOf(month));
}

/** `long_pause` reads "Long pause". */
export function label(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll('_', ' ');
}

/** Roughly, in its largest unit: `3 days`. */
export function age(seconds: number): string {
  if (seconds >= 2 * DAY_SECONDS) return counted(Math.floor(seconds / DAY_SECONDS), 'day');
  return seconds >= 7200 ? counted(Math.floor(seconds / 3600), 'hour') : counted(Math.floor(seconds / 60), 'minute');
}
