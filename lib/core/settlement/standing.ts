import type { Facts } from '../events/job-log.ts';
import { type Claim, claimSoFar } from '../lineage/claim.ts';
import { headOf } from '../lineage/head.ts';
import { frontierOf, reportedUsage } from '../lineage/reports.ts';
import { durationMsOf } from '../metering/usage.ts';
import { type Cents, type Currency, sumCents } from '../money/money.ts';
import { type Line, linesOf, whyUnpriced } from '../pricing/lines.ts';
import { type Account, FINAL_TURN } from './account.ts';
import { describeMissing } from './obstacles.ts';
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

/** Where a job stands: what it has used, what that comes to, and what keeps it from being billed. */
export interface Standing {
  status: Status;
  state: (typeof BILLING_STATES)[number];
  /** Usage so far. */
  claim: Claim;
  lines: Line[];
  currency: Currency;
  charged: Cents;
  /** The price of the usage so far: charged and accrued together. */
  spend: Cents;
  lostMs: number;
  /** What a waiting job lacks, or what it was settled without. */
  missing: string[];
  held: { cause: 'time' | 'price'; reason: string }[];
}

/** `account` is what has really been charged; `settlement` may find more that is due. */
export function standingOf(facts: Facts, account: Account, settlement: Settlement): Standing {
  const latest = settlement.reviews.at(-1);
  const claim = facts.final && latest?.event === facts.final ? latest.claim : claimSoFar(facts);
  const lines = settlement.prices ? linesOf(claim.usage, settlement.prices) : [];
  const waiting = latest?.obstacle?.kind === 'waiting' ? latest.obstacle : undefined;

  const held: Standing['held'] = [];
  if (latest?.obstacle?.kind === 'held') held.push({ cause: 'time', reason: latest.obstacle.reason });
  for (const reason of whyUnpriced(lines)) held.push({ cause: 'price', reason });

  const isPaidUp = account.chargeCount === settlement.account.chargeCount && !settlement.gradersDue;
  const isSettled = account.settled?.turn === FINAL_TURN && isPaidUp;
  const missing = waiting
    ? describeMissing(waiting.starts, waiting.steps)
    : describeMissing([], latest?.claim.missingSteps ?? []);
  return {
    status: statusOf(facts),
    state: !facts.created || waiting ? 'waiting' : held.length > 0 ? 'held' : isSettled ? 'settled' : 'open',
    claim,
    lines,
    currency: settlement.currency,
    charged: sumCents(account.lines, settlement.currency),
    spend: lines.reduce((sum, line) => sum + line.cents, 0n),
    lostMs: durationMsOf(reportedUsage(facts)) - durationMsOf(claim.path.usage),
    missing: facts.created ? missing : ['job.created'],
    held,
  };
}

const FINAL_STATUS = { 'job.succeeded': 'succeeded', 'job.failed': 'failed', 'job.cancelled': 'cancelled' } as const;

function statusOf(facts: Facts): Status {
  if (facts.final) return FINAL_STATUS[facts.final.type];
  const head = headOf(facts);
  if (head.kind === 'paused') return head.resumed ? 'queued' : 'paused';
  if (frontierOf(facts)) return 'running';
  const phase = facts.latestPhase?.phase ?? 'validating_files';
  if (phase === 'validating_files' || phase === 'dataset_safety') return 'validating_files';
  return phase === 'queued' ? 'queued' : 'running';
}

/** Neither final nor paused: the platform is at work on it, or about to be. */
export function isActive(status: Status): boolean {
  return status === 'validating_files' || status === 'queued' || status === 'running';
}
