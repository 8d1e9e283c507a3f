/* Work that was done by a month's end, and not charged by then. */
import pMap, { pMapIterable } from 'p-map';
import { dateOf } from '../../core/events/notes.ts';
import { usageOnClock } from '../../core/lineage/run-usage.ts';
import { durationMsOf, type Usage } from '../../core/metering/usage.ts';
import { type Cents, type Currency, formatCents, formatHours, sumCents } from '../../core/money/money.ts';
import { boundsOf, type Month } from '../../core/months.ts';
import { priceOf } from '../../core/pricing/lines.ts';
import type { Charge, JobCharge } from '../../core/settlement/charge.ts';
import { SECOND_MS, wholeSeconds } from '../../core/time.ts';
import { chargesOf } from '../../jobs/charges.ts';
import { type JobView, viewJob } from '../../jobs/read.ts';
import { RECORDS_AT_ONCE } from '../../jobs/spending/open-jobs.ts';
import type { JobRecord } from '../../jobs/store/job-record.ts';
import { readRecord } from '../../jobs/store/records.ts';
import type { Services } from '../../platform/services.ts';
import { openJobIds } from '../../platform/table/indexes.ts';
import type { Table } from '../../platform/table/table.ts';
import { END_OF_TIME_SECONDS, ledgerCharges, payerOfCharge, payerOfJob } from '../ledger/ledger.ts';
import type { Accrual } from './schemas.ts';

const AT_ONCE = { concurrency: 16, backpressure: 32 };

/** A job that may have had work accrued at the end of a month: one created by then, and open or charged since. */
export interface Candidate {
  jobId: string;
  createdAtSeconds: number;
  /** The date of its last charge. The end of time while it is open. */
  unsettledUntil: number;
}

/** Jobs' records that have been read already, by id. */
export type Records = ReadonlyMap<string, JobRecord>;

export function candidateOf({ jobId, createdAt }: JobRecord, unsettledUntil = END_OF_TIME_SECONDS): Candidate {
  return { jobId, createdAtSeconds: wholeSeconds(createdAt), unsettledUntil };
}

export async function readRecords(table: Table, jobIds: Iterable<string>): Promise<JobRecord[]> {
  const read = async (jobId: string): Promise<JobRecord[]> => [(await readRecord(table, jobId))?.data ?? []].flat();
  return (await pMap(jobIds, read, { concurrency: RECORDS_AT_ONCE })).flat();
}

export async function openCandidates(table: Table, customerId: string): Promise<Candidate[]> {
  const records = await readRecords(table, await Array.fromAsync(openJobIds(table, customerId)));
  return records.map((record) => candidateOf(record));
}

/** The jobs that a customer has been charged for since the end of `month`. */
export async function chargedCandidates(table: Table, customerId: string, month: Month): Promise<Candidate[]> {
  const until = new Map<string, number>();
  for await (const charge of ledgerCharges(table, customerId, boundsOf(month)[1], END_OF_TIME_SECONDS))
    if (charge.job_id !== null) until.set(charge.job_id, charge.created_at);
  return (await readRecords(table, until.keys())).map((record) => candidateOf(record, until.get(record.jobId)));
}

/** A customer's candidates for `month` and for every later one. A job may be among them twice. */
export async function candidatesFrom(table: Table, customerId: string, month: Month): Promise<Candidate[]> {
  // Open jobs are read first, to miss none that settles meanwhile.
  return [...(await openCandidates(table, customerId)), ...(await chargedCandidates(table, customerId, month))];
}

export function jobIdsAt(candidates: readonly Candidate[], month: Month): string[] {
  const endSeconds = boundsOf(month)[1];
  const unsettled = candidates.filter((job) => job.createdAtSeconds < endSeconds && job.unsettledUntil >= endSeconds);
  return [...new Set(unsettled.map(({ jobId }) => jobId))].sort();
}

export function isRefund({ kind }: Pick<Charge, 'kind'>): boolean {
  return kind === 'refund';
}

/** A refund pays for no work, so it does not change what is left to charge. */
export function paidForWork(charges: readonly Pick<Charge, 'kind' | 'amount'>[], currency: Currency): Cents {
  const forWork = charges.filter((charge) => !isRefund(charge));
  return sumCents(forWork, currency);
}

interface JobsOfMonth {
  customerId: string;
  month: Month;
  jobIds: readonly string[];
  records?: Records | undefined;
}

/** Those of the jobs that have an accrual, in their order. `charged` picks how much of a job's charges counts by then. */
export async function* accrualsOf(
  services: Services,
  { customerId, month, jobIds, records }: JobsOfMonth,
  charged: (jobId: string, charges: Charge[]) => Cents,
): AsyncGenerator<Accrual> {
  const endMs = boundsOf(month)[1] * SECOND_MS;
  const { currency } = services.book;
  async function accrualOf(jobId: string): Promise<Accrual | undefined> {
    const record = records?.get(jobId) ?? (await readRecord(services.table, jobId))?.data;
    if (!record) return undefined;
    const own = (await chargesOf(services.table, record)).filter((charge) => payerOfCharge(charge) === customerId);
    const work =
      payerOfJob(record) === customerId ? workBefore(await viewJob(services, record), own, endMs) : workMoved(own);
    if (!work) return undefined;
    const { id, projectId, model, seconds, earned, held } = work;
    const paid = charged(jobId, own);
    if (earned === paid && held.length === 0) return undefined;
    return {
      object: 'billing.accrual',
      id,
      job_id: jobId,
      customer_id: customerId,
      project_id: projectId,
      month,
      model,
      seconds,
      hours: formatHours(seconds),
      earned: formatCents(earned, currency),
      charged: formatCents(paid, currency),
      accrued: formatCents(earned - paid, currency),
      currency,
      held,
    };
  }
  for await (const accrual of pMapIterable(jobIds, accrualOf, AT_ONCE)) if (accrual) yield accrual;
}

interface Work extends Pick<Accrual, 'id' | 'model' | 'seconds' | 'held'> {
  projectId: string;
  earned: Cents;
}

function workBefore(view: JobView, charges: readonly Charge[], endMs: number): Work | undefined {
  const { prices, currency } = view.settlement;
  const { id, project_id: projectId, billing } = view.job;
  if (!prices || !projectId) return undefined;
  const usage = keptBefore(view, endMs);
  // What a job that had ended was charged in all is what it earned, whatever an operator wrote off.
  const isFinal = billing.state === 'settled' && hadEnded(view, endMs);
  const earned = isFinal ? paidForWork(charges, currency) : priceOf(usage, prices);
  return { id, projectId, model: prices.model, seconds: wholeSeconds(durationMsOf(usage)), earned, held: billing.held };
}

/** A job that was rebilled to another customer is that one's work, and has the job's id there. This one is owed its charges back. */
function workMoved(charges: readonly JobCharge[]): Work | undefined {
  const [first] = charges;
  if (!first) return undefined;
  const { job_id, sequence, project_id: projectId, model } = first;
  return { id: `${job_id}!${sequence}`, projectId, model, seconds: 0, earned: 0n, held: [] };
}

function hadEnded({ log }: JobView, endMs: number): boolean {
  return Boolean(log.final && dateOf(log.final) < endMs);
}

/** The part of the job's usage that was completed before a moment. Work that has since been lost was never earned. */
function keptBefore(view: JobView, endMs: number): Usage {
  const { billable } = view.billing;
  if (hadEnded(view, endMs)) return billable.usage;
  const completed = billable.runs.filter(({ lastEnded }) => lastEnded < endMs);
  return usageOnClock(view.log, completed);
}
