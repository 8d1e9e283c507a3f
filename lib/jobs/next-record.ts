import { isDeepStrictEqual } from 'node:util';
import type { Facts } from '../core/events/job-log.ts';
import { headOf } from '../core/lineage/head.ts';
import type { Position } from '../core/lineage/position.ts';
import { frontierOf } from '../core/lineage/reports.ts';
import { FINAL_TURN, NEW_ACCOUNT } from '../core/settlement/account.ts';
import { type Settlement, settlementOf, type Terms } from '../core/settlement/settlement.ts';
import { isActive, type Standing, standingOf } from '../core/settlement/standing.ts';
import { SECOND_MS } from '../core/time.ts';
import type { Services } from '../platform/services.ts';
import { limitPauses, type ProjectLimit } from './limit-pauses.ts';
import { asNotices, billingFindings, isFromAudit, lastHeardAt, silence } from './notices.ts';
import { ordinaryTerms } from './read.ts';
import type { JobRecord, OutboxMessage } from './store/records.ts';
import { countReports, nextFence, nextSummaries, STRIDE_STEPS } from './summaries.ts';
import { nextWatch } from './watch.ts';

/** Who is settling, and what they know beyond the job's facts. */
export interface Occasion {
  by: 'ingest' | 'api' | 'bill-graders' | 'reconcile';
  projectLimit?: ProjectLimit | undefined;
}

export interface Decision {
  record: JobRecord;
  /** `material`: write, then look again. `bookkeeping`: write. */
  change: 'material' | 'bookkeeping' | 'none';
  /** Many reports were read that the next pass can sum up. */
  canSummariseMore: boolean;
}

/** So that the outbox fits in the record, however many billing events settle at once. */
const MOST_CHARGES_A_COMMIT = 50;
const MOST_LIMIT_PAUSES_KEPT = 8;
const LONG_READ_REPORTS = 8 * STRIDE_STEPS;

export function newRecord(jobId: string, now: number): JobRecord {
  return {
    jobId,
    projectId: null,
    createdAt: now,
    account: NEW_ACCOUNT,
    open: true,
    gradersDue: false,
    limitPauses: [],
    notices: [],
    watch: { awaits: [], paidUpTo: null, scattered: false, eachStep: false },
    outbox: [],
    check: 'stale',
    summaries: [],
    fence: null,
    frontier: null,
    lastPhaseAt: 0,
    audited: false,
    dueAt: null,
  };
}

/** The record as the facts say that it should be, given that its errands have been run. Reads and writes nothing. */
export function nextRecord(services: Services, record: JobRecord, facts: Facts, occasion: Occasion): Decision {
  const terms = termsFor(services, occasion);
  const settlement = settlementOf(facts, record.account, terms);
  const standing = standingOf(facts, settlement.account, settlement);
  const pauses = limitPauses(record, facts, settlement.prices, standing, occasion.projectLimit);
  const frontier = frontierOf(facts);

  const heardAt = lastHeardAt(record, facts);
  const silentAt = isActive(standing.status) ? heardAt + services.settings.silentAfterSeconds * SECOND_MS : Infinity;
  // Ingest never raises it: an old log that is being sent is not silent.
  const mayBeSilent = occasion.by === 'reconcile' || record.notices.some(({ code }) => code === silence(heardAt).code);
  const isSilent = mayBeSilent && terms.now >= silentAt;
  const findings = [
    ...billingFindings(settlement, standing),
    ...(isSilent ? [silence(heardAt)] : []),
    ...record.notices.filter(isFromAudit),
  ];

  const material = {
    projectId: facts.created?.project_id ?? null,
    createdAt: facts.created?.time ?? record.createdAt,
    account: settlement.account,
    open: standing.state !== 'settled',
    gradersDue: settlement.gradersDue,
    limitPauses: [...record.limitPauses, ...pauses.map(({ command }) => command.id)].slice(-MOST_LIMIT_PAUSES_KEPT),
    notices: asNotices(findings, record.notices, terms.now),
    watch: nextWatch(record, facts, settlement, standing, services.random),
  } satisfies Partial<JobRecord>;
  const isMaterial = record.check === 'stale' || !isDeepStrictEqual({ ...record, ...material }, record);

  const outbox: OutboxMessage[] = [
    ...settlement.charges.map((charge): OutboxMessage => ({ kind: 'charge', charge })),
    ...pauses,
  ];
  if (settlement.gradersDue && !record.gradersDue) outbox.push({ kind: 'bill_graders' });

  const next: JobRecord = {
    ...record,
    ...material,
    outbox,
    check: isMaterial ? 'pending' : 'done',
    frontier,
    audited: record.audited && !isMaterial,
  };
  const lookAt = Math.min(isSilent ? Infinity : silentAt, longPauseAt(services, facts, settlement));
  next.dueAt = isOutstanding(next, settlement, standing) ? 0 : laterLook(record.dueAt, lookAt, occasion);

  const isLongRead = countReports(facts) > LONG_READ_REPORTS;
  const mustWrite =
    record.check !== 'done' ||
    record.outbox.length > 0 ||
    next.dueAt !== record.dueAt ||
    hasMovedOn(record.frontier, frontier);
  // Also for a caller that writes whatever the answer is.
  next.fence = nextFence(record, facts, frontier, standing);
  next.summaries = nextSummaries(record, facts, settlement, standing);
  const shortensReads =
    isLongRead && !isDeepStrictEqual([next.fence, next.summaries], [record.fence, record.summaries]);
  return {
    record: next,
    change: isMaterial ? 'material' : mustWrite || shortensReads ? 'bookkeeping' : 'none',
    canSummariseMore: isLongRead && !next.watch.scattered && !isDeepStrictEqual(next.fence, record.fence),
  };
}

function termsFor(services: Services, { by }: Occasion): Terms {
  const { giveUpAfterSeconds, longPauseSeconds } = services.settings;
  return {
    ...ordinaryTerms(services),
    mostCharges: MOST_CHARGES_A_COMMIT,
    billsGraders: by === 'bill-graders' || by === 'reconcile',
    ...(by === 'reconcile' && {
      giveUpAfterMs: giveUpAfterSeconds * SECOND_MS,
      longPauseMs: longPauseSeconds * SECOND_MS,
    }),
  };
}

export function hasMovedOn(from: Position | null, to: Position | null): boolean {
  if (!from || !to) return from !== to;
  return to.attempt > from.attempt || (to.attempt === from.attempt && to.step >= from.step + STRIDE_STEPS);
}

/** Whether something is left that no further event need set off: reconciliation then looks at every run. */
function isOutstanding(next: JobRecord, { reviews, account }: Settlement, standing: Standing): boolean {
  const mayGiveUp = reviews.some(({ obstacle }) => obstacle?.kind === 'waiting' && obstacle.starts.length === 0);
  const hasUnpricedLine =
    account.settled && (!account.settled.computeBilled || account.settled.unpricedGraders.length > 0);
  const awaitsPrice = hasUnpricedLine || standing.held.some(({ cause }) => cause === 'price');
  return next.check !== 'done' || next.gradersDue || awaitsAudit(next) || mayGiveUp || awaitsPrice;
}

/** A job is audited when it has ended, and again after any change; one with findings, also before its end. */
export function awaitsAudit({ audited, account, notices }: JobRecord): boolean {
  return !audited && (account.settled?.turn === FINAL_TURN || notices.some(isFromAudit));
}

function longPauseAt({ settings }: Services, facts: Facts, { reviews, account }: Settlement): number {
  const latest = reviews.at(-1);
  const isUnbilled = latest && !latest.obstacle && !account.settled?.gradersBilled;
  return isUnbilled && !facts.final && headOf(facts).kind === 'paused'
    ? latest.event.time + settings.longPauseSeconds * SECOND_MS
    : Infinity;
}

/** Only reconciliation puts its own look off, so that the index stays still while steps arrive. */
function laterLook(dueAt: number | null, lookAt: number, { by }: Occasion): number | null {
  if (lookAt === Infinity) return null;
  return dueAt && by !== 'reconcile' ? Math.min(dueAt, lookAt) : lookAt;
}
