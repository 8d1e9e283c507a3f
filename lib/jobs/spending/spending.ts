import { type Days, secondsOf } from '../../accounts/ledger/days.ts';
import { payerOfCharge } from '../../accounts/ledger/ledger.ts';
import { chargedIds } from '../../accounts/ledger/registers.ts';
import { type Tally, tallyOf } from '../../accounts/ledger/tallies.ts';
import { chargedIn } from '../../accounts/ledger/totals.ts';
import type { Cents } from '../../core/money/money.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import type { Scope } from '../../customers/scope.ts';
import type { Services } from '../../platform/services.ts';
import { mapToTheirEnd } from '../../platform/to-their-end.ts';
import { completeRegisters } from '../../upgrade/registers.ts';
import { isInProject, isUnchanged, mayBeOpen, READS_AT_ONCE, readOpenJobs } from './open-jobs.ts';

export interface Spending {
  /** The charges on the days asked for, by customer. */
  charged: Map<string, Tally[]>;
  /** Those of them that are not in the ledger yet. */
  unposted: Charge[];
  /** Not yet charged, as of now. */
  accrued: Cents;
}

const MOST_TRIES = 4;

/**
 * What has been charged on some days, and what open jobs have accrued. A job may settle while this reads, and it then
 * reads again, so that no cent is in both figures or in neither.
 */
export async function readSpending(services: Services, scope: Scope, days: Days): Promise<Spending> {
  const { table } = services;
  if (!scope.customerIds) await completeRegisters(services);
  let jobs = await readOpenJobs(services, scope, await mayBeOpen(table, scope));
  let charged = await totalsOf(services, scope, days);
  for (let tries = 1; tries < MOST_TRIES; tries++) {
    const isCurrent = await Promise.all(jobs.map((job) => isUnchanged(table, job)));
    const changed = jobs.flatMap(({ view }, index) => (isCurrent[index] ? [] : [view.record.jobId]));
    if (changed.length === 0) break;
    jobs = [...jobs.filter((_, index) => isCurrent[index]), ...(await readOpenJobs(services, scope, changed))];
    charged = await totalsOf(services, scope, days);
  }

  const [fromSeconds, beforeSeconds] = secondsOf(days);
  const isSelected = (charge: Charge): boolean =>
    charge.created_at >= fromSeconds &&
    charge.created_at < beforeSeconds &&
    isInProject(scope, charge) &&
    (scope.customerIds?.includes(payerOfCharge(charge)) ?? true);
  const unposted = jobs.flatMap((job) => job.unposted).filter(isSelected);
  for (const charge of unposted)
    charged.set(payerOfCharge(charge), [...(charged.get(payerOfCharge(charge)) ?? []), tallyOf(charge)]);
  return {
    charged,
    unposted,
    accrued: jobs.reduce((sum, { view: { billing } }) => sum + billing.spend - billing.charged, 0n),
  };
}

async function totalsOf(services: Services, scope: Scope, days: Days): Promise<Map<string, Tally[]>> {
  const talliesOf = async (id: string) =>
    [id, (await chargedIn(services, id, days)).filter((tally) => isInProject(scope, tally))] as const;
  const customerIds = scope.customerIds ?? (await chargedIds(services.table, days));
  return new Map(await mapToTheirEnd(customerIds, talliesOf, { concurrency: READS_AT_ONCE }));
}
