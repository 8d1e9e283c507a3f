import pMap from 'p-map';
import { formatCents, sumCents, toCents } from '../core/money/money.ts';
import { monthAt } from '../core/months.ts';
import { moneyText } from '../core/wording.ts';
import type { ProjectLimitStatus } from '../costs/schemas.ts';
import { readSpending } from '../costs/spending.ts';
import { readAssignment } from '../customers/assignments.ts';
import { settle } from '../jobs/settle.ts';
import { readRecord } from '../jobs/store/records.ts';
import { daysOf } from '../ledger/days.ts';
import type { Services } from '../platform/services.ts';
import { readMonthlyLimit } from './project-limits.ts';

const PAUSES_AT_ONCE = 10;

interface Month {
  status: ProjectLimitStatus;
  runningJobIds: string[];
}

/** A project's spend in this UTC month against `amount`: the month's charges, and all that its jobs have accrued. */
async function monthSoFar(services: Services, projectId: string, amount: string | null): Promise<Month> {
  const { currency } = services.book;
  const month = monthAt(services.now());
  const customerIds = [
    ...new Set([projectId, ...((await readAssignment(services.table, projectId))?.everCustomerIds ?? [])]),
  ];
  const { accrued, runningJobIds, ...spending } = await readSpending(
    services,
    { customerIds, projectId },
    daysOf(month),
  );
  const charged = sumCents([...spending.charged.values()].flat(), currency);
  const status: ProjectLimitStatus = {
    object: 'billing.project_limit',
    project_id: projectId,
    month,
    currency,
    amount,
    charged: formatCents(charged, currency),
    accrued: formatCents(accrued, currency),
    spend: formatCents(charged + accrued, currency),
    reached: amount !== null && charged + accrued >= toCents(amount, currency),
  };
  return { status, runningJobIds };
}

export async function monthlyLimitStatus(services: Services, projectId: string): Promise<ProjectLimitStatus> {
  return (await monthSoFar(services, projectId, await readMonthlyLimit(services.table, projectId))).status;
}

/** Why the project's jobs must not train on, if they must not. */
export async function monthlyLimitReached(services: Services, projectId: string): Promise<string | undefined> {
  const amount = await readMonthlyLimit(services.table, projectId);
  if (amount === null) return undefined;
  const { reached, spend, currency } = (await monthSoFar(services, projectId, amount)).status;
  return reached
    ? `its project has spent ${moneyText(spend, currency)} this month, and has a monthly limit of ${moneyText(amount, currency)}`
    : undefined;
}

/** Pauses all the running jobs of a project that is at its limit. Each is asked once for each attempt, limit and month. */
export async function enforceMonthlyLimit(
  services: Services,
  projectId: string,
  by: 'reconcile' | 'api' = 'reconcile',
): Promise<{ jobsPaused: number }> {
  const amount = await readMonthlyLimit(services.table, projectId);
  if (amount === null) return { jobsPaused: 0 };
  const { status, runningJobIds } = await monthSoFar(services, projectId, amount);
  if (!status.reached) return { jobsPaused: 0 };

  const projectLimit = { amount, month: status.month };
  const pause = async (jobId: string): Promise<boolean> => {
    const stored = await readRecord(services.table, jobId);
    const { record } = await settle(services, jobId, { by, stored, projectLimit });
    return record.limitPauses.some((id) => !stored?.data.limitPauses.includes(id));
  };
  // One job that fails must not leave the others training.
  const paused = await pMap(runningJobIds, pause, { concurrency: PAUSES_AT_ONCE, stopOnError: false });
  return { jobsPaused: paused.filter(Boolean).length };
}
