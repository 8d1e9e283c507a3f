import type { JobLog } from '../lineage/job-log.ts';
import { usageIn } from '../lineage/run-usage.ts';
import { totalOf } from '../lineage/runs.ts';
import { onAttempt, sumUsage } from '../metering/usage.ts';
import { type Picodollars, picodollarsPerCent, toCents } from '../money/money.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { exactPriceOf } from '../pricing/lines.ts';
import { moneyText } from '../wording.ts';
import { type BillingStatus, isActive } from './status.ts';

/** The price of the job's dearest step, kept or lost, with its dearest validation. */
function dearestStep({ attempts }: JobLog, prices: JobPrices): Picodollars {
  return [...attempts.values()].reduce((dearest, { runs, started }) => {
    const profile = runs.at(-1)?.profile;
    const price = profile
      ? exactPriceOf(onAttempt(sumUsage([profile.peakStep, profile.peakValidation]), started), prices)
      : 0n;
    return price > dearest ? price : dearest;
  }, 0n);
}

/** Whether a worker may be spending money: also one that trains on in a job which is said to have stopped. */
export function mayBeTraining({ status, unexplained }: BillingStatus): boolean {
  return isActive(status) || ((status === 'failed' || status === 'paused') && totalOf(unexplained, 'steps') > 1);
}

/**
 * Why a job with this limit must not train on, if it must not. A pause lands at the end of the step under way, so it
 * is asked for two steps ahead. All work counts that has no reason to be lost.
 */
export function limitReached(
  log: JobLog,
  prices: JobPrices | null,
  billing: BillingStatus,
  limit: string,
): string | undefined {
  const { currency, holds, spend, unexplained } = billing;
  const amount = moneyText(limit, currency);
  if (holds.length > 0) return `its spend cannot be known while its billing is held, and it has a limit of ${amount}`;
  const more = prices
    ? exactPriceOf(usageIn(log, mayBeTraining(billing) ? unexplained : []), prices) + 2n * dearestStep(log, prices)
    : 0n;
  const left = (toCents(limit, currency) - spend) * picodollarsPerCent(currency);
  return more <= left ? undefined : `two more steps could take it past its spend limit of ${amount}`;
}
