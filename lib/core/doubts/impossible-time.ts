/* Holds on training time that no clock has room for. */
import { describeEvent } from '../events/identity.ts';
import type { Extent } from '../lineage/fates.ts';
import { TIME_TO_STOP_MS } from '../lineage/head.ts';
import type { Attempt, JobLog } from '../lineage/job-log.ts';
import { CLOCK_ALLOWANCE_MS, overlapOf } from '../lineage/run-usage.ts';
import { earliestOf, lastEndOf, type Run, totalOf } from '../lineage/runs.ts';
import { durationMsOf, MILLISECONDS, NO_USAGE, type Usage } from '../metering/usage.ts';
import { durationText } from '../wording.ts';
import type { HoldRule } from './doubt.ts';

export function overlappingReports(log: JobLog, extent: Extent, attempts: readonly Attempt[]): HoldRule | undefined {
  const cutShort = overlongUnfinishedStep(log, extent);
  const overlaps = attempts.flatMap((attempt) => {
    const overlap = overlapOf(attempt);
    return overlap && !overlap.isConcurrent ? [{ ...overlap, number: attempt.number }] : [];
  });
  const [first] = overlaps;
  if (!first) return cutShort;
  const numbers = new Set([...overlaps.map(({ number }) => number), ...(cutShort ? [undefined] : [])]);
  return {
    code: 'overlap',
    reason: `Attempt ${first.number} reports ${durationText(first.reportedMs)} of training within ${durationText(first.spanMs)} on the clock. Were running totals or a wrong unit sent as durations?`,
    cure: 'Send those steps and validations again, each with its own duration_ms and a higher revision.',
    covers: (attempt, meter) => meter === MILLISECONDS && numbers.has(attempt),
  };
}

/** The step that a cancellation cut short began when the one before it ended, or when its attempt started. */
function overlongUnfinishedStep({ attempts }: JobLog, { event, unfinished, position }: Extent): HoldRule | undefined {
  if (!event || !unfinished) return undefined;
  const { started, runs = [] } = attempts.get(unfinished.attempt) ?? {};
  const { stepEnded = 0, peakStep = NO_USAGE } = runs.findLast(({ last }) => last <= position.step)?.profile ?? {};
  const roomMs = event.time - (stepEnded || (started?.time ?? 0));
  // A worker's clock that is plainly ahead tells nothing, and no clock can make a step twice as long as any other.
  if (roomMs < -CLOCK_ALLOWANCE_MS || unfinished.duration_ms <= 2 * durationMsOf(peakStep)) return undefined;
  if (unfinished.duration_ms <= Math.max(roomMs, 0) + CLOCK_ALLOWANCE_MS) return undefined;
  return {
    code: 'overlap',
    reason: `The step that the cancellation cut short reports ${durationText(unfinished.duration_ms)} within ${durationText(Math.max(roomMs, 0))} on the clock. Was a total or a wrong unit sent?`,
    cure: 'Send job.cancelled again, with the right duration_ms or time and a higher revision.',
    covers: (attempt, meter) => meter === MILLISECONDS && attempt === undefined,
  };
}

/** A step or a validation whose duration takes in the wait before its attempt started, or a whole pause. */
export function idleTime(log: JobLog, attempts: readonly Attempt[]): HoldRule | undefined {
  const found = attempts.flatMap((attempt) =>
    (['step', 'validation'] as const).flatMap((report) => {
      const wait = waitWithinLongest(report, log, attempt);
      return wait ? [{ number: attempt.number, report, ...wait }] : [];
    }),
  );
  const [first] = found;
  if (!first) return undefined;
  return {
    code: 'idle_time',
    reason: `The longest ${first.report} of attempt ${first.number} reports ${durationText(first.stepMs)}, which takes in ${first.what}. Did its timer run while nothing trained?`,
    cure: `Send that ${first.report} again, with only its time in the training loop and a higher revision.`,
    covers: (attempt, meter) => meter === MILLISECONDS && found.some(({ number }) => number === attempt),
  };
}

function waitWithinLongest(
  report: 'step' | 'validation',
  { pauses, resumeTimes }: JobLog,
  { started, runs }: Attempt,
): { what: string; stepMs: number } | undefined {
  const { began = 0, ended = 0 } = runs.at(-1)?.profile[report === 'step' ? 'longestStep' : 'longestValidation'] ?? {};
  const stepMs = ended - began;
  // Clocks that disagree can put any step across any moment. They cannot make it twice as long as the others.
  const othersMs = runs.reduce((sum, { usage }) => sum + durationMsOf(usage), 0) - stepMs;
  if (stepMs <= CLOCK_ALLOWANCE_MS || stepMs * Math.max(totalOf(runs, 'steps') - 1, 1) < 2 * othersMs) return undefined;

  if (started && began + CLOCK_ALLOWANCE_MS < started.time && started.time < ended)
    return { what: 'time before the attempt started', stepMs };
  const pause = pauses.find(({ time }) => {
    if (time < began - CLOCK_ALLOWANCE_MS || time > ended) return false;
    const resumedAt = resumeTimes.find((at) => at > time) ?? Infinity;
    return time + TIME_TO_STOP_MS < resumedAt && resumedAt <= ended;
  });
  return pause && { what: describeEvent(pause), stepMs };
}

/** No job trains for longer than it has existed. Its age is the widest that any of its machines' clocks gives. */
export function longerThanTheJob(
  { created, attempts }: JobLog,
  { event }: Extent,
  runs: readonly Run[],
  usage: Usage,
): HoldRule | undefined {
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
