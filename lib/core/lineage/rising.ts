/* Follows the quantities in an attempt's reports that never fall, as running totals would not. */
import { isTime, type MeterKey, MOST_METERS } from '../metering/meters.ts';
import type { Usage } from '../metering/usage.ts';

/** A quantity that has never fallen. It rose from its first report to its second, unless it `mayBeCarriedOn`. */
export interface Rising {
  first: bigint;
  last: bigint;
  sum: bigint;
  /** How many reports have set a new high, the first included. */
  highs: number;
  /** How many of them, from the first on, were near 1, 2, 3… times the first. */
  multiples: number;
  /** The time on the clock of the first report, and of the second and the latest to set a new high. */
  firstClockMs: number;
  second?: bigint;
  secondClockMs?: number;
  lastClockMs: number;
  /** It is in the first step of an attempt that loaded a checkpoint, so it may go on from an earlier attempt's total. */
  mayBeCarriedOn?: true;
  /** Its second report equals its first. */
  startsFlat?: true;
  /** How many of the latest reports equal the one before. */
  stillFor?: number;
}

/** By series and meter. A series is an attempt's steps, or its validations of one name. Null is a quantity that has fallen. */
export type RisingSeries = Readonly<Record<string, Readonly<Record<MeterKey, Rising | null>>>>;

const NEAR_PERCENT = 15n;

/** A running total may start late, be left out of a step, or stand still for one. It never falls. */
export function stillRising(
  all: RisingSeries,
  series: string,
  usage: Usage,
  clockMs: number,
  isRestart = false,
): RisingSeries {
  const known = all[series];
  if (!known && Object.keys(all).length >= MOST_METERS) return all;
  let changed: Record<MeterKey, Rising | null> | undefined;
  for (const [meter, quantity] of usage) {
    // Most quantities soon fall, and their reports then cost nothing here.
    if (known?.[meter] === null) continue;
    changed ??= { ...known };
    const next = withQuantity(known?.[meter], quantity, clockMs);
    changed[meter] = next && isRestart && !isTime(meter) ? { ...next, mayBeCarriedOn: true } : next;
  }
  return changed ? { ...all, [series]: changed } : all;
}

function withQuantity(before: Rising | null | undefined, quantity: bigint, clockMs: number): Rising | null {
  const latest = { last: quantity, lastClockMs: clockMs };
  if (!before) return { ...latest, first: quantity, sum: quantity, highs: 1, multiples: 1, firstClockMs: clockMs };
  if (quantity < before.last) return null;
  const sum = before.sum + quantity;
  if (quantity === before.first) return before.mayBeCarriedOn ? { ...before, sum, startsFlat: true } : null;
  if (quantity === before.last) return { ...before, sum, stillFor: (before.stillFor ?? 0) + 1 };
  const multiple = before.first * BigInt(before.highs + 1);
  const distance = quantity > multiple ? quantity - multiple : multiple - quantity;
  const isNextMultiple = before.multiples === before.highs && 100n * distance <= NEAR_PERCENT * multiple;
  return {
    second: quantity,
    secondClockMs: clockMs,
    ...before,
    ...latest,
    sum,
    stillFor: 0,
    highs: before.highs + 1,
    multiples: before.multiples + Number(isNextMultiple),
  };
}
