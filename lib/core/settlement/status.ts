import type { Doubt } from '../doubts/doubt.ts';
import { withRemedy } from '../doubts/remedies.ts';
import { warningsOn } from '../doubts/warnings.ts';
import { extentOf, NO_EXTENT, unexplainedRuns } from '../lineage/fates.ts';
import { headOf } from '../lineage/head.ts';
import { allRuns, type JobLog } from '../lineage/job-log.ts';
import { usageIn } from '../lineage/run-usage.ts';
import type { Run } from '../lineage/runs.ts';
import { MILLISECONDS } from '../metering/meters.ts';
import { durationMsOf } from '../metering/usage.ts';
import { type Cents, type Currency, sumCents } from '../money/money.ts';
import { type Line, linesOf, secondsOf, whyUnpriced } from '../pricing/lines.ts';
import { refundedOf } from '../remedies/refund.ts';
import { isResolved } from '../remedies/resolution.ts';
import { SECOND_MS } from '../time.ts';
import { moneyText } from '../wording.ts';
import { type Billable, billableOf } from './billable.ts';
import { type BillingState, FINAL_TURN } from './billing-state.ts';
import { describeMissing, missingFrom } from './missing.ts';
import type { Settlement } from './settlement.ts';

export const STATUSES = [
  'validating_files',
  'queued',
  'running',
  'paused',
  'succeeded',
  'failed',
  'cancelled',
] as const;
export type Status = (typeof STATUSES)[number];
export const BILLING_STATES = ['waiting', 'held', 'settled', 'open'] as const;

/** What a job has used, what that comes to, and what keeps it from being billed. */
export interface BillingStatus {
  status: Status;
  state: (typeof BILLING_STATES)[number];
  currency: Currency;
  customerId: string | null;
  /** What the job's end pays for or, before that, the path to the head. */
  billable: Billable;
  lines: Line[];
  /** For its work, before `refunded` is taken off. */
  charged: Cents;
  refunded: Cents;
  /** The price of `billable`: charged and accrued together. */
  spend: Cents;
  /** The time of all reported work that the bill does not pay for. `lineage/fates.ts` says which is kept. */
  lostMs: number;
  /** The lost work that has no reason to be lost. */
  unexplained: Run[];
  /** What a waiting job lacks, or what it was settled without. */
  missing: string[];
  holds: Doubt[];
  warnings: Doubt[];
}

/** `state` is what has really been charged. `settlement` may find more that is due. */
export function billingStatusOf(log: JobLog, state: BillingState, settlement: Settlement): BillingStatus {
  const { prices, paid, currency } = settlement;
  const billable = log.final && paid?.event === log.final ? paid : billableOf(log, extentOf(log, log.final), prices);
  const lines = prices ? linesOf(billable.usage, prices) : [];
  const kept = new Set(billable.runs);
  const unexplained = unexplainedRuns(log, billable.runs);
  // A pause may be held for the job's age, which the bill so far is not compared with.
  const ofPause = paid?.holds.filter(({ code }) => !billable.holds.some((hold) => hold.code === code)) ?? [];
  const holds = [
    ...billable.holds,
    ...(log.final ? [] : ofPause),
    ...missingPrices(lines),
    ...missingCustomer(log, settlement),
  ];

  const waitsAt = settlement.waiting.at(-1);
  const missing = waitsAt
    ? missingFrom(log, extentOf(log, waitsAt), state.givenUp)
    : missingFrom(log, paid ?? (state.keepsItsBill ? billable : NO_EXTENT));
  const isPaidUp = state.chargeCount === settlement.state.chargeCount && !settlement.gradersDue;
  const isSettled = state.settled?.turn === FINAL_TURN && isPaidUp;
  const status: BillingStatus = {
    status: statusOf(log),
    state: !log.created || waitsAt ? 'waiting' : holds.length > 0 ? 'held' : isSettled ? 'settled' : 'open',
    currency,
    customerId: settlement.customerId,
    billable,
    lines,
    charged: sumCents(state.lines, currency),
    refunded: refundedOf(state, currency),
    spend: lines.reduce((sum, line) => sum + line.cents, 0n),
    lostMs: durationMsOf(
      usageIn(
        log,
        allRuns(log).filter((run) => !kept.has(run)),
      ),
    ),
    unexplained,
    missing: log.created ? describeMissing(missing) : ['job.created'],
    holds,
    warnings: prices ? warningsOn(log, prices, billable.runs, unexplained) : [],
  };
  const shown = state.keepsItsBill ? onlyFlagged(status, state) : status;
  const warnings = shown.warnings.filter((doubt) => !isResolved(doubt, log.resolution));
  return { ...shown, holds: shown.holds.map(withRemedy), warnings: warnings.map(withRemedy) };
}

function missingPrices(lines: readonly Line[]): Doubt[] {
  const reason = whyUnpriced(lines).join(' ');
  const addPrice =
    'Add the price with rft-billing prices add (POST /billing/prices). The next reconciliation bills the line.';
  const cure = [...new Set(lines.flatMap((line) => (line.isPriced ? [] : (line.cure ?? addPrice))))].join(' ');
  return reason ? [{ code: 'price', reason, cure, cents: 0n }] : [];
}

function missingCustomer({ created }: JobLog, { customerId }: Settlement): Doubt[] {
  if (!created || customerId !== null) return [];
  const reason = `Project ${created.project_id} has no customer, and cannot be its own, since that id is taken.`;
  const cure = `An operator must assign it to one: rft-billing customers update CUSTOMER --add-project ${created.project_id}`;
  return [{ code: 'customer', reason, cure, cents: 0n }];
}

/** For a job whose bill was made by an earlier version's rules, and stays. */
function onlyFlagged(status: BillingStatus, state: BillingState): BillingStatus {
  const { spend, charged, currency, holds, warnings, billable } = status;
  const usage = new Map(billable.usage).set(MILLISECONDS, BigInt(secondsOf(state.lines) * SECOND_MS));
  const differs: Doubt = {
    code: 'earlier_rules',
    reason: `The job was billed ${moneyText(charged, currency)} by an earlier version's rules, and its reports now come to ${moneyText(spend, currency)}.`,
    cure: "To bill the difference, send the job's end again with a higher revision.",
    cents: spend - charged,
  };
  return {
    ...status,
    state: 'settled',
    billable: spend === charged ? billable : { ...billable, usage },
    spend: charged,
    holds: [],
    warnings: [...holds, ...warnings, ...(spend === charged ? [] : [differs])],
  };
}

const FINAL_STATUS = { 'job.succeeded': 'succeeded', 'job.failed': 'failed', 'job.cancelled': 'cancelled' } as const;

function statusOf(log: JobLog): Status {
  if (log.final) return FINAL_STATUS[log.final.type];
  const head = headOf(log);
  if (head.kind === 'paused') return head.resumed ? 'queued' : 'paused';
  if (log.order.length + log.cycle.length > 0) return 'running';
  const phase = log.latestPhase?.phase ?? 'validating_files';
  if (phase === 'validating_files' || phase === 'dataset_safety') return 'validating_files';
  return phase === 'queued' ? 'queued' : 'running';
}

/** Neither final nor paused: the platform is at work on it, or about to be. */
export function isActive(status: Status): boolean {
  return status === 'validating_files' || status === 'queued' || status === 'running';
}
