import { BehindSummary, type Facts, placeOf } from '../events/job-log.ts';
import { priceKeyOf } from '../metering/meters.ts';
import { type PackedUsage, usageOf } from '../metering/usage.ts';
import { type Picodollars, picodollarsPerCent, toCents } from '../money/money.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { exactPriceOf } from '../pricing/lines.ts';
import { moneyText } from '../wording.ts';
import type { Standing } from './standing.ts';

/** The price of the job's dearest step, kept or lost, with the validations that go with it. */
export function dearestStep(facts: Facts, prices: JobPrices | null): Picodollars {
  const { summary } = facts;
  if (summary && summary.dearest.prices !== priceFingerprint(summary.reported, prices)) throw new BehindSummary();
  if (!prices) return 0n;
  let dearest = BigInt(summary?.dearest.picodollars ?? 0);
  for (const { steps, validations } of facts.attempts.values()) {
    const costs = new Map<number, Picodollars>();
    for (const report of [...steps.values(), ...validations.values()]) {
      const { step } = placeOf(report);
      const cost = (costs.get(step) ?? 0n) + exactPriceOf(usageOf(report), prices);
      costs.set(step, cost);
      if (cost > dearest) dearest = cost;
    }
  }
  return dearest;
}

/** Changes whenever a price for `usage` does. */
export function priceFingerprint(usage: PackedUsage, prices: JobPrices | null): string {
  const keys = [...new Set(Object.keys(usage).map(priceKeyOf))].sort();
  return keys.map((key) => Object.values(prices?.byMeter[key]?.rates ?? {})).join(' ');
}

/**
 * Why a job with this limit must not train on, if it must not. A pause lands at the end of the step under way, so it
 * is asked for two steps ahead.
 */
export function limitReached(
  facts: Facts,
  prices: JobPrices | null,
  standing: Standing,
  limit: string,
): string | undefined {
  const { currency } = standing;
  if (standing.held.length > 0)
    return `its spend cannot be known while its billing is held, and it has a limit of ${moneyText(limit, currency)}`;
  const ahead = standing.spend * picodollarsPerCent(currency) + 2n * dearestStep(facts, prices);
  if (ahead <= toCents(limit, currency) * picodollarsPerCent(currency)) return undefined;
  return `two more steps could take it past its spend limit of ${moneyText(limit, currency)}`;
}
