import { describeEvent } from '../events/identity.ts';
import type { Extent } from '../lineage/fates.ts';
import { type Attempt, allRuns, type JobLog } from '../lineage/job-log.ts';
import { describeSteps } from '../lineage/position.ts';
import { CLOCK_ALLOWANCE_MS, overlapOf, usageIn, usageOfReport } from '../lineage/run-usage.ts';
import { earliestOf, lastEndOf, type Run, totalOf } from '../lineage/runs.ts';
import { describeMeter, durationMsOf, type MeterKey, MILLISECONDS, sumUsage, type Usage } from '../metering/usage.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { linesOf, priceOf } from '../pricing/lines.ts';
import { durationText } from '../wording.ts';
import type { Hold } from './doubt.ts';

/* What would overcharge is held. Each function here is one rule of "Holds" in docs/billing-rules.md. */

type Rule = Omit<Hold, 'cents'> | undefined;

const LEAST_RISING_STEPS = 10;
const LEAST_RISE = 5n;

/** The holds on a bill that goes as far as `extent`, and pays for `runs`. */
export function holdsOn(log: JobLog, prices: JobPrices, extent: Extent, runs: readonly Run[]): Hold[] {
  const paying = [...new Set(runs.map(({ attempt }) => attempt))].flatMap((number) => log.attempts.get(number) ?? []);
  const rules = [cycleOfAttempts(log), overlappingReports(paying), runningTotals(paying, prices)].filter(
    (rule) => rule !== undefined,
  );
  const tooLong = longerThanTheJob(log, extent, runs, usageOutside(rules, log, extent, runs));
  const priced = (rule: NonNullable<Rule>): Hold => ({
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

function cycleOfAttempts({ cycle }: JobLog): Rule {
  if (cycle.length === 0) return undefined;
  return {
    code: 'cycle',
    reason: `The starts and failures of attempts ${cycle.slice(-10).join(', ')} put each of them after another.`,
    cure: 'Send the wrong attempt.started or attempt.failed again, with the right position and a higher revision.',
    covers: () => true,
  };
}

function overlappingReports(attempts: readonly Attempt[]): Rule {
  const overlaps = attempts.flatMap((attempt) => {
    const overlap = overlapOf(attempt);
    return overlap && !overlap.isConcurrent ? [{ ...overlap, number: attempt.number }] : [];
  });
  const [first] = overlaps;
  if (!first) return undefined;
  const numbers = new Set<number | undefined>(overlaps.map(({ number }) => number));
  return {
    code: 'overlap',
    reason: `Attempt ${first.number} reports ${durationText(first.reportedMs)} of training within ${durationText(first.spanMs)} on the clock. Were running totals or a wrong unit sent as durations?`,
    cure: 'Send those steps and validations again, each with its own duration_ms and a higher revision.',
    covers: (attempt, meter) => meter === MILLISECONDS && numbers.has(attempt),
  };
}

/** Once one attempt has shown that a quantity is a running total, its whole line is held wherever else it only rises. */
function runningTotals(attempts: readonly Attempt[], prices: JobPrices): Rule {
  const found = attempts.flatMap((attempt) => runningTotalsOf(attempt).map((meter) => ({ attempt, meter })));
  const [first] = found;
  if (!first) return undefined;
  const isTotal = (meter: MeterKey): boolean => found.some((each) => each.meter === meter);
  const rising = attempts.filter(({ runs }) => [...(runs.at(-1)?.profile.rising?.last.keys() ?? [])].some(isTotal));
  const lines = linesOf(sumUsage(rising.flatMap(({ runs }) => runs.map(({ usage }) => usage))), prices);
  const meters = new Set([
    ...found.map(({ meter }) => meter),
    ...lines.flatMap((line) => (line.meters.some(isTotal) ? line.meters : [])),
  ]);
  return {
    code: 'running_totals',
    reason: `In attempt ${first.attempt.number}, each step reports more ${describeMeter(first.meter)} than the one before. Were running totals sent?`,
    cure: "Send the steps again, each with its own step's figures and a higher revision.",
    covers: (attempt, meter) =>
      meters.has(meter) && (attempt === undefined || rising.some(({ number }) => number === attempt)),
  };
}

/**
 * A total over n like steps is about n times the first. A curriculum's steps grow too, but so does their time on the
 * clock, which no total can fake.
 */
function runningTotalsOf({ runs }: Attempt): MeterKey[] {
  const steps = totalOf(runs, 'steps');
  const rising = runs.at(-1)?.profile.rising;
  if (!rising || steps < LEAST_RISING_STEPS) return [];
  return [...rising.last].flatMap(([meter, last]) => {
    const first = rising.first.get(meter) ?? last;
    const outgrowsClock = last * BigInt(rising.firstClockMs) >= 3n * first * BigInt(rising.lastClockMs);
    return last >= LEAST_RISE * first && 4n * last >= BigInt(steps) * first && outgrowsClock ? [meter] : [];
  });
}

/** No job trains for longer than it has existed. Its age is the widest that any of its machines' clocks gives. */
function longerThanTheJob({ created, attempts }: JobLog, { event }: Extent, runs: readonly Run[], usage: Usage): Rule {
  if (!event || !created) return undefined;
  const startedAt = attempts.get(runs[0]?.attempt ?? 0)?.started?.time ?? Infinity;
  const ageMs = Math.max(
    event.time - created.time,
    lastEndOf(runs) - Math.min(startedAt, earliestOf(runs, 'firstEnded')),
    0,
  );
  const paidMs = durationMsOf(usage);
  if (10 * paidMs <= 11 * ageMs + 10 * CLOCK_ALLOWANCE_MS) return undefined;
  return {
    code: 'time',
    reason: `At ${describeEvent(event)}, the job reports ${durationText(paidMs)} of training and is ${durationText(ageMs)} old. Were running totals sent as durations, or is a time wrong?`,
    cure: 'Send the wrong events again, with the right duration_ms or time and a higher revision.',
    covers: (_, meter) => meter === MILLISECONDS,
  };
}

/** Such a step is on no path, so nothing has to be taken off the bill. */
function stepsBeforeTheStart(log: JobLog, prices: JobPrices): Hold[] {
  const startOf = (attempt: number): number => log.attempts.get(attempt)?.started?.from?.step ?? 0;
  const runs = allRuns(log).filter((run) => run.steps > 0 && run.last <= startOf(run.attempt) && run.usage.size > 0);
  const [first] = runs;
  if (!first) return [];
  const start = startOf(first.attempt);
  return [
    {
      code: 'steps_before_start',
      reason: `${describeSteps(first).replace('s', 'S')} cannot follow step ${start}, which that attempt started from. Did its steps count from 1 again?`,
      cure: `If its start is wrong, correct "from" with a higher revision. Otherwise send its steps numbered from ${start + 1}, revise the wrongly numbered ones to no usage, and correct the positions that name them.`,
      cents: priceOf(usageIn(log, runs), prices),
      covers: () => false,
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
