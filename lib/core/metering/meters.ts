/** Names one thing that is counted. Stored in snapshots and in a job's prices, so its form must not change. */
export type MeterKey = string;

/** A key is one of these letters, a colon, and the model's name as it was reported. */
const PARTS = { t: 'time', p: 'prompt', c: 'cached', o: 'completion' } as const;

export interface Meter {
  /** Parts never overlap: `prompt` is the prompt's tokens less the cached ones. */
  part: (typeof PARTS)[keyof typeof PARTS];
  name: string;
}

export const MILLISECONDS: MeterKey = 't:';

export function meterKey(letter: keyof typeof PARTS, name: string): MeterKey {
  return `${letter}:${name}`;
}

export function meterOf(key: MeterKey): Meter {
  return { part: PARTS[key[0] as keyof typeof PARTS], name: key.slice(2) };
}

/** The key that a meter's price is kept under. All of a grader's tokens share one. */
export function priceKeyOf(key: MeterKey): MeterKey {
  return key === MILLISECONDS ? key : `p${key.slice(1)}`;
}
