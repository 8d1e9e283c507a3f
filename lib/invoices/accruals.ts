import { pMapIterable } from 'p-map';
import { dateOf } from '../core/events/revisions.ts';
import { usageIn } from '../core/lineage/run-usage.ts';
import { durationMsOf, type Usage } from '../core/metering/usage.ts';
import { formatCents, formatHours, sumCents } from '../core/money/money.ts';
import { boundsOf, type Month } from '../core/months.ts';
import { priceOf } from '../core/pricing/lines.ts';
import { SECOND_MS, wholeSeconds } from '../core/time.ts';
import { chargesOf } from '../jobs/charges.ts';
import { type JobView, viewJob } from '../jobs/read.ts';
import type { JobRecord } from '../jobs/store/job-record.ts';
import { readRecord } from '../jobs/store/records.ts';
import { projectIds } from '../ledger/invoicing-state.ts';
import { ledgerCharges } from '../ledger/ledger.ts';
import type { Services } from '../platform/services.ts';
import { openJobIds } from '../platform/table/indexes.ts';
import { jobIdOf, LAST, padded } from '../platform/table/sort-keys.ts';
import { firstItems, itemsOf, type Table } from '../platform/table/table.ts';
import type { Accrual } from './schemas.ts';

const AT_ONCE = { concurrency: 16, backpressure: 32 };
const END_OF_TIME_SECONDS = boundsOf('2100-12')[1];

/** The jobs with work accrued and not charged at a month's end, by project and then job, from just after `after`. */
export async function* accruals(
  services: Services,
  month: Month,
  projectId: string | undefined,
  after: JobRecord | undefined,
): AsyncGenerator<Accrual> {
  const { table } = services;
  const [afterProject, afterJob] = [after?.projectId ?? '', after?.jobId ?? ''];
  const candidatesOf = async (project: string): Promise<{ project: string; jobId: string }[]> => {
    const jobIds = project < afterProject ? [] : await jobsUnsettledAt(table, project, month);
    return jobIds.filter((jobId) => project > afterProject || jobId > afterJob).map((jobId) => ({ project, jobId }));
  };
  async function* candidates(): AsyncGenerator<{ project: string; jobId: string }> {
    for await (const jobs of pMapIterable(projectId ? [projectId] : projectIds(table), candidatesOf, AT_ONCE))
      yield* jobs;
  }
  const found = pMapIterable(candidates(), ({ project, jobId }) => accrualOf(services, project, jobId, month), AT_ONCE);
  for await (const accrual of found) if (accrual) yield accrual;
}

/** A job that owed something then is still open, or has been charged since. Open jobs are read first, to miss none that settles meanwhile. */
async function jobsUnsettledAt(table: Table, projectId: string, month: Month): Promise<string[]> {
  const endSeconds = boundsOf(month)[1];
  const endKey = padded(endSeconds * SECOND_MS, 13);
  const earlierJobs = await firstItems(table, { index: 'project', partition: projectId, between: ['0', endKey] }, 1);
  if (earlierJobs.length === 0) return [];

  const jobIds = new Set<string>();
  for await (const jobId of openJobIds(table, projectId)) jobIds.add(jobId);
  for await (const charge of ledgerCharges(table, projectId, endSeconds, END_OF_TIME_SECONDS))
    jobIds.add(charge.job_id);
  // Drops the jobs created after the month: their index keys cost far less to read than their records.
  for await (const { pk } of itemsOf(table, { index: 'project', partition: projectId, between: [endKey, LAST] }))
    jobIds.delete(jobIdOf(pk) ?? '');
  return [...jobIds].sort();
}

async function accrualOf(
  services: Services,
  projectId: string,
  jobId: string,
  month: Month,
): Promise<Accrual | undefined> {
  const endSeconds = boundsOf(month)[1];
  const record = (await readRecord(services.table, jobId))?.data;
  if (record?.projectId !== projectId || wholeSeconds(record.createdAt) >= endSeconds) return undefined;
  const [view, charges] = await Promise.all([viewJob(services, record), chargesOf(services.table, record)]);
  const { prices, currency } = view.settlement;
  if (!prices) return undefined;

  const usage = keptBefore(view, endSeconds * SECOND_MS);
  const earned = priceOf(usage, prices);
  const charged = sumCents(
    charges.filter(({ created_at }) => created_at < endSeconds),
    currency,
  );
  const { held } = view.job.billing;
  if (earned === charged && held.length === 0) return undefined;
  const seconds = wholeSeconds(durationMsOf(usage));
  return {
    object: 'billing.accrual',
    id: jobId,
    job_id: jobId,
    project_id: projectId,
    month,
    model: prices.model,
    seconds,
    hours: formatHours(seconds),
    earned: formatCents(earned, currency),
    charged: formatCents(charged, currency),
    accrued: formatCents(earned - charged, currency),
    currency,
    held,
  };
}

/** The part of the job's usage that was completed before a moment. Work that has since been lost was never earned. */
function keptBefore({ log, billing: { billable } }: JobView, endMs: number): Usage {
  if (log.final && dateOf(log.final) < endMs) return billable.usage;
  return usageIn(
    log,
    billable.runs.filter(({ lastEnded }) => lastEnded < endMs),
  );
}
