/* What a budget counts of a job's reports, and in which month. */

import { DOUBTS } from '../doubts/doubt.ts';
import { dateOf } from '../events/notes.ts';
import { CLOCK_ALLOWANCE_MS } from '../lineage/allowances.ts';
import type { JobLog } from '../lineage/job-log.ts';
import { usageAdded, usageOnClock } from '../lineage/run-usage.ts';
import { type Run, stepsIn } from '../lineage/runs.ts';
import { sumUsage, withoutUsage } from '../metering/usage.ts';
import { type Cents, positive } from '../money/money.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { estimated, priceOf } from '../pricing/lines.ts';
import { runsWithin } from '../settlement/off-path.ts';
import { type BillingStatus, isActive } from '../settlement/status.ts';

/** Whether a worker may be spending money: also one that trains on in a job which is said to have failed. */
export function mayBeTraining({ status, unexplained }: BillingStatus): boolean {
  return isActive(status) || (status === 'failed' && stepsIn(unexplained) > 1);
}

/** All that a job may come to, the part of that which was done in this month, the part that is held, and that with the losses which are counted. */
export function spentOf(
  log: JobLog,
  prices: JobPrices,
  billing: BillingStatus,
  monthStartMs: number,
): Record<'all' | 'inMonth' | 'held' | 'inDoubt', Cents> {
  const { billable, doubts, spend } = billing;
  const pricing = estimated(prices);
  const usageOf = (...codes: string[]) =>
    sumUsage(doubts.flatMap(({ code, usage }) => (codes.includes(code) ? [usage] : [])));
  // Held work counts at its reported price, but not time that no clock has room for.
  const counted = sumUsage([withoutUsage(billable.usage, usageOf('time', 'unfinished')), usageOf('shared_id')]);
  const ofBill = spend + priceOf(counted, pricing) - priceOf(billable.usage, prices);
  const lost = lostButCounted(log, billing);
  // An unconfirmed loss counts as it was reported, whether or not its clock has room for it.
  const ofLost = priceOf(usageAdded(log, billable.runs, lost), pricing);
  const all = ofBill + ofLost + positive(priceOf(usageOf('unconfirmed_loss'), pricing) - ofLost);

  const runs = [...billable.runs, ...lost];
  const isEarlier = earlierWorkTest(log, monthStartMs);
  const { final } = log;
  // The platform's word that the job ended in an earlier month outweighs a worker's fast clock.
  const endedEarlier = final && dateOf(final) < monthStartMs && (final.byJobKey ? runs : lost).every(isEarlier);
  const earlier = runs.filter(isEarlier);
  const priceOfRuns = (some: readonly Run[]): Cents => priceOf(usageOnClock(log, some), pricing);
  // What is not counted, such as a write-off, has no month. It is taken from earlier months first, so that this one's is never too low.
  const inEarlierMonths = earlier.length > 0 ? positive(priceOfRuns(earlier) - positive(priceOfRuns(runs) - all)) : 0n;
  const held = positive(ofBill - priceOf(billable.payable, prices));
  return {
    all,
    inMonth: endedEarlier ? 0n : all - inEarlierMonths,
    held,
    inDoubt: held + all - ofBill,
  };
}

/**
 * Work that the bill leaves out for no known reason may yet be charged, until an operator has decided on it. Once a job has
 * ended, that is only so while it is flagged: the last steps of a worker that was slow to stop are never charged.
 */
function lostButCounted({ final, resolution }: JobLog, billing: BillingStatus): Run[] {
  const { unexplained, doubts } = billing;
  const flagged = doubts.flatMap(({ code, runs = [] }) =>
    code === 'work_left_out' || code === 'unconfirmed_loss' || DOUBTS[code].isHold ? runs : [],
  );
  const mayCount = !final && (mayBeTraining(billing) || stepsIn(unexplained) > 1);
  const isDecided = resolution?.blanket?.cents.work_left_out !== undefined;
  return [
    ...new Set([
      ...flagged,
      ...(mayCount && !isDecided ? runsWithin(unexplained, resolution?.lostSteps ?? [], false) : []),
    ]),
  ];
}

/**
 * Gives a test of whether a run was done before this month. Its own times say so, unless they cannot be believed: no work
 * is older than its job, its attempt or the step before it.
 */
function earlierWorkTest({ created, attempts }: JobLog, monthStartMs: number): (run: Run) => boolean {
  if (created && dateOf(created) >= monthStartMs) return () => false;
  const earlier = new Set<Run>();
  for (const { started, runs } of attempts.values()) {
    if (started && started.time >= monthStartMs + CLOCK_ALLOWANCE_MS) continue;
    for (const run of runs) {
      if (run.lastEnded < monthStartMs && !wasDoneOnArrival(run, monthStartMs)) earlier.add(run);
      else if (run.steps > 0 && run.lastEnded >= monthStartMs) break;
    }
  }
  return (run) => earlier.has(run);
}

/**
 * For reports that arrived in this month and are dated before it. A job's key is not believed. The platform is, if it sent
 * a backlog: reports that keep coming at the pace of training are those of a running job with a wrong clock.
 */
function wasDoneOnArrival({ arrived, byJobKey, firstEnded, lastEnded }: Run, monthStartMs: number): boolean {
  if (!arrived || arrived.ended < monthStartMs) return false;
  const arrivingMs = arrived.ended - arrived.began;
  return byJobKey === true || (arrivingMs > CLOCK_ALLOWANCE_MS && 2 * arrivingMs > lastEnded - firstEnded);
}
