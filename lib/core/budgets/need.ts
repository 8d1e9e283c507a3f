import type { Attempt, JobLog } from '../lineage/job-log.ts';
import { tipOf } from '../lineage/path.ts';
import type { Position } from '../lineage/position.ts';
import { timeIn } from '../lineage/run-usage.ts';
import { stepsIn } from '../lineage/runs.ts';
import { isTime, keyOnAttempt, MILLISECONDS } from '../metering/meters.ts';
import type { Usage } from '../metering/usage.ts';
import { durationMsOf, mapUsage, NO_USAGE, onAttempt, sumUsage } from '../metering/usage.ts';
import type { Picodollars } from '../money/money.ts';
import { picodollarsPerCent, positive } from '../money/money.ts';
import { type JobPrices, priceIn } from '../pricing/job-prices.ts';
import { estimated, exactPriceOf, linesOf, type Pricing, priceOf } from '../pricing/lines.ts';
import type { BillingStatus } from '../settlement/status.ts';
import { spentOf } from './spent.ts';

/** What a job has spent, and what its next steps may cost. All in picodollars, since a step may cost less than a cent. */
export interface Need {
  /** All reported work that has no reason to be lost. */
  spent: Picodollars;
  /** The part of it that was done in this month, and the part that is held. */
  spentInMonth: Picodollars;
  held: Picodollars;
  /** The part that may never be charged: held work, and losses that are unconfirmed or have no known reason. */
  inDoubt: Picodollars;
  /** False while its training or a meter has no price, since its spend could then be anything. */
  isKnown: boolean;
  /** Its model costs nothing, and nor has any of its work. */
  isFree: boolean;
  /** The latest attempt's last step. */
  at: Position;
  /** The dearest step so far, with its share of validation. */
  perStep: Picodollars;
  /** How long that step and a validation take. */
  stepMs: number;
  /** The next `count` steps, each as dear as the dearest so far, and the validations that are due among them. */
  priceOfNext(count: number): Picodollars;
  /** The next two. */
  reserve: Picodollars;
  /** The most that a report may cost and still be inside a quiet window. A validation must also be due at `every` step, and have one of `names` or none. */
  ceilings: { step: Picodollars; validation: Picodollars; every: number | undefined; names: string[] };
  /** What `count` more steps in a quiet window add to the next two. */
  priceOfWindow(count: number): Picodollars;
}

/** The part of a need by which a budget decides. */
export type Demand = Pick<Need, 'spent' | 'isKnown' | 'isFree' | 'perStep' | 'stepMs' | 'reserve' | 'priceOfWindow'>;

/** A validation that `eval_interval` foretells is taken to cost this many steps until one has been seen. */
const STEPS_TO_A_VALIDATION = 3;
/** A window has room for steps to grow by a quarter, so that one which is a little dearer than the last does not end it. */
const GROWTH_DIVISOR = 4n;

export function needOf(log: JobLog, jobPrices: JobPrices, billing: BillingStatus, monthStartMs: number): Need {
  const { billable, currency } = billing;
  const prices = estimated(jobPrices);
  const perCent = picodollarsPerCent(currency);
  const spent = spentOf(log, jobPrices, billing, monthStartMs);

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
  const names = latest?.runs.at(-1)?.profile.latestValidations.names ?? [];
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
    spent: spent.all * perCent,
    spentInMonth: spent.inMonth * perCent,
    held: spent.held * perCent,
    inDoubt: spent.inDoubt * perCent,
    isKnown: hasTrainingPrice(latest, prices) && linesOf(billable.usage, prices).every(({ isPriced }) => isPriced),
    isFree: reserve === 0n && spent.all === 0n && (jobPrices.isFree === true || step.size > 0),
    at,
    perStep: stepPrice + (every ? validationPrice / BigInt(every) : 0n),
    stepMs: durationMsOf(step) + durationMsOf(seen),
    priceOfNext,
    reserve,
    ceilings: { step: grown(stepPrice), validation: grown(validationPrice), every, names },
    priceOfWindow: (count) => (count > 0 ? grown(priceOfNext(count + 2)) - reserve : 0n),
  };
}

/** An attempt that has started needs a price on its hardware before its first step. */
function hasTrainingPrice(latest: Attempt | undefined, prices: Pricing): boolean {
  const price = latest?.started && priceIn(prices, keyOnAttempt(MILLISECONDS, latest.started));
  return !price || price.rates !== null;
}

/**
 * Of any attempt, kept or lost, on that attempt's hardware. Until the latest attempt has a step of its own, the others'
 * steps also count as they would on its hardware, which may be many times the price.
 */
function dearest(log: JobLog, prices: Pricing, peak: 'peakStep' | 'peakValidation'): Usage {
  const latest = log.order.at(-1);
  const isNew = latest !== undefined && stepsIn(latest.runs) === 0;
  return [...log.attempts.values()]
    .flatMap((attempt) => {
      const usage = withinClock(log, attempt, attempt.runs.at(-1)?.profile[peak] ?? NO_USAGE);
      return [onAttempt(usage, attempt.started), ...(isNew ? [onAttempt(usage, latest.started)] : [])];
    })
    .reduce(
      (most, usage) => (exactPriceOf(usage, prices) >= exactPriceOf(most, prices) && usage.size > 0 ? usage : most),
      NO_USAGE,
    );
}

/** Where an attempt reports more time than its clock has, each report counts for its share of the clock. */
function withinClock(log: JobLog, attempt: Attempt, usage: Usage): Usage {
  const { reportedMs, excessMs } = timeIn(log, attempt, attempt.runs);
  if (excessMs === 0) return usage;
  return mapUsage(usage, (quantity, key) =>
    isTime(key) ? (quantity * BigInt(reportedMs - excessMs)) / BigInt(reportedMs) : quantity,
  );
}

function times(count: number, usage: Usage): Usage {
  return mapUsage(usage, (quantity) => quantity * BigInt(count));
}
