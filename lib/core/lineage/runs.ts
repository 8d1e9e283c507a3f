import type { Current } from '../events/revisions.ts';
import type { WorkEvent } from '../events/schema.ts';
import { type MeterKey, type Usage, usageOf } from '../metering/usage.ts';
import { monthAt } from '../months.ts';
import { DAY_MS } from '../time.ts';
import { placeOf, type StepRange } from './position.ts';
import { clockMsOf, NO_PROFILE, type Profile, withReport } from './profile.ts';

/**
 * Consecutive steps of one attempt, with their validations, that every rule treats alike. One report is a run of one.
 * The rules take or leave whole runs, so they cannot tell a merged run from its steps. Times are in milliseconds.
 */
export interface Run extends StepRange {
  /** 0 for a validation on its own. */
  steps: number;
  usage: Usage;
  /** Its reported time, less what lies within earlier reports of the attempt. */
  clockMs: number;
  firstBegan: number;
  lastBegan: number;
  firstEnded: number;
  lastEnded: number;
  /** Of the whole attempt, up to the end of this run. */
  profile: Profile;
  /** No rule reads these. A run from a snapshot has none, and one from an outline has them condensed. */
  reports: Current<WorkEvent>[];
}

/** Where the rules may part an attempt's work, and so where no run may go across. */
export interface Boundaries {
  /** A run ends with each of these steps. */
  steps: ReadonlySet<number>;
  /** A run's reports all end by each of these moments, or all after it. The same goes for a month's end. */
  times: readonly number[];
  /** Each report that ends after this moment is a run of its own. */
  cancelledAt: number;
}

/** One attempt's runs: `earlier` ones, and then its `reports` after those. A run also ends where `endsRun` says so. */
export function runsOf(
  earlier: readonly Run[],
  reports: readonly Current<WorkEvent>[],
  boundaries: Boundaries,
  endsRun: (step: number) => boolean,
): Run[] {
  const runs: Run[] = [];
  let total = new Map<MeterKey, bigint>();
  function append(next: Run): void {
    const open = runs.at(-1);
    const isNextStep = open !== undefined && next.first > open.last;
    const mayJoin = open && !(isNextStep && (boundaries.steps.has(open.last) || endsRun(open.last)));
    if (mayJoin && isContinuedBy(open, next, boundaries)) extend(open, next, total);
    else {
      total = new Map(next.usage);
      runs.push({ ...next, usage: total, reports: [...next.reports] });
    }
  }
  earlier.forEach(append);
  for (const report of reports.toSorted(inStepOrder)) append(runOfOne(report, runs.at(-1)?.profile ?? NO_PROFILE));
  return runs;
}

/** A validation follows its step. */
export function inStepOrder(a: WorkEvent, b: WorkEvent): number {
  return a.step - b.step || Number(a.type !== 'step.completed') - Number(b.type !== 'step.completed');
}

function runOfOne(report: Current<WorkEvent>, before: Profile): Run {
  const { attempt, step } = placeOf(report);
  const { time, duration_ms } = report;
  const usage = usageOf(report);
  const clockMs = clockMsOf(before, report);
  return {
    attempt,
    first: step,
    last: step,
    steps: Number(report.type === 'step.completed'),
    usage,
    clockMs,
    firstBegan: time - duration_ms,
    lastBegan: time - duration_ms,
    firstEnded: time,
    lastEnded: time,
    profile: withReport(before, report, usage, clockMs),
    reports: [report],
  };
}

function isContinuedBy(open: Run, next: Run, boundaries: Boundaries): boolean {
  const hasNoGap = open.steps + next.steps === next.last - open.first + 1;
  const from = Math.min(open.firstEnded, next.firstEnded);
  const to = Math.max(open.lastEnded, next.lastEnded);
  return hasNoGap && to <= boundaries.cancelledAt && !spansBoundary(from, to, boundaries);
}

function spansBoundary(from: number, to: number, { times }: Boundaries): boolean {
  const spansMonths = Math.floor(from / DAY_MS) !== Math.floor(to / DAY_MS) && monthAt(from) !== monthAt(to);
  return spansMonths || times.some((time) => from <= time && time < to);
}

/** In place, as a large log has millions of steps. `total` is the open run's own usage. */
function extend(open: Run, next: Run, total: Map<MeterKey, bigint>): void {
  for (const [meter, quantity] of next.usage) total.set(meter, (total.get(meter) ?? 0n) + quantity);
  for (const report of next.reports) open.reports.push(report);
  open.last = next.last;
  open.steps += next.steps;
  open.clockMs += next.clockMs;
  open.firstBegan = Math.min(open.firstBegan, next.firstBegan);
  open.lastBegan = Math.max(open.lastBegan, next.lastBegan);
  open.firstEnded = Math.min(open.firstEnded, next.firstEnded);
  open.lastEnded = Math.max(open.lastEnded, next.lastEnded);
  open.profile = next.profile;
}

/** True for a run that was merged before an event came that parts it. It must be made again from its reports. */
export function isParted({ first, last, firstEnded, lastEnded }: Run, boundaries: Boundaries): boolean {
  for (const step of boundaries.steps) if (first <= step && step < last) return true;
  return lastEnded > boundaries.cancelledAt || spansBoundary(firstEnded, lastEnded, boundaries);
}

export function totalOf(runs: readonly Run[], figure: 'steps' | 'clockMs'): number {
  return runs.reduce((sum, run) => sum + run[figure], 0);
}

/** Infinity for no runs. */
export function earliestOf(runs: readonly Run[], figure: 'firstBegan' | 'firstEnded'): number {
  return runs.reduce((first, run) => Math.min(first, run[figure]), Infinity);
}

/** 0 for no runs. */
export function lastEndOf(runs: readonly Run[]): number {
  return runs.reduce((last, run) => Math.max(last, run.lastEnded), 0);
}
