import type { Doubt } from '../doubts/doubt.ts';
import { DOUBTS } from '../doubts/doubt.ts';
import { withheldFrom } from '../doubts/withheld.ts';
import { type Extent, keptRuns, lostRuns } from '../lineage/fates.ts';
import type { JobLog } from '../lineage/job-log.ts';
import { usageIn, usageOfUnfinished } from '../lineage/run-usage.ts';
import type { Run } from '../lineage/runs.ts';
import { sumUsage, type Usage, withoutUsage } from '../metering/usage.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { addedByQuantity, undecided, underCeilings } from '../remedies/resolution.ts';
import type { BillingState } from './billing-state.ts';
import { type OffPath, offPathWork } from './off-path.ts';
import { standingUnfinished } from './standing-unfinished.ts';

/** What a bill pays for, as far as it has been reported. Each of the four usages is a part of the one before. */
export interface Billable extends Extent, OffPath {
  /** Those on the path, and then those that were abandoned. */
  runs: Run[];
  /** The unfinished step is on the bill only because it had been charged. */
  isUnfinishedStanding: boolean;
  /** Of the runs and of any unfinished step. */
  reported: Usage;
  /** Less what an operator has written off. */
  undoubted: Usage;
  /** Less time that the clock has no room for. This is what the job is shown to have used. */
  usage: Usage;
  /** Less what is held. */
  payable: Usage;
  /** The doubts about this usage that no operator has resolved. */
  doubts: Doubt[];
}

/**
 * Without prices, as before `job.created` has arrived, nothing is billed and so nothing is in doubt. A period's end
 * pays only for the runs that `isDone` picks.
 */
export function billableOf(
  log: JobLog,
  asReported: Extent,
  prices: JobPrices | null,
  state: BillingState,
  isDone?: (run: Run) => boolean,
): Billable {
  const { resolution } = log;
  const standing = prices && standingUnfinished(log, asReported, prices, state);
  const extent = standing ? { ...asReported, unfinished: standing } : asReported;
  const kept = keptRuns(log, extent);
  const offPath = offPathWork(log, extent, kept, prices?.lostWork ?? 'free', state);
  if (isDone) offPath.abandoned = offPath.abandoned.filter((run) => isDone(run) || offPath.standing.includes(run));
  const runs = [...(isDone ? kept.filter(isDone) : kept), ...offPath.abandoned];
  const more = [
    ...(extent.unfinished ? [usageOfUnfinished(log, extent.unfinished, runs)] : []),
    ...(resolution ? [addedByQuantity(resolution, () => usageIn(log, lostRuns(log, runs)))] : []),
  ];
  const ofRuns = withoutUsage(usageIn(log, runs), offPath.freeTokens);
  const reported = more.length > 0 ? sumUsage([ofRuns, ...more]) : ofRuns;

  const { doubts, unbilled } = undecided(
    prices ? withheldFrom({ log, prices, extent, runs }, reported) : [],
    resolution,
  );
  const undoubted = withoutUsage(resolution ? underCeilings(reported, resolution) : reported, unbilled);
  const withheldBy = (isHold: boolean): Usage =>
    sumUsage(
      doubts.flatMap((doubt) => (doubt.isWithheld && DOUBTS[doubt.code].isHold === isHold ? [doubt.usage] : [])),
    );
  const usage = withoutUsage(undoubted, withheldBy(false));
  return {
    ...extent,
    ...offPath,
    isUnfinishedStanding: Boolean(standing),
    runs,
    reported,
    undoubted,
    usage,
    payable: withoutUsage(usage, withheldBy(true)),
    doubts,
  };
}
