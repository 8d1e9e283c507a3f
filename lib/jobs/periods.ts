/* When a job is charged while it runs: what the price book says, and when its customer's grants and commitments end. */

import { cutOffsOf } from '../accounts/journal/cut-offs.ts';
import { mayBeTraining } from '../core/budgets/spent.ts';
import { billingEvents } from '../core/lineage/head.ts';
import type { JobLog } from '../core/lineage/job-log.ts';
import { allRuns } from '../core/lineage/job-log.ts';
import { midnightBefore, nextPeriodEnd, type Periods, spansPeriodEnd } from '../core/lineage/period-ends.ts';
import { nextToClose } from '../core/months.ts';
import { chargeRunningJobsOf } from '../core/pricing/book-settings.ts';
import { FINAL_TURN, turnOf } from '../core/settlement/billing-state.ts';
import { chargedUntil, nextEndWithWork } from '../core/settlement/period-charges.ts';
import { withPeriods } from '../core/settlement/settlement.ts';
import type { Terms } from '../core/settlement/terms.ts';
import type { Services } from '../platform/services.ts';
import type { Assessment, Occasion } from './assessment.ts';
import { readLog } from './read-log.ts';
import type { JobRecord } from './store/job-record.ts';

/** `terms` with the job's period ends, and its log with no run across one of them. That is mostly the `log` that was given. */
export async function withPeriodEnds(
  services: Services,
  record: JobRecord,
  log: JobLog,
  terms: Terms,
): Promise<{ log: JobLog; terms: Terms }> {
  const { created } = log;
  const { state } = record;
  const { customerId, book, now } = terms;
  if (!created || !customerId || state.settled?.turn === FINAL_TURN) return { log, terms };
  const every = chargeRunningJobsOf(book, { projectId: created.project_id, customerId });
  const periods = every === 'never' ? null : periodsOf(services, record, every);

  const latest = billingEvents(log).at(-1);
  const mayCharge = terms.periodsUpTo !== undefined || (latest && turnOf(latest) !== state.settled?.turn);
  const since = chargedUntil(log, state);
  const hasPassedMidnight = since < midnightBefore(now) && allRuns(log).length > 0;
  const cutOffs = mayCharge && hasPassedMidnight ? await cutOffsOf(services, customerId) : [];

  const ends = { periods: periods ?? undefined, cutOffs: cutOffs.filter((at) => since < at && at <= now) };
  const chargedTo = state.periodEnd?.at ?? 0;
  const isParted = allRuns(log).some((run) => spansPeriodEnd(ends, chargedTo, run.firstEnded, run.lastEnded));
  const next = { ...record, state: withPeriods(state, { periods }) };
  return {
    log: isParted ? (await readLog(services.table, next, ends.cutOffs)).log : log,
    terms: { ...terms, periods, cutOffs: ends.cutOffs },
  };
}

/** A job that billing knew under another setting is not charged back into months that have closed. */
function periodsOf({ settings, now }: Services, { state, customerId }: JobRecord, every: Periods['every']): Periods {
  if (state.periods?.every === every) return state.periods;
  return { every, from: customerId === null ? 0 : Date.parse(nextToClose(now(), settings.closeAfterSeconds)) };
}

/** When reconciliation must next charge the job for a month or a day. At a cut-off, it goes through the customer's open jobs instead. */
export function periodDueAt(
  { log, settlement: { state }, billing, terms, isSilent }: Assessment,
  { by }: Occasion,
): number {
  const ends = { periods: state.periods, cutOffs: [] };
  const mayOwe = billing.spend !== billing.charged || (mayBeTraining(billing) && !isSilent);
  if (!state.periods || state.settled?.turn === FINAL_TURN || !mayOwe) return Infinity;
  // What reconciliation has just left uncharged waits for an attempt's start, whose arrival settles the job.
  const overdue = by === 'reconcile' ? Infinity : nextEndWithWork(log, state, ends);
  return Math.min(overdue, nextPeriodEnd(ends, terms.now));
}
