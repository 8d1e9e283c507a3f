import pMap from 'p-map';
import type { Cents } from '../core/money/money.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { mayBeTraining } from '../core/settlement/spend-limit.ts';
import { findJob } from '../jobs/read.ts';
import { outboxCharges } from '../jobs/store/job-record.ts';
import { ledgerCharges } from '../ledger/ledger.ts';
import type { Services } from '../platform/services.ts';
import { openJobIds } from '../platform/table/indexes.ts';

/** From `fromSeconds` up to, and not including, `beforeSeconds`. */
export interface Period {
  fromSeconds: number;
  beforeSeconds: number;
}

interface OpenJob {
  jobId: string;
  isTraining: boolean;
  accrued: Cents;
  chargeCount: number;
  /** Committed, and perhaps not yet in the ledger. */
  unposted: Charge[];
}

const LOOKUPS_AT_ONCE = 25;

/**
 * Hands a project's charges in a period to `take`, and says what its jobs have accrued. A job may settle while this
 * reads, so its charges are counted up to the same record as its accrual: no cent is in both, or in neither.
 */
export async function readSpending(
  services: Services,
  projectId: string,
  { fromSeconds, beforeSeconds }: Period,
  take: (charge: Charge) => void,
): Promise<{ accrued: Cents; runningJobIds: string[] }> {
  const jobs = await openJobs(services, projectId);
  const counted = new Map(jobs.map(({ jobId, chargeCount }) => [jobId, chargeCount]));
  const unposted = new Map(jobs.flatMap((job) => job.unposted).map((charge) => [charge.id, charge]));
  for await (const charge of ledgerCharges(services.table, projectId, fromSeconds, beforeSeconds)) {
    if (!unposted.has(charge.id) && charge.sequence <= (counted.get(charge.job_id) ?? Infinity)) take(charge);
  }
  for (const charge of unposted.values()) {
    if (charge.created_at >= fromSeconds && charge.created_at < beforeSeconds) take(charge);
  }
  return {
    accrued: jobs.reduce((sum, job) => sum + job.accrued, 0n),
    runningJobIds: jobs.filter(({ isTraining }) => isTraining).map(({ jobId }) => jobId),
  };
}

async function openJobs(services: Services, projectId: string): Promise<OpenJob[]> {
  const lookUp = async (jobId: string): Promise<OpenJob[]> => {
    const view = await findJob(services, jobId);
    // The index may be behind a correction that moved the job to another project.
    if (view?.record.projectId !== projectId) return [];
    const { spend, charged } = view.billing;
    const { chargeCount } = view.record.state;
    return [
      {
        jobId,
        isTraining: mayBeTraining(view.billing),
        accrued: spend - charged,
        chargeCount,
        unposted: outboxCharges(view.record),
      },
    ];
  };
  return (await pMap(openJobIds(services.table, projectId), lookUp, { concurrency: LOOKUPS_AT_ONCE })).flat();
}
