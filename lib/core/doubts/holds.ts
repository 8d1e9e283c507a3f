import type { Extent } from '../lineage/fates.ts';
import { allRuns, type JobLog } from '../lineage/job-log.ts';
import { pathTo } from '../lineage/path.ts';
import { BASE_MODEL, describeSteps, type Position } from '../lineage/position.ts';
import { usageIn, usageOfReport } from '../lineage/run-usage.ts';
import type { Run } from '../lineage/runs.ts';
import { type MeterKey, sumUsage, type Usage } from '../metering/usage.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { priceOf } from '../pricing/lines.ts';
import type { Hold, HoldRule } from './doubt.ts';
import { idleTime, longerThanTheJob, overlappingReports } from './impossible-time.ts';
import { runningTotals } from './running-totals.ts';

/* What would overcharge is held. Each rule is a row of "Holds" in docs/billing-rules.md. */

/** The holds on a bill that goes as far as `extent`, and pays for `runs`. */
export function holdsOn(log: JobLog, prices: JobPrices, extent: Extent, runs: readonly Run[]): Hold[] {
  const paying = [...new Set(runs.map(({ attempt }) => attempt))].flatMap((number) => log.attempts.get(number) ?? []);
  const rules = [
    cycleOfAttempts(log),
    overlappingReports(log, extent, paying),
    idleTime(log, paying),
    runningTotals(paying),
  ].filter((rule) => rule !== undefined);
  const tooLong = longerThanTheJob(log, extent, runs, usageOutside(rules, log, extent, runs));
  const priced = (rule: HoldRule): Hold => ({
    ...rule,
    cents:
      priceOf(usageOutside([], log, extent, runs), prices) - priceOf(usageOutside([rule], log, extent, runs), prices),
  });
  return [
    ...[...rules, ...(tooLong ? [tooLong] : [])].map(priced),
    ...stepsBeforeTheStart(log, prices),
    ...sharedId(log),
  ];
}

/** What a bill pays for, less all that `holds` cover. */
export function usageOutside(
  holds: readonly Pick<Hold, 'covers'>[],
  log: JobLog,
  { unfinished }: Extent,
  runs: readonly Run[],
): Usage {
  const counts = (attempt: number | undefined, meter: MeterKey): boolean =>
    !holds.some((hold) => hold.covers(attempt, meter));
  const cutShort = unfinished ? [usageOfReport(log, unfinished, (meter) => counts(undefined, meter))] : [];
  return sumUsage([usageIn(log, runs, counts), ...cutShort]);
}

function cycleOfAttempts({ cycle }: JobLog): HoldRule | undefined {
  if (cycle.length === 0) return undefined;
  return {
    code: 'cycle',
    reason: `The starts and failures of attempts ${cycle.slice(-10).join(', ')} put each of them after another.`,
    cure: 'Send the wrong attempt.started or attempt.failed again, with the right position and a higher revision.',
    covers: () => true,
  };
}

/** Such a step is on no path. Unless the attempt counts from 1, its start is what is wrong, and so is the path behind it. */
function stepsBeforeTheStart(log: JobLog, prices: JobPrices): Hold[] {
  const startOf = (attempt: number): Position => log.attempts.get(attempt)?.started?.from ?? BASE_MODEL;
  const runs = allRuns(log).filter((run) => run.last <= startOf(run.attempt).step && run.profile.peakStep.size > 0);
  const first = runs.find(({ steps }) => steps > 0);
  if (!first) return [];
  const start = startOf(first.attempt);
  const countsFrom1 = first.first === 1;
  const behind = new Set<number | undefined>(
    countsFrom1 ? [] : pathTo(log, start).stretches.map(({ attempt }) => attempt),
  );
  const renumber = `send its steps numbered from ${start.step + 1}, revise the wrongly numbered ones to no usage, and correct the positions that name them`;
  return [
    {
      code: 'steps_before_start',
      reason: `${describeSteps(first).replace('s', 'S')} cannot follow step ${start.step}, which that attempt started from. ${countsFrom1 ? 'Did its steps count from 1 again?' : 'Did it load an earlier checkpoint?'}`,
      cure: `If its start is wrong, correct "from" with a higher revision. Otherwise ${renumber}.`,
      cents: priceOf(usageIn(log, runs), prices),
      covers: (attempt) => behind.has(attempt),
    },
  ];
}

/** The reports in doubt are not in the log at all. The message names no project, since the job's own can read it. */
function sharedId({ disputedAt }: JobLog): Hold[] {
  if (disputedAt === undefined) return [];
  return [
    {
      code: 'shared_id',
      reason: `A second job was created under this id at ${new Date(disputedAt).toISOString()}, so nothing that is reported from then on is billed or shown.`,
      cure: 'Send the second job again under an id of its own. If there is only one job, send its right job.created with a higher revision.',
      cents: 0n,
      covers: () => false,
    },
  ];
}
