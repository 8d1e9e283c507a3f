import { dateOf } from '../events/revisions.ts';
import type { JobLog } from '../lineage/job-log.ts';
import { tipOf } from '../lineage/path.ts';
import type { Position } from '../lineage/position.ts';
import { usageIn } from '../lineage/run-usage.ts';
import type { Run } from '../lineage/runs.ts';
import { totalOf } from '../lineage/runs.ts';
import type { Usage } from '../metering/usage.ts';
import { mapUsage, NO_USAGE, onAttempt, sumUsage } from '../metering/usage.ts';
import type { Picodollars } from '../money/money.ts';
import { picodollarsPerCent, positive } from '../money/money.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { exactPriceOf, priceOf } from '../pricing/lines.ts';
import type { BillingStatus } from '../settlement/status.ts';
import { isActive } from '../settlement/status.ts';

/** What a job has spent, and what its next steps may cost. All in picodollars, since a step may cost less than a cent. */
export interface Need {
  /** All reported work that has no reason to be lost. */
  spent: Picodollars;
  /** The part of it that was done in this month, and the part that is held. */
  spentInMonth: Picodollars;
  held: Picodollars;
  /** False while the job is held, since its spend could then be anything. */
  isKnown: boolean;
  /** The latest attempt's last step. */
  at: Position;
  /** The dearest step so far, with its share of validation. */
  perStep: Picodollars;
  /** The next `count` steps, each as dear as the dearest so far, and the validations that are due among them. */
  priceOfNext(count: number): Picodollars;
  /** The next two. */
  reserve: Picodollars;
  /** The most that a report may cost and still be inside a quiet window. A validation must also be due at `every` step. */
  ceilings: { step: Picodollars; validation: Picodollars; every: number | undefined };
  /** What `count` more steps in a quiet window add to the next two. */
  priceOfWindow(count: number): Picodollars;
}

/** A validation that `eval_interval` foretells is taken to cost this many steps until one has been seen. */
const STEPS_TO_A_VALIDATION = 3;
/** A window has room for steps to grow by a quarter, so that one which is a little dearer than the last does not end it. */
const GROWTH_DIVISOR = 4n;

/** Whether a worker may be spending money: also one that trains on in a job which is said to have failed. */
export function mayBeTraining({ status, unexplained }: BillingStatus): boolean {
  return isActive(status) || (status === 'failed' && totalOf(unexplained, 'steps') > 1);
}

export function needOf(log: JobLog, prices: JobPrices, billing: BillingStatus, monthStartMs: number): Need {
  const { billable, holds, spend, currency } = billing;
  const perCent = picodollarsPerCent(currency);
  const unexplained = leftOutButCounted(log, billing);
  const spent = (spend + priceOf(usageIn(log, unexplained), prices)) * perCent;
  // A worker's clock may be behind, but no work is older than its job.
  const beganEarlier = !log.created || dateOf(log.created) < monthStartMs;
  const isEarlier = ({ lastEnded }: Run): boolean => beganEarlier && lastEnded < monthStartMs;
  const endedEarlier = log.final && dateOf(log.final) < monthStartMs && unexplained.every(isEarlier);
  const reported = (isCounted: (run: Run) => boolean): Picodollars =>
    [billable.runs, unexplained].reduce(
      (sum, runs) => sum + priceOf(usageIn(log, runs.filter(isCounted)), prices),
      0n,
    ) * perCent;
  // What an operator has written off has no month. It is taken from earlier months first, so that this one's is never too low.
  const writtenOff = log.resolution ? positive(reported(() => true) - spent) : 0n;

  const latest = log.order.at(-1);
  const at = { attempt: latest?.number ?? 1, step: tipOf(latest).step };
  const step = dearest(log, prices, 'peakStep');
  const seen = dearest(log, prices, 'peakValidation');
  const stated = Number(log.created?.hyperparameters?.eval_interval);
  const every = Number.isInteger(stated) && stated > 0 ? stated : undefined;
  // Once the first is overdue, validation must be inside the steps' own time.
  const validation = seen.size > 0 || !every || at.step > every ? seen : times(STEPS_TO_A_VALIDATION, step);
  const [stepPrice, validationPrice] = [exactPriceOf(step, prices), exactPriceOf(validation, prices)];
  const hasJustValidated = latest?.runs.at(-1)?.reports.at(-1)?.type === 'validation.completed';
  const validationsDue = (count: number): number =>
    every
      ? Math.floor((at.step + count) / every) - Math.floor(Math.max(at.step - Number(!hasJustValidated), 0) / every)
      : Math.min(count, 2);
  const centsSoFar = priceOf(billable.usage, prices);
  const priceOfNext = (count: number): Picodollars => {
    const next = sumUsage([times(count, step), times(validationsDue(count), validation)]);
    // A bill drops parts of a second and rounds to the cent, so new work can bring in what was dropped before.
    const added = (priceOf(sumUsage([billable.usage, next]), prices) - centsSoFar) * perCent;
    const exact = exactPriceOf(next, prices);
    return exact + positive(added - exact);
  };
  const reserve = priceOfNext(2);
  const grown = (price: Picodollars): Picodollars => price + price / GROWTH_DIVISOR;

  return {
    spent,
    spentInMonth: endedEarlier ? 0n : spent - positive(reported(isEarlier) - writtenOff),
    held: (spend - priceOf(billable.payable, prices)) * perCent,
    isKnown: holds.length === 0,
    at,
    perStep: stepPrice + (every ? validationPrice / BigInt(every) : 0n),
    priceOfNext,
    reserve,
    ceilings: { step: grown(stepPrice), validation: grown(validationPrice), every },
    priceOfWindow: (count) => (count > 0 ? grown(priceOfNext(count + 2)) - reserve : 0n),
  };
}

/**
 * Work that the bill leaves out for no known reason may yet be charged, until an operator has decided on it. Once a job has
 * ended, that is only so while it is flagged: the last steps of a worker that was slow to stop are never charged.
 */
function leftOutButCounted({ final, resolution }: JobLog, billing: BillingStatus): Run[] {
  const { unexplained, warnings } = billing;
  if (warnings.some(({ code }) => code === 'work_left_out')) return unexplained;
  if (final || resolution?.doubts.work_left_out !== undefined) return [];
  return mayBeTraining(billing) || totalOf(unexplained, 'steps') > 1 ? unexplained : [];
}

/** Of any attempt, kept or lost, on that attempt's hardware. */
function dearest({ attempts }: JobLog, prices: JobPrices, peak: 'peakStep' | 'peakValidation'): Usage {
  return [...attempts.values()]
    .map(({ runs, started }) => onAttempt(runs.at(-1)?.profile[peak] ?? NO_USAGE, started))
    .reduce((most, usage) => (exactPriceOf(usage, prices) > exactPriceOf(most, prices) ? usage : most), NO_USAGE);
}

function times(count: number, usage: Usage): Usage {
  return mapUsage(usage, (quantity) => quantity * BigInt(count));
}
