import { type Current, dateOf } from '../events/notes.ts';
import type { BillingEvent, EventOf } from '../events/schema.ts';
import { type Extent, extentOf, NO_EXTENT } from '../lineage/fates.ts';
import { billingEvents } from '../lineage/head.ts';
import type { JobLog } from '../lineage/job-log.ts';
import { usageOfReport } from '../lineage/run-usage.ts';
import { keyOnAttempt, type MeterKey, MILLISECONDS } from '../metering/meters.ts';
import type { Currency } from '../money/money.ts';
import { isOnTerms, type JobPrices, pricesFor, worthKeeping } from '../pricing/job-prices.ts';
import { chargeRefund } from '../remedies/refund.ts';
import type { Billable } from './billable.ts';
import { type BillingState, turnOf } from './billing-state.ts';
import type { JobCharge } from './charge.ts';
import { chargeLines } from './charging.ts';
import { payerOf, type Settling } from './line-charges.ts';
import { isWaiting, missingFrom, spanning } from './missing.ts';
import { chargePeriodEnds } from './period-charges.ts';
import type { Terms } from './terms.ts';

export interface Settlement {
  state: BillingState;
  currency: Currency;
  customerId: string | null;
  /** The job's prices, also for meters that have none. Null until `job.created` arrives. */
  prices: JobPrices | null;
  /** What is newly due. `state` has counted it. */
  charges: JobCharge[];
  /** What the latest billing event to settle pays for. */
  paid: Billable | undefined;
  /** What the latest period's end pays for, where that came after the event. */
  paidAtPeriodEnd: Billable | undefined;
  /** The billing events after `paid`, which all wait for reports. */
  waiting: BillingEvent[];
  gradersDue: boolean;
}

/** Older waiting events than these need no clock of their own: they are skipped when a later one settles. */
const MOST_TIMED = 50;

/** Compares what a job owes with what it has been charged. Given its own result, it finds nothing more to do. */
export function settlementOf(log: JobLog, before: BillingState, terms: Terms): Settlement {
  const { created } = log;
  const prices = created ? pricesOf(log, created, before, terms) : null;
  const { currency } = terms.book;
  const { customerId = created?.project_id ?? null } = terms;
  const result: Settlement = {
    state: before,
    currency,
    customerId,
    prices,
    charges: [],
    paid: undefined,
    paidAtPeriodEnd: undefined,
    waiting: [],
    gradersDue: false,
  };
  if (!created || !prices || before.keepsItsBill || customerId === null) return result;

  const state: BillingState = { ...withPeriods(before, terms), prices: worthKeeping(prices), waiting: [] };
  const job: Settling = { log, created, terms, prices, state };
  const room = (): number => (terms.mostCharges ?? Infinity) - result.charges.length;
  let hasFirmChanged = false;
  function catchUp(upTo: number | undefined, next?: Extent): void {
    const { billable, charges } = chargePeriodEnds(job, { upTo, next, hasFirmChanged, mostCharges: room() });
    result.charges.push(...charges);
    [result.paidAtPeriodEnd, hasFirmChanged] = [billable, false];
  }
  function settle(extent: Extent): void {
    const { event } = extent;
    if (event && turnOf(event) !== before.settled?.turn) catchUp(dateOf(event), extent);
    if (room() <= 0) return;
    const { billable, charges, gradersDue, ...rest } = chargeLines(job, extent);
    hasFirmChanged ||= rest.hasFirmChanged;
    // Whatever came before and could not settle is skipped.
    Object.assign(result, { charges: [...result.charges, ...charges], paid: billable, waiting: [], gradersDue });
    state.waiting = [];
  }

  // The event that settled last may have left the list, as another project's or as dated wrongly. Then the last is next.
  const events = billingEvents(log);
  const start = before.settled ? events.findIndex((event) => turnOf(event) === before.settled?.turn) : 0;
  if (before.settled && events.length === 0) settle(NO_EXTENT);
  for (const event of events.slice(start)) {
    if (room() <= 0) break;
    const turn = turnOf(event);
    const since = before.waiting.find((entry) => entry.turn === turn)?.since ?? terms.now;
    const extent = extentOf(log, event);
    if (terms.now - since >= (terms.giveUpAfterMs ?? Infinity)) giveUpOnSteps(job, extent);
    if (isWaiting(log, extent, state.givenUp)) {
      result.waiting.push(event);
      state.waiting = [...state.waiting, { turn, since }].slice(-MOST_TIMED);
    } else settle(extent);
  }
  if (room() > 0) catchUp(terms.periodsUpTo);
  const refunds = state.remedied ? chargeRefund(state, payerOf(job, terms.now)) : [];
  return { ...result, charges: [...result.charges, ...refunds], state };
}

export function withPeriods(state: BillingState, terms: Pick<Terms, 'periods'>): BillingState {
  const { periods: before, ...rest } = state;
  const { periods = before } = terms;
  return periods ? { ...rest, periods } : rest;
}

/** As of the job's creation. Once it has a charge, not even a correction of `job.created` changes them. */
function pricesOf(
  log: JobLog,
  created: Current<EventOf<'job.created'>>,
  state: BillingState,
  { book, customerId }: Terms,
): JobPrices {
  const job = { ...created, time: dateOf(created), customer_id: customerId };
  const keepsPrices = state.prices && (state.chargeCount > 0 || isOnTerms(state.prices, job));
  return pricesFor(book, job, metersOf(log), keepsPrices ? state.prices : null);
}

/** All that needs a price: for the bill, for the amount of a doubt, or for the reserve of an attempt that has just started. */
function metersOf(log: JobLog): MeterKey[] {
  const unfinished = log.final?.type === 'job.cancelled' ? extentOf(log, log.final).unfinished : undefined;
  const latest = log.final ? undefined : log.order.at(-1);
  const ofAttempts = [...log.attempts.values()].flatMap(({ started, runs }) => {
    if (runs.length === 0) return [];
    // Time that is reported as nothing needs its price too, for the flag on it.
    const keys = new Set([MILLISECONDS]);
    for (const { usage, inConflict } of runs)
      for (const key of [...usage.keys(), ...(inConflict?.keys() ?? [])]) keys.add(key);
    const rival = started?.rival?.type === 'attempt.started' ? started.rival : undefined;
    const hardware = [started ?? {}, rival, latest?.runs.length === 0 ? latest.started : undefined];
    return hardware.flatMap((each) => (each ? [...keys].map((key) => keyOnAttempt(key, each)) : []));
  });
  return [
    ...ofAttempts,
    ...(latest?.started ? [keyOnAttempt(MILLISECONDS, latest.started)] : []),
    ...(unfinished ? usageOfReport(log, unfinished).keys() : []),
    ...log.disputedUsage.keys(),
  ];
}

/** Missing steps can be counted as nothing. A missing start is never guessed. */
function giveUpOnSteps({ log, state }: Settling, extent: Extent): void {
  const { starts, steps } = missingFrom(log, extent, state.givenUp);
  if (starts.length === 0 && steps.length > 0) state.givenUp = spanning([...state.givenUp, ...steps]);
}
