import type { Currency } from '../money/currencies.ts';
import type { Picodollars } from '../money/money.ts';
import { formatCents, picodollarsPerCent, toPicodollars } from '../money/money.ts';

/** A limit as its owner has set it, and a second that only an operator can change. Null is none. */
export interface Limits {
  amount: string | null;
  operatorAmount?: string | null | undefined;
  /** Its owner is warned once at each of these. */
  alertPercents?: number[] | undefined;
}

export const ALERT_PERCENTS = [50, 80, 100];

/** The lower of the two, which is the one that holds. */
export function limitOf({ amount, operatorAmount }: Limits): string | null {
  if (!amount || !operatorAmount) return amount ?? operatorAmount ?? null;
  return toPicodollars(amount) <= toPicodollars(operatorAmount) ? amount : operatorAmount;
}

/** A spend at which a budget's owner is warned. `key` names the warning, so that it is given once. */
export interface Threshold {
  key: string;
  at: Picodollars;
  percent?: number;
}

/** Lowest first. A limit that is changed has new ones. */
export function thresholdsOf(limit: Picodollars, percents: readonly number[] = ALERT_PERCENTS): Threshold[] {
  const thresholds = percents.map((percent) => ({
    key: `${percent}% of ${limit}`,
    at: (limit * BigInt(percent)) / 100n,
    percent,
  }));
  return thresholds.sort((a, b) => a.percent - b.percent);
}

/** Those that a spend has reached. A budget that has had to pause a job is used up, though it stops short of its limit. */
export function thresholdsReached(
  thresholds: readonly Threshold[],
  spent: Picodollars,
  limit: Picodollars,
  isUsedUp: boolean,
): Threshold[] {
  return thresholds.filter(({ at }) => spent >= at || (isUsedUp && at === limit));
}

/** To the cent above. */
export function amountOf(picodollars: Picodollars, currency: Currency): string {
  const perCent = picodollarsPerCent(currency);
  return formatCents(picodollars > 0n ? (picodollars + perCent - 1n) / perCent : picodollars / perCent, currency);
}
