import { BehindSummary, type Facts, placeOf, type Summary } from '../events/job-log.ts';
import { packUsage } from '../metering/usage.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { dearestStep, priceFingerprint } from '../settlement/spend-limit.ts';
import { pathTo, walkBack } from './path.ts';
import { comparePositions, isAtOrBefore, type Position } from './position.ts';
import { activityOf, onlyReports, reportedUsage } from './reports.ts';

/**
 * Sums up the reports at or before `upTo`. The result can stand in for them on the paths to `ends`, and on any path
 * that goes on from one of those.
 */
export function summarise(facts: Facts, upTo: Position, ends: readonly Position[], prices: JobPrices | null): Summary {
  if (facts.summary && !isAtOrBefore(facts.summary.upTo, upTo)) throw new BehindSummary();
  const behind = onlyReports(facts, (report) => isAtOrBefore(placeOf(report), upTo));
  const paths: Summary['paths'] = [];
  for (const end of ends) {
    const to = walkBack(facts, end, upTo).stoppedAt;
    if (!to || paths.some((path) => comparePositions(path.to, to) === 0)) continue;
    const { usage, missingSteps, missingStart } = pathTo(facts, to);
    paths.push({ to, usage: packUsage(usage), missingSteps, missingStart });
  }
  const reported = packUsage(reportedUsage(behind));
  const dearest = { picodollars: String(dearestStep(behind, prices)), prices: priceFingerprint(reported, prices) };
  return { upTo, reported, paths, activity: activityOf(behind), dearest };
}
