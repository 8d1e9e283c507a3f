import { isDeepStrictEqual } from 'node:util';
import { dateOf } from '../core/events/revisions.ts';
import { extentOf } from '../core/lineage/fates.ts';
import { headOf } from '../core/lineage/head.ts';
import type { JobLog } from '../core/lineage/job-log.ts';
import type { Position } from '../core/lineage/position.ts';
import type { PriceBook } from '../core/pricing/price-book.ts';
import { FINAL_TURN } from '../core/settlement/billing-state.ts';
import { missingFrom } from '../core/settlement/missing.ts';
import type { Settlement } from '../core/settlement/settlement.ts';
import { settlementOf } from '../core/settlement/settlement.ts';
import { billingStatusOf, isActive } from '../core/settlement/status.ts';
import type { Terms } from '../core/settlement/terms.ts';
import { SECOND_MS } from '../core/time.ts';
import type { Services } from '../platform/services.ts';
import { asItems, billingFindings, lastHeardAt, silence } from './findings.ts';
import type { ProjectLimit } from './limit-pauses.ts';
import { limitPauses } from './limit-pauses.ts';
import type { JobView } from './read.ts';
import { ordinaryTerms } from './read.ts';
import { listedAs } from './search/markers.ts';
import type { JobRecord, OutboxMessage } from './store/job-record.ts';
import { nextQuiet, nextWatch } from './watch.ts';
import { countReports, nextWatermark, STRIDE_STEPS } from './watermark.ts';

/** Who is settling, and what they know beyond the job's events. */
export interface Occasion {
  by: 'ingest' | 'api' | 'bill-graders' | 'reconcile';
  projectLimit?: ProjectLimit | undefined;
}

/** What settling must look up before it decides. */
export interface Lookups {
  book: PriceBook;
  customerId: string | null;
}

export interface Decision {
  record: JobRecord;
  /** `material`: write, then look again. `bookkeeping`: write. */
  change: 'material' | 'bookkeeping' | 'none';
}

/** So that the outbox fits in the record, however many billing events settle at once. */
const MOST_CHARGES_A_COMMIT = 50;
const MOST_LIMIT_PAUSES_KEPT = 8;

/** The record as the job's log says that it should be, given that its outbox is done. Reads and writes nothing. */
export function nextRecord(services: Services, record: JobRecord, log: JobLog, occasion: Occasion & Lookups): Decision {
  const terms = { ...termsFor(services, occasion), changedSteps: record.changedSteps };
  const settlement = settlementOf(log, record.state, terms);
  const billing = billingStatusOf(log, settlement.state, settlement);
  const view = { record, log, settlement, billing };
  const pauses = limitPauses(view, occasion.projectLimit);
  const missing = missingFrom(log, billing.billable);

  const heardAt = lastHeardAt(record, log);
  const silentAt = isActive(billing.status) ? heardAt + services.settings.silentAfterSeconds * SECOND_MS : Infinity;
  // Ingest never raises it: an old log that is being sent is not silent.
  const mayBeSilent =
    occasion.by === 'reconcile' || record.attention.some(({ code }) => code === silence(heardAt).code);
  const isSilent = mayBeSilent && terms.now >= silentAt;
  const findings = [
    ...billingFindings(settlement, billing, log),
    ...(isSilent ? [silence(heardAt)] : []),
    ...record.attention.filter(({ kind }) => kind === 'mismatch'),
  ];

  const material = {
    projectId: log.created?.project_id ?? null,
    customerId: settlement.customerId,
    createdAt: log.created ? dateOf(log.created) : record.createdAt,
    state: settlement.state,
    open: billing.state !== 'settled',
    listed: listedAs(log, settlement, billing.status),
    gradersDue: settlement.gradersDue,
    limitPauses: [...record.limitPauses, ...pauses.map(({ command }) => command.id)].slice(-MOST_LIMIT_PAUSES_KEPT),
    attention: asItems(findings, record.attention, terms.now),
    watch: nextWatch(view, missing, services.random),
  } satisfies Partial<JobRecord>;
  const isMaterial = record.check === 'stale' || !isDeepStrictEqual({ ...record, ...material }, record);

  const outbox: OutboxMessage[] = [
    ...settlement.charges.map((charge): OutboxMessage => ({ kind: 'charge', charge })),
    ...pauses,
  ];
  if (settlement.gradersDue && !record.gradersDue) outbox.push({ kind: 'bill_graders' });

  const started = log.order.at(-1)?.started;
  const next: JobRecord = {
    ...record,
    ...material,
    ...nextQuiet(view, material.watch),
    hardware: started && { gpus: started.gpus, dimensions: started.dimensions },
    outbox,
    check: isMaterial ? 'pending' : 'done',
    changedSteps: settlement.gradersDue || settlement.waiting.length > 0 ? record.changedSteps : [],
    watermark: nextWatermark(record, log, missing.steps),
    audited: record.audited && !isMaterial,
  };
  const lookAt = Math.min(isSilent ? Infinity : silentAt, longPauseAt(services, log, settlement));
  next.dueAt = isOutstanding(next, view) ? 0 : laterLook(record.dueAt, lookAt, occasion);

  const mustWrite =
    record.check !== 'done' ||
    record.outbox.length > 0 ||
    next.dueAt !== record.dueAt ||
    !isDeepStrictEqual(next.quiet, record.quiet) ||
    (countReports(log) >= 2 * STRIDE_STEPS && hasMovedOn(record.watermark, next.watermark));
  return { record: next, change: isMaterial ? 'material' : mustWrite ? 'bookkeeping' : 'none' };
}

function hasMovedOn(from: Position | null, to: Position | null): boolean {
  return to !== null && (!from || to.attempt > from.attempt || to.step >= from.step + STRIDE_STEPS);
}

function termsFor(services: Services, { by, book, customerId }: Occasion & Lookups): Terms {
  const { giveUpAfterSeconds, longPauseSeconds } = services.settings;
  return {
    ...ordinaryTerms(services, book, customerId),
    mostCharges: MOST_CHARGES_A_COMMIT,
    billsGraders: billsGraders(by),
    ...(by === 'reconcile' && {
      giveUpAfterMs: giveUpAfterSeconds * SECOND_MS,
      longPauseMs: longPauseSeconds * SECOND_MS,
    }),
  };
}

export function billsGraders(by: Occasion['by']): boolean {
  return by === 'bill-graders' || by === 'reconcile';
}

/** Whether something is left that no further event need set off: reconciliation then looks at every run. */
function isOutstanding(next: JobRecord, { log, settlement, billing: { holds } }: Omit<JobView, 'job'>): boolean {
  const mayGiveUp = settlement.waiting.some((event) => extentOf(log, event).path.missingStart === null);
  const lacksPrice = Object.values(next.state.prices?.byMeter ?? {}).some(({ rates }) => !rates);
  const awaitsPrice =
    holds.some(({ code }) => code === 'price' || code === 'customer') ||
    (lacksPrice && Boolean(next.state.settled?.unbilled.length));
  return next.check !== 'done' || next.gradersDue || awaitsAudit(next) || mayGiveUp || awaitsPrice;
}

/** A job is audited when it has ended, and again after any change; one with a mismatch, also before its end. */
export function awaitsAudit({ audited, state, attention }: JobRecord): boolean {
  return !audited && (state.settled?.turn === FINAL_TURN || attention.some(({ kind }) => kind === 'mismatch'));
}

function longPauseAt({ settings }: Services, log: JobLog, { paid, waiting, state }: Settlement): number {
  const pause = waiting.length === 0 && !state.settled?.deferredBilled && !log.final ? paid?.event : undefined;
  return pause && headOf(log).kind === 'paused' ? pause.time + settings.longPauseSeconds * SECOND_MS : Infinity;
}

/** Only reconciliation puts its own look off, so that the index stays still while steps arrive. */
function laterLook(dueAt: number | null, lookAt: number, { by }: Occasion): number | null {
  if (lookAt === Infinity) return null;
  return dueAt && by !== 'reconcile' ? Math.min(dueAt, lookAt) : lookAt;
}
