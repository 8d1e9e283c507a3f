/* The jobs whose spend is not all in the ledger's totals yet. */
import pMap from 'p-map';
import { dayAt } from '../../accounts/ledger/days.ts';
import { payerOfCharge, payerOfJob, postedCharge } from '../../accounts/ledger/ledger.ts';
import { invalidateTotals } from '../../accounts/ledger/stale-totals.ts';
import type { Cents } from '../../core/money/money.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { SECOND_MS } from '../../core/time.ts';
import type { Scope } from '../../customers/scope.ts';
import type { Services } from '../../platform/services.ts';
import { DUE_SHARDS, dueQueries, openJobIds } from '../../platform/table/indexes.ts';
import { jobIdOf } from '../../platform/table/sort-keys.ts';
import { itemsOf, type Query, type Table } from '../../platform/table/table.ts';
import { mapToTheirEnd } from '../../platform/to-their-end.ts';
import { viewJob } from '../read.ts';
import { type JobRecord, outboxCharges } from '../store/job-record.ts';
import { readRecord } from '../store/records.ts';

export interface OpenJob {
  record: JobRecord;
  /** Committed, and not in the ledger. */
  unposted: Charge[];
}

export const READS_AT_ONCE = 100;
/** Records are read a hundred to a request. */
export const RECORDS_AT_ONCE = 500;

export function isInProject({ projectId }: Scope, { project_id }: { project_id: string | null }): boolean {
  return (projectId ?? project_id) === project_id;
}

/**
 * Every open job is in the due index, so everyone's are found without opening each customer. A job whose outbox holds a
 * charge is due at once, and `dueBy` may leave out the jobs that are not due by then.
 */
export async function mayBeOpen(table: Table, { customerIds }: Scope, dueBy?: number): Promise<string[]> {
  const queriesOf = (partition: string): Query[] =>
    dueBy === undefined ? [{ index: 'due', partition }] : dueQueries(partition, dueBy);
  const dueJobs = (query: Query) => Array.fromAsync(itemsOf(table, query), ({ pk }) => jobIdOf(pk) ?? []);
  const lists =
    customerIds?.map((id) => Array.fromAsync(openJobIds(table, id))) ?? DUE_SHARDS.flatMap(queriesOf).map(dueJobs);
  return [...new Set((await Promise.all(lists)).flat(2))];
}

/** Those of the jobs that are open and in the scope. Their other charges are all in the totals when it returns. */
export async function readOpenJobs(services: Services, scope: Scope, jobIds: readonly string[]): Promise<OpenJob[]> {
  const { table } = services;
  async function read(jobId: string): Promise<OpenJob[]> {
    const record = (await readRecord(table, jobId))?.data;
    const payer = record && payerOfJob(record);
    // An index may be behind a change of the job's project or customer.
    if (!record?.projectId || !payer || !isInProject(scope, { project_id: record.projectId })) return [];
    if (!(scope.customerIds?.includes(payer) ?? true) || !(record.open || record.outbox.length > 0)) return [];
    const unposted: Charge[] = [];
    for (const charge of outboxCharges(record)) {
      if (!(await postedCharge(table, charge))) unposted.push(charge);
      else await invalidateTotals(table, payerOfCharge(charge), dayAt(charge.created_at * SECOND_MS));
    }
    return [{ record, unposted }];
  }
  return (await mapToTheirEnd(jobIds, read, { concurrency: RECORDS_AT_ONCE })).flat();
}

/** What each job has spent and its record has not charged. A steady step leaves no other trace, so this reads each job's latest events. */
export function accruedBy(services: Services, jobs: readonly OpenJob[]): Promise<[OpenJob, Cents][]> {
  async function accrued(job: OpenJob): Promise<[OpenJob, Cents]> {
    const { billing } = await viewJob(services, job.record);
    return [job, billing.spend - billing.charged];
  }
  return pMap(jobs, accrued, { concurrency: READS_AT_ONCE });
}

/** Whether no charge of the job has been made or posted since it was read. */
export async function isUnchanged(table: Table, { record, unposted }: OpenJob): Promise<boolean> {
  const [stored, ...posted] = await Promise.all([
    readRecord(table, record.jobId),
    ...unposted.map((charge) => postedCharge(table, charge)),
  ]);
  return stored?.data.state.chargeCount === record.state.chargeCount && !posted.some(Boolean);
}
