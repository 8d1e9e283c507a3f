import type { Attempt } from '../lineage/job-log.ts';
import type { Rising } from '../lineage/profile.ts';
import { NO_PROFILE } from '../lineage/profile.ts';
import { meterOf } from '../metering/meters.ts';
import { describeMeter, type MeterKey } from '../metering/usage.ts';
import type { HoldRule } from './doubt.ts';

const LEAST_RISING_STEPS = 10n;
const LEAST_RISE = 5n;

/** The whole line is held, in every attempt: in a short one, or one that carries a total on, the same fault would not show. */
export function runningTotals(attempts: readonly Attempt[]): HoldRule | undefined {
  const found = attempts.flatMap((attempt) => {
    const { rising, risingInValidations } = attempt.runs.at(-1)?.profile ?? NO_PROFILE;
    return [
      ...runningTotalsIn(rising).map((meter) => ({ attempt, meter, reports: 'steps' })),
      ...runningTotalsIn(risingInValidations).map((meter) => ({
        attempt,
        meter,
        reports: 'validations',
      })),
    ];
  });
  const [first] = found;
  if (!first) return undefined;
  const held = new Set(found.map(({ meter }) => soldAs(meter)));
  return {
    code: 'running_totals',
    reason: `In attempt ${first.attempt.number}, the ${first.reports} report ever more ${describeMeter(first.meter)}, and never less. Were running totals sent?`,
    cure: `Send the ${first.reports} again, each with its own step's figures and a higher revision.`,
    covers: (_, meter) => held.has(soldAs(meter)),
  };
}

/** Time, a meter, or all of one grader's tokens, whatever the dimensions. */
function soldAs(key: MeterKey): string {
  const { part, name } = meterOf(key);
  return `${part === 'time' || part === 'metered' ? part : 'tokens'} ${name}`;
}

/**
 * A total over n like steps is about n times the first. A curriculum's steps grow too, but so does their time on the
 * clock, which no total can fake.
 */
function runningTotalsIn(rising: Rising | null): MeterKey[] {
  if (!rising) return [];
  const plain = [...rising.last].flatMap(([meter, last]) => {
    const steps = rising.highs.get(meter) ?? 0n;
    if (steps < LEAST_RISING_STEPS) return [];
    const first = rising.first.get(meter) ?? last;
    const outgrowsClock = last * BigInt(rising.firstClockMs) >= 3n * first * BigInt(rising.lastClockMs);
    return last >= LEAST_RISE * first && 4n * last >= steps * first && outgrowsClock ? [meter] : [];
  });
  // A sender of one total most likely sends others: all that rose as often is held with it.
  const alike = [...rising.highs].flatMap(([meter, steps]) => (steps >= LEAST_RISING_STEPS ? [meter] : []));
  return plain.length > 0 ? [...new Set([...plain, ...alike])] : [];
}
