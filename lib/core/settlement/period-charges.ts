/*
 * Charges for a job that has not ended. See "Running jobs" in docs/billing-rules.md. They are payments on account: no rule
 * about what a job owes reads them (`firmOf`), so the job's total is the same with them and without.
 */
import { dateOf } from '../events/notes.ts';
import { type Extent, extentOf, keptRuns } from '../lineage/fates.ts';
import { billingEvents } from '../lineage/head.ts';
import { allRuns, type JobLog } from '../lineage/job-log.ts';
import { pathTo } from '../lineage/path.ts';
import { lastPeriodEnd, nextPeriodEnd, type PeriodEnds } from '../lineage/period-ends.ts';
import { BASE_MODEL, isWithin, type Position } from '../lineage/position.ts';
import { type Run, stepsIn } from '../lineage/runs.ts';
import { type Billable, billableOf } from './billable.ts';
import { type BillingState, FINAL_TURN, firmOf, turnOf } from './billing-state.ts';
import { differencesOf, type JobCharge } from './charge.ts';
import { MOST_RANGES_KEPT } from './charge-steps.ts';
import { type Cause, chargeDifferences, type Owed, type Settling, stepsOf } from './line-charges.ts';
import { chargedSteps } from './off-path.ts';
import { standingLines } from './standing-lines.ts';

export interface PeriodCharges {
  charges: JobCharge[];
  /** What the latest period's end pays for, unless a billing event has settled after it. */
  billable: Billable | undefined;
}

interface CatchingUp {
  /** The ends up to this moment are charged. Left out, the latest charge is only corrected. */
  upTo: number | undefined;
  /** That of the billing event which is about to settle. */
  next?: Extent | undefined;
  /** A billing event that came before the latest period's end now pays for something else. */
  hasFirmChanged: boolean;
  /** No further end is begun once this many charges are made. */
  mostCharges: number;
}

/** Corrects the charge for the latest period's end, and then charges for each later one. */
export function chargePeriodEnds(job: Settling, catchingUp: CatchingUp): PeriodCharges {
  const { log, state, terms } = job;
  const { upTo = 0, next, mostCharges } = catchingUp;
  const ends: PeriodEnds = { periods: state.periods, cutOffs: terms.cutOffs ?? [] };
  const result: PeriodCharges = { charges: [], billable: undefined };
  const hasEnds = ends.periods !== undefined || ends.cutOffs.length > 0;
  if (state.settled?.turn === FINAL_TURN || !(hasEnds || state.periodEnd?.isLatest)) return result;

  // Without an attempt's start, all the work before it would seem to be lost.
  const present = [extentOf(log, log.final), next].find((extent) => extent?.path.missingStart === null);
  function charge(at: number, billable: Billable, isNewWork: boolean): void {
    result.charges.push(...chargeTo(job, at, billable, isNewWork));
    result.billable = billable;
  }

  if (state.periodEnd?.isLatest) charge(state.periodEnd.at, ...corrected(job, state.periodEnd, present, catchingUp));
  if (!present) return result;
  const limit = Math.min(upTo, log.final ? dateOf(log.final) : Infinity, terms.notAfter ?? Infinity);
  for (let at = nextEndWithWork(log, state, ends); at <= limit; at = nextEndWithWork(log, state, ends)) {
    if (result.charges.length >= mostCharges) return result;
    charge(at, billableAt(job, at, present), true);
  }

  // A period with no work of its own still gives back what has been lost, unless a billing event is about to.
  const last = next ? 0 : lastPeriodEnd(ends, limit);
  const billable = last > chargedUntil(log, state) ? billableAt(job, last, present) : undefined;
  if (billable && differencesOf(owedFor(job, billable).lines, state.lines, job.prices).length > 0)
    charge(last, billable, true);
  return result;
}

/** The first end that some reported work has yet to be charged at. Infinity where there is none. */
export function nextEndWithWork(log: JobLog, state: BillingState, ends: PeriodEnds): number {
  const chargedTo = state.periodEnd?.at ?? 0;
  const first = allRuns(log).reduce(
    (earliest, { firstEnded }) => (firstEnded >= chargedTo ? Math.min(earliest, firstEnded) : earliest),
    Infinity,
  );
  return first === Infinity ? first : nextPeriodEnd(ends, Math.max(first, chargedUntil(log, state)));
}

/** No end up to this moment can be charged any more. */
export function chargedUntil(log: JobLog, { settled, periodEnd }: BillingState): number {
  const event = settled && billingEvents(log).find((each) => turnOf(each) === settled.turn);
  return Math.max(periodEnd?.at ?? 0, ...[log.created, event].map((each) => (each ? dateOf(each) : 0)));
}

/**
 * What the latest period's end pays for now, and whether that has new steps. Work that has been lost since stays on it,
 * until there is another reason for a charge.
 */
function corrected(
  job: Settling,
  { at, position, steps }: NonNullable<BillingState['periodEnd']>,
  present: Extent | undefined,
  { upTo, hasFirmChanged }: CatchingUp,
): [billable: Billable, isNewWork: boolean] {
  const { log, state, terms, prices } = job;
  const [extent, isDone] = [extentAt(log, at, position), doneTest(job, at)];
  const wasPaid = isWithin([...extent.path.stretches, ...(state.paidOffPath?.promptly ?? [])]);
  const isNoNewStep = ({ steps, attempt, last }: Run): boolean => steps === 0 || wasPaid(attempt, last);
  const same = billableOf(log, extent, prices, state, (run) => isDone(run) && isNoNewStep(run));
  const hasFilledGap = stepsIn(same.runs) > steps;
  const mustRedo = hasFilledGap || hasFirmChanged || terms.isRebill || terms.explanation;
  if (!present || !(mustRedo || upTo !== undefined)) return [same, hasFilledGap];
  const anew = billableAt(job, at, present);
  const isSame = new Set(same.runs);
  const isNewWork = hasFilledGap || anew.runs.some((run) => run.steps > 0 && !isSame.has(run));
  return [mustRedo || isNewWork ? anew : same, isNewWork];
}

/** Gives a test of whether a run was done by `at`. What a pause has paid for was, whatever its worker's clock says. */
function doneTest({ log, state }: Settling, at: number): (run: Run) => boolean {
  const isFirm = isWithin(chargedSteps(log, firmOf(state), false));
  return ({ attempt, last, lastEnded }) => lastEnded < at || isFirm(attempt, last);
}

function extentAt(log: JobLog, at: number, position: Position): Extent {
  return { event: undefined, periodEnd: at, position, path: pathTo(log, position), unfinished: undefined };
}

/** The part of the `present` bill that was done by `at`. */
function billableAt(job: Settling, at: number, present: Extent): Billable {
  const { log, prices, state } = job;
  const isDone = doneTest(job, at);
  const last = keptRuns(log, present).findLast((run) => run.steps > 0 && isDone(run));
  const position = last ? { attempt: last.attempt, step: last.last } : BASE_MODEL;
  return billableOf(log, extentAt(log, at, position), prices, state, isDone);
}

/** Graders' tokens are always included, so that a month pays for its work and a grant covers the work of its time. */
function owedFor({ log, state, prices }: Settling, billable: Billable): Owed {
  const lines = standingLines(log, billable.payable, billable, firmOf(state).lines, prices);
  return { billable, lines, billsDeferred: true };
}

function chargeTo(job: Settling, at: number, billable: Billable, isNewWork: boolean): JobCharge[] {
  const { log, state } = job;
  const isPaid = new Set(billable.runs);
  const leftOut = stepsOf(keptRuns(log, billable).filter((run) => !isPaid.has(run))).slice(-MOST_RANGES_KEPT);
  const causeOf = (key: string): Cause => {
    const wasBilled = state.periodEnd?.at === at && state.lines.some((line) => line.key === key);
    return wasBilled && !isNewWork
      ? { reason: 'adjustment', wasBilled }
      : { reason: 'period_end', date: at - 1, wasBilled };
  };
  const { lines, paidTo, paidOffPath } = state;
  state.firm ??= { lines, paidTo, ...(paidOffPath && { paidOffPath }) };
  const charges = chargeDifferences(job, owedFor(job, billable), causeOf, leftOut);
  state.periodEnd = { at, position: billable.position, steps: stepsIn(billable.runs), leftOut, isLatest: true };
  return charges;
}
