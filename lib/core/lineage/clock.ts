/* An attempt's clock time, which bounds what its reports can be billed. See "Billed time" in docs/billing-rules.md. */
import { MINUTE_MS } from '../time.ts';
import { TIME_TO_STOP_MS } from './head.ts';
import type { Attempt, JobLog } from './job-log.ts';
import { earliestOf, type Run } from './runs.ts';
import { type Interval, overlapMs } from './spans.ts';

/** What two machines' clocks may honestly differ by. */
export const CLOCK_ALLOWANCE_MS = 10 * MINUTE_MS;

/** From a pause to its resume. */
export interface Break extends Interval {
  checkpoint: JobLog['pauses'][number]['checkpoint'];
  /** Only a job's key has reported the pause and the resume. */
  byJobKey: boolean;
}

/** A pause that no resume answers has no known length. Where several come before one resume, it answers the last. */
export function breaksOf({ pauses, resumes }: Pick<JobLog, 'pauses' | 'resumes'>): Break[] {
  return pauses.flatMap(({ time, checkpoint, byJobKey }, index) => {
    const resume = resumes.find((each) => each.time > time);
    if (!resume || resume.time > (pauses[index + 1]?.time ?? Infinity)) return [];
    return { began: time, ended: resume.time, checkpoint, byJobKey: Boolean(byJobKey && resume.byJobKey) };
  });
}

export function isLongBreak({ began, ended }: Interval): boolean {
  return ended - began > TIME_TO_STOP_MS;
}

/** A start that is dated after the first report's end came from another clock, and is ignored. */
export function clockStartOf({ started, runs }: Attempt): number {
  const firstBegan = earliestOf(runs, 'firstBegan');
  return started && started.time <= earliestOf(runs, 'firstEnded') ? Math.max(started.time, firstBegan) : firstBegan;
}

/** From the attempt's start to the end of the last of `runs`, less the pauses that it went on after. */
export function clockMsOf(log: JobLog, attempt: Attempt, runs: readonly Run[]): number {
  const ended = runs.reduce((last, run) => Math.max(last, run.workedUntil), 0);
  const clock = { began: clockStartOf(attempt), ended };
  const pausedMs = breaksIn(log, attempt).reduce((sum, each) => sum + overlapMs(clock, each), 0);
  return Math.max(clock.ended - clock.began - pausedMs, 0);
}

/** Worked out once, since each of a job's pauses may ask for its own bill. */
const knownBreaks = new WeakMap<Attempt, Break[]>();

/** The pauses that an attempt went on after, placed on its own clock. Each lies between the ends of two of its reports. */
export function breaksIn(log: JobLog, attempt: Attempt): Break[] {
  if (log.breaks.length === 0) return [];
  const known = knownBreaks.get(attempt);
  if (known) return known;
  const found: Break[] = [];
  let [reportedAt, reached] = [clockStartOf(attempt), 0];
  for (const run of attempt.runs.toSorted((a, b) => a.firstEnded - b.firstEnded)) {
    const silence = { began: reportedAt, ended: run.firstEnded };
    found.push(...breaksDuring(silence, log.breaks, attempt.number, reached));
    reportedAt = Math.max(reportedAt, run.lastEnded);
    if (run.steps > 0) reached = Math.max(reached, run.last);
  }
  knownBreaks.set(attempt, found);
  return found;
}

/**
 * The orchestrator dates a pause and the worker its steps, and their clocks may be hours apart. So no one sign shows
 * that a pause was this attempt's. Two of these three must agree: the pause is dated within the silence, it names the
 * step before the silence as its checkpoint, and it is too long to be hidden in an ordinary step.
 */
function breaksDuring(silence: Interval, breaks: readonly Break[], attempt: number, step: number): Break[] {
  const isDatedWithin = ({ began, ended }: Break): boolean => silence.began <= began && ended <= silence.ended;
  const namesTheStep = ({ checkpoint }: Break): boolean => checkpoint?.attempt === attempt && checkpoint.step === step;
  const dated = breaks.filter((each) => isDatedWithin(each) && (namesTheStep(each) || isLongBreak(each)));
  if (dated.some(namesTheStep)) return dated;
  const named = breaks.find(
    (each) => namesTheStep(each) && isLongBreak(each) && each.ended - each.began <= silence.ended - silence.began,
  );
  return named ? [{ ...named, began: silence.began, ended: silence.began + named.ended - named.began }] : dated;
}
