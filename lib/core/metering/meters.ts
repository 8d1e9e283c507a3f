import { whenKey } from './dimension-text.ts';
import type { Dimensions } from './dimensions.ts';

/**
 * Names one thing that is counted: a letter of `PARTS`, a colon and a name. Where there are any, tabs then set off the
 * entry's own dimensions, its attempt's, and its attempt's GPUs. Keys are stored, so this form must not change.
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

export function meterKey(letter: keyof typeof PARTS, name: string, own?: Dimensions): MeterKey {
  const dimensions = own && whenKey(own);
  return dimensions ? `${letter}:${name}\t${dimensions}` : `${letter}:${name}`;
}

/** What an attempt runs on, as its `attempt.started` says. */
export interface Hardware {
  gpus?: number | undefined;
  dimensions?: Dimensions | undefined;
}

export function keyOnAttempt(key: MeterKey, { gpus, dimensions }: Hardware): MeterKey {
  const [named, own = ''] = key.split('\t');
  return [named, own, whenKey(dimensions), isTime(key) ? gpus : ''].join('\t').replace(/\t+$/, '');
}

export function isTime(key: MeterKey): boolean {
  return key[0] === 't';
}

function dimensionsIn(text: string | undefined): Dimensions {
  return text ? Object.fromEntries(JSON.parse(text)) : {};
}

export function meterOf(key: MeterKey): Meter {
  const [name = '', own, ofAttempt, gpus] = key.includes('\t') ? key.slice(2).split('\t') : [key.slice(2)];
  const part = PARTS[key[0] as keyof typeof PARTS];
  return { part, name, own: dimensionsIn(own), ofAttempt: dimensionsIn(ofAttempt), gpus: Number(gpus) || undefined };
}

/**
 * The key that a meter's price is kept under. A grader's tokens share one, but for cache writes, which a price may lack.
 * Whether GPUs were counted bears on a price, and how many does not.
 */
export function priceKeyOf(key: MeterKey): MeterKey {
  if (isTime(key)) return key.replace(/\t\d+$/, '\t1');
  return key[0] === 'c' || key[0] === 'o' ? `p${key.slice(1)}` : key;
}
