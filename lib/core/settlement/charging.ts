import { revisionOf } from '../events/identity.ts';
import { dateOf } from '../events/notes.ts';
import type { BillingEvent, EventOf } from '../events/schema.ts';
import { abandonedRuns } from '../lineage/abandoned.ts';
import type { Extent } from '../lineage/fates.ts';
import { extentOf } from '../lineage/fates.ts';
import { billingEvents, headOf } from '../lineage/head.ts';
import { hasJobKeyReports, type JobLog } from '../lineage/job-log.ts';
import { pathTo } from '../lineage/path.ts';
import type { Position, StepRange } from '../lineage/position.ts';
import { BASE_MODEL, joinSteps } from '../lineage/position.ts';
import type { Run } from '../lineage/runs.ts';
import { confirmationsAgainst } from '../lineage/unconfirmed.ts';
import type { MeterKey } from '../metering/usage.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { isOnLine, type Line, linesOf } from '../pricing/lines.ts';
import { type Billable, billableOf } from './billable.ts';
import { type BillingState, FINAL_TURN, turnOf } from './billing-state.ts';
import { addCharge, differencesOf, type JobCharge } from './charge.ts';
import { nextHeading, type Payer } from './charge-heading.ts';
import { stepsToKeep } from './charge-steps.ts';
import { explanationOf } from './explanation.ts';
import { standingLines } from './standing-lines.ts';
import type { Terms } from './terms.ts';

/** A job that is being settled. `state` is changed in place. */
export interface Settling {
  log: JobLog;
  created: EventOf<'job.created'>;
  terms: Terms;
  prices: JobPrices;
  state: BillingState;
}

interface Charged {
  billable: Billable;
  charges: JobCharge[];
  gradersDue: boolean;
}

type Settled = NonNullable<BillingState['settled']>;

const MOST_UNBILLED_METERS = 100;
const REASONS = {
  'job.paused': 'paused',
  'job.succeeded': 'succeeded',
  'job.failed': 'failed',
  'job.cancelled': 'cancelled',
} as const;

/** Settles one billing event: each line is charged what it comes to at `extent`, less all that it has been charged. */
export function chargeLines(job: Settling, extent: Extent): Charged {
  const { log, state, terms, prices } = job;
  const { event } = extent;
  const turn = event ? turnOf(event) : 0;
  const earlier = !event || state.settled?.turn === turn || state.settled?.turn === FINAL_TURN ? state.settled : null;
  const endsDeferral = turn === FINAL_TURN || terms.gradersBilled === 'each_settlement';
  const deferredOwed = endsDeferral || earlier?.deferredBilled === true || isLongPause(job, event);
  const isDue = ({ isDeferred }: { isDeferred: boolean }): boolean =>
    !isDeferred || (deferredOwed && terms.billsGraders);

  const billable = billableOf(log, extent, prices, state);
  const lines = standingLines(log, billable.payable, billable, state.lines, prices);
  const differences = differencesOf(lines, state.lines, prices);
  const gradersDue = deferredOwed && !differences.every(isDue);
  const unbilled = unbilledMeters(job, billable, earlier, gradersDue);
  // Also for a line that gets no charge, since the same quantity may now pay for another path.
  const paidTo: BillingState['paidTo'] = Object.fromEntries([
    ...Object.entries(state.paidTo),
    ...state.lines.filter(isDue).map(({ key }) => [key, BASE_MODEL]),
    ...lines.filter((line) => line.isPriced && isDue(line)).map(({ key }) => [key, extent.position]),
  ]);

  const { paidOffPath, paidValidations } = nextPaidOffPath(job, billable, isDue({ isDeferred: true }));
  const abandonedBefore = abandonedAtLastSettling(job);
  const stepsTo = (position: Position, abandoned: readonly StepRange[]): StepRange[] => [
    ...pathTo(log, position).stretches,
    ...abandoned,
  ];

  const charges = differences.filter(isDue).map(({ key, isDeferred, meters, difference }): JobCharge => {
    const line = lines.find((each) => each.key === key);
    const wasBilled = earlier && !wasUnbilled(line, earlier) && (!isDeferred || earlier.deferredBilled);
    const reason = terms.isRebill
      ? 'rebill'
      : !event || wasBilled
        ? 'adjustment'
        : isDeferred && !endsDeferral
          ? 'long_pause'
          : REASONS[event.type];
    const date = event && reason === REASONS[event.type] && !terms.explanation ? dateOf(event) : terms.now;
    // A line's first charge pays for all its steps, unless it is for particular ones that came late.
    const changesSteps = wasBilled && (terms.changedSteps?.length || state.lines.some((each) => each.key === key));
    const from = state.paidTo[key] ?? (changesSteps ? extent.position : BASE_MODEL);
    const offPathBefore = (isDeferred && state.paidOffPath?.deferred) || abandonedBefore;
    const before = terms.isRebill ? [] : stepsTo(from, wasBilled || key in state.paidTo ? offPathBefore : []);
    const after = line ? stepsTo(extent.position, paidOffPath[isDeferred ? 'deferred' : 'promptly']) : [];
    const isOwn = ({ attempt }: StepRange): boolean => isOnLine({ meters }, log.attempts.get(attempt)?.started);
    state.lines = addCharge(state.lines, difference);
    state.createdRevision ??= revisionOf(job.created);
    const charge: JobCharge = {
      ...nextHeading(state, payerOf(job, Math.min(Math.max(date, dateOf(job.created)), terms.notAfter ?? Infinity))),
      reason,
      paid_to: extent.position,
      ...difference,
      ...stepsToKeep(
        log,
        line ? before.filter(isOwn) : before,
        after.filter(isOwn),
        reason === 'adjustment' ? terms.changedSteps : [],
      ),
    };
    const isHeld = billable.payable !== billable.undoubted;
    return { ...charge, explanation: terms.explanation ?? explanationOf(charge, log, prices, isHeld) };
  });
  state.paidTo = paidTo;
  if (charges.some(({ amount }) => !amount.startsWith('-'))) noteOverruled(job, billable);
  if (event && billable.unfinished)
    state.paidUnfinished = { attempt: billable.unfinished.attempt, revision: revisionOf(event) };
  if (state.paidOffPath || billable.abandoned.length > 0) state.paidOffPath = paidOffPath;
  if (state.paidValidations || paidValidations.promptly.length > 0) state.paidValidations = paidValidations;
  state.settled = { turn, deferredBilled: earlier?.deferredBilled === true || (deferredOwed && !gradersDue), unbilled };
  return { billable, charges, gradersDue };
}

/** A worker can have lost work charged, by pausing at it. It must not get that charge back by dropping the work again. */
function noteOverruled({ log, state, prices }: Settling, { event, runs }: Billable): void {
  // A cancellation pays for whatever a worker says that it was training.
  if (!event?.byJobKey && !(event?.type === 'job.cancelled' && hasJobKeyReports(log))) return;
  const overruled = confirmationsAgainst(log, runs, prices.lostWork);
  if (overruled.length > 0) state.overruled = [...new Set([...(state.overruled ?? []), ...overruled])];
}

/** Standing work keeps its place among the deferred steps only if its tokens had been charged. */
function nextPaidOffPath(
  { state }: Settling,
  { runs, abandoned, withFreeTokens, event, position }: Billable,
  billsDeferred: boolean,
): Required<Pick<BillingState, 'paidOffPath' | 'paidValidations'>> {
  const isFree = new Set(withFreeTokens);
  // A cancellation leaves out a validation of its last step that ended after it, and a job's key can date one as it likes.
  const atPause = event?.type === 'job.paused' ? runs.filter(({ last }) => last === position.step) : [];
  const next = (paid: Run[], rangesOf: (runs: readonly Run[]) => StepRange[], before: StepRange[] = []) => ({
    promptly: rangesOf(paid),
    deferred: billsDeferred ? rangesOf(paid.filter((run) => !isFree.has(run))) : before,
  });
  return {
    paidOffPath: next(abandoned, stepsOf, state.paidOffPath?.deferred),
    paidValidations: next(
      [...abandoned, ...atPause],
      (some) => joinSteps(some.filter(({ steps }) => steps === 0)),
      state.paidValidations?.deferred,
    ),
  };
}

/** The steps off the path that earlier charges paid for. Where the state does not list them, they are worked out. */
function abandonedAtLastSettling({ log, state, prices }: Settling): StepRange[] {
  if (state.paidOffPath) return state.paidOffPath.promptly;
  const event = state.settled && billingEvents(log).find((each) => turnOf(each) === state.settled?.turn);
  if (!event) return [];
  return stepsOf(abandonedRuns(log, extentOf(log, event), prices.lostWork));
}

function stepsOf(runs: readonly Run[]): StepRange[] {
  return joinSteps(runs.filter(({ steps }) => steps > 0));
}

export function payerOf({ log, created, terms, prices }: Settling, date: number): Payer {
  const [projectId, { model, currency }] = [created.project_id, prices];
  return { jobId: log.jobId, projectId, customerId: terms.customerId ?? projectId, model, currency, date };
}

function wasUnbilled(line: Line | undefined, { unbilled }: Settled): boolean {
  return line?.meters.some((meter) => unbilled.includes(meter)) ?? false;
}

/** Those of lines that this event has yet to bill. A line that it billed before a hold comes back as an adjustment. */
function unbilledMeters(
  { prices, state }: Settling,
  { usage, payable }: Billable,
  earlier: Settled | null,
  gradersDue: boolean,
): MeterKey[] {
  const isUnbilled = (line: Line): boolean => {
    const isBlocked = !line.isPriced || !line.meters.some((meter) => payable.has(meter));
    if (!earlier) return isBlocked;
    if (wasUnbilled(line, earlier)) return isBlocked || (line.isDeferred && gradersDue);
    return isBlocked && !state.lines.some(({ key }) => key === line.key);
  };
  return linesOf(usage, prices)
    .filter(isUnbilled)
    .flatMap(({ meters }) => meters)
    .slice(0, MOST_UNBILLED_METERS);
}

function isLongPause({ log, terms }: Settling, event: BillingEvent | undefined): boolean {
  if (!event || terms.now - event.time < (terms.longPauseMs ?? Infinity)) return false;
  return billingEvents(log).at(-1) === event && headOf(log).kind === 'paused';
}
