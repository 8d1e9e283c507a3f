/* How figures and times read on the page. Amounts stay decimal strings throughout, and all times are UTC, as months are. */

import { formatCents, toCents } from '../../core/money/money.ts';
import { monthAt } from '../../core/months.ts';
import { grouped, moneyText } from '../../core/wording.ts';

export const DAY_SECONDS = 86_400;
const MINUS = '−';

export function dollars(amount: string): string {
  return moneyText(amount, 'usd').replace('-', MINUS);
}

export function count(value: number): string {
  return grouped(value).replace('-', MINUS);
}

/** Of amounts with two places. */
export function sum(...amounts: string[]): string {
  return formatCents(
    amounts.reduce((total, amount) => total + toCents(amount, 'usd'), 0n),
    'usd',
  );
}

export function negated(amount: string): string {
  return formatCents(-toCents(amount, 'usd'), 'usd');
}

export function isZero(amount: string): boolean {
  return toCents(amount, 'usd') === 0n;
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

/** A name such as `job.created` keeps its small letter. */
export function sentence(text: string): string {
  return text.replace(/^[a-z](?![a-z]*[._]\w)/, (first) => first.toUpperCase()) + (/[.!?]$/.test(text) ? '' : '.');
}
