import { whenKey } from './dimension-text.ts';
import type { Dimensions } from './dimensions.ts';

/**
 * Names one thing that is counted: a letter of `PARTS`, a colon and a name. Where there are any, tabs then set off the
 * entry's own dimensions, its attempt's, and its attempt's GPUs. The key of a held entry of `graders` ends with a new
 * line and the reason. Keys are stored, so this form must not change.
 */
export type MeterKey = string;

const PARTS = {
  t: 'time',
  p: 'prompt',
  c: 'cached',
  w: 'cache_write',
  h: 'cache_write_1h',
  o: 'completion',
  m: 'metered',
  // Counts held entries of `graders`, so that one with no readable tokens is still seen. It is never priced.
  x: 'held_entries',
} as const;

export interface Meter {
  /** Parts never overlap: `prompt` is the prompt's tokens less those read from a cache or written to it. */
  part: (typeof PARTS)[keyof typeof PARTS];
  /** A grader's model as it was reported, or a meter's id. */
  name: string;
  own: Dimensions;
  ofAttempt: Dimensions;
  /** Only time has them. */
  gpus: number | undefined;
}

export const MILLISECONDS: MeterKey = 't:';

export function meterKey(letter: keyof typeof PARTS, name: string, own?: Dimensions, held?: string): MeterKey {
  const dimensions = own && whenKey(own);
  const key = dimensions ? `${letter}:${name}\t${dimensions}` : `${letter}:${name}`;
  return held ? `${key}\n${held}` : key;
}

/** Why the usage under this key is held, for a provider's usage object that could not be read whole. */
export function whyHeld(key: MeterKey): string | undefined {
  return key.includes('\n') ? key.slice(key.indexOf('\n') + 1) : undefined;
}

/** The key that the same usage would have if it were not held. */
export function plainKeyOf(key: MeterKey): MeterKey {
  return key.includes('\n') ? key.slice(0, key.indexOf('\n')) : key;
}

/** How many distinct meters and graders a job may use, each with its own dimensions. */
export const MOST_METERS = 256;
/** Usage of any further meter or grader is added up under this name, so that nothing grows with their number. */
export const FURTHER_METERS = '(others)';

/** The same for all the tokens of one grader, and on any attempt's hardware. */
export function soldAs(key: MeterKey): string {
  return `${key[0] === 'm' ? 'meter' : 'grader'}${key.slice(1).split('\t', 2).join('')}`;
}

/** What an attempt runs on, as its `attempt.started` says. */
export interface Hardware {
  gpus?: number | undefined;
  dimensions?: Dimensions | undefined;
}

export function keyOnAttempt(key: MeterKey, { gpus, dimensions }: Hardware): MeterKey {
  if (!gpus && !dimensions && !key.includes('\t')) return key;
  const plain = plainKeyOf(key);
  const [named, own = ''] = plain.split('\t');
  const placed = [named, own, whenKey(dimensions), isTime(key) ? gpus : ''].join('\t').replace(/\t+$/, '');
  return placed + key.slice(plain.length);
}

export function isTime(key: MeterKey): boolean {
  return key[0] === 't';
}

function dimensionsIn(text: string | undefined): Dimensions {
  return text ? Object.fromEntries(JSON.parse(text)) : {};
}

export function meterOf(key: MeterKey): Meter {
  const fields = plainKeyOf(key).slice(2);
  // Splitting is slow, and most keys have only a name.
  const [name = '', own, ofAttempt, gpus] = fields.includes('\t') ? fields.split('\t') : [fields];
  const part = PARTS[key[0] as keyof typeof PARTS];
  return { part, name, own: dimensionsIn(own), ofAttempt: dimensionsIn(ofAttempt), gpus: Number(gpus) || undefined };
}

/**
 * The key that a meter's price is kept under. A grader's tokens share one, but for cache writes, which a price may lack.
 * Whether GPUs were counted bears on a price, and how many does not.
 */
export function priceKeyOf(key: MeterKey): MeterKey {
  if (isTime(key)) return key.replace(/\t\d+$/, '\t1');
  const plain = plainKeyOf(key);
  return 'cox'.includes(key.charAt(0)) ? `p${plain.slice(1)}` : plain;
}
