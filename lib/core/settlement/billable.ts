import type { Hold } from '../doubts/doubt.ts';
import { holdsOn, usageOutside } from '../doubts/holds.ts';
import { abandonedRuns } from '../lineage/abandoned.ts';
import { type Extent, keptRuns } from '../lineage/fates.ts';
import type { JobLog } from '../lineage/job-log.ts';
import type { Run } from '../lineage/runs.ts';
import type { Usage } from '../metering/usage.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { asResolved } from '../remedies/resolution.ts';

/** What a bill pays for, as far as it has been reported. */
export interface Billable extends Extent {
  /** Those on the path, and then those that were abandoned. */
  runs: Run[];
  abandoned: Run[];
  /** Of the runs and of any unfinished step. */
  usage: Usage;
  holds: Hold[];
  /** `usage`, less what is held. */
  payable: Usage;
}

/** Without prices, as before `job.created` has arrived, nothing is billed and so nothing is held. */
export function billableOf(log: JobLog, extent: Extent, prices: JobPrices | null): Billable {
  const abandoned = abandonedRuns(log, extent, prices?.lostWork ?? 'free');
  const runs = [...keptRuns(log, extent), ...abandoned];
  const usage = usageOutside([], log, extent, runs);
  const holds = prices ? holdsOn(log, prices, extent, runs) : [];
  return asResolved(log, {
    ...extent,
    runs,
    abandoned,
    usage,
    holds,
    payable: holds.length > 0 ? usageOutside(holds, log, extent, runs) : usage,
  });
}
