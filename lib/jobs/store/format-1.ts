import { FOR_GOOD } from '../../attention/items.ts';
import type { Command } from '../../core/events/command.ts';
import { MAX_STEP } from '../../core/events/fields.ts';
import type { Position } from '../../core/lineage/position.ts';
import { usageOf } from '../../core/metering/usage.ts';
import type { Format1Prices } from '../../core/pricing/job-prices.ts';
import { upgradePrices } from '../../core/pricing/job-prices.ts';
import type { BillingState, Turn } from '../../core/settlement/billing-state.ts';
import { FINAL_TURN } from '../../core/settlement/billing-state.ts';
import type { Format1Line } from '../../core/settlement/charge.ts';
import { upgradeLines } from '../../core/settlement/charge.ts';
import type { JobItem, JobRecord, OutboxMessage } from './job-record.ts';
import { newRecord } from './job-record.ts';

interface LimitPause {
  kind: 'limit_pause';
  command: Command;
  projectId: string;
  limit: string;
  scope: string;
}

function upgradeMessage(message: OutboxMessage | LimitPause): OutboxMessage[] {
  if (message.kind !== 'limit_pause') return [message];
  const { command, projectId: project_id, limit, scope } = message;
  const data = {
    object: 'billing.spend_limit_reached',
    id: command.id,
    job_id: command.job_id,
    scope,
    limit,
    project_id,
  };
  return [
    { kind: 'command', command },
    { kind: 'webhook', type: 'spend_limit.reached', data },
  ];
}

/** A job's record as format 1 stored it. Its summaries and its watch are left behind, and made again from the events. */
export interface Format1Record
  extends Pick<
    JobRecord,
    | 'jobId'
    | 'projectId'
    | 'createdAt'
    | 'open'
    | 'gradersDue'
    | 'spendLimit'
    | 'check'
    | 'lastPhaseAt'
    | 'audited'
    | 'dueAt'
  > {
  account: Pick<BillingState, 'createdRevision' | 'chargeCount' | 'waiting' | 'givenUp'> & {
    prices: Format1Prices | null;
    lines: Format1Line[];
    settled: { turn: Turn; computeBilled: boolean; gradersBilled: boolean; unpricedGraders: string[] } | null;
  };
  notices: (JobItem & { dismissed?: true })[];
  watch: { paidUpTo: Position | null };
  outbox: (OutboxMessage | LimitPause)[];
  limitPauses: unknown;
  summaries: unknown;
  fence: unknown;
  frontier: unknown;
}

export function upgradeFormat1Record({
  account,
  notices,
  outbox,
  limitPauses: _pauses,
  watch,
  summaries: _,
  fence: __,
  frontier: ___,
  ...kept
}: Format1Record): JobRecord {
  const record = newRecord(kept.jobId, kept.createdAt);
  const { settled } = account;
  const { paidUpTo } = watch;
  const lines = upgradeLines(account.lines);
  const isAtPause = settled !== null && settled.turn !== FINAL_TURN && paidUpTo !== null && paidUpTo.step < MAX_STEP;
  const everyToken = { prompt_tokens: 2, cached_tokens: 1, completion_tokens: 1 };
  const unbilled = usageOf({
    duration_ms: settled?.computeBilled === false ? 1 : 0,
    graders: settled?.unpricedGraders.map((model) => ({ model, ...everyToken })),
  });
  const state: BillingState = {
    ...account,
    prices: account.prices && upgradePrices(account.prices),
    lines,
    paidTo: isAtPause ? Object.fromEntries(lines.map(({ key }) => [key, paidUpTo])) : {},
    settled: settled && { turn: settled.turn, deferredBilled: settled.gradersBilled, unbilled: [...unbilled.keys()] },
    ...(!kept.open && { keepsItsBill: true }),
  };
  const attention = notices.map(({ dismissed, ...item }) => (dismissed ? { ...item, dismissedUntil: FOR_GOOD } : item));
  return {
    ...record,
    ...kept,
    // Today's rules may bill what it held, and no further event need come to set that off.
    ...(notices.some(({ kind }) => kind === 'held') && { dueAt: 0 }),
    customerId: kept.projectId,
    outbox: outbox.flatMap(upgradeMessage),
    state,
    attention,
    watch: { ...record.watch, paidUpTo },
  };
}
