import type { Current } from '../events/notes.ts';
import type { WorkEvent } from '../events/schema.ts';
import { type MeterKey, sumUsage, type Usage, usageOf, withoutUsage } from '../metering/usage.ts';
import { monthAt } from '../months.ts';
import { DAY_MS } from '../time.ts';
import { placeOf, type StepRange } from './position.ts';
import { NO_PROFILE, type Profile, usageAfter, withReport } from './profile.ts';
import { addSpan, type Interval, joinSpans, type Span } from './spans.ts';

/**
 * Consecutive steps of one attempt, with their validations, that every rule treats alike. One report is a run of one.
 * The rules take or leave whole runs, so they cannot tell a merged run from its steps. Times are in milliseconds.
 */
export interface Run extends StepRange {
  /** 0 for a validation on its own. */
  steps: number;
  usage: Usage;
  firstBegan: number;
  lastBegan: number;
  /** By the reports' own times. */
  firstEnded: number;
  lastEnded: number;
  /** When the last of its work ended. That is after `lastEnded` where a correction has made a report longer. */
  workedUntil: number;
  /** Only in an attempt whose reports may overlap: the time that they cover. */
  covered?: Span[] | undefined;
  /** By how much its reports differ from those that are in conflict with them. */
  inConflict?: Usage | undefined;
  /** A job's key sent some of it. */
  byJobKey?: true | undefined;
  /** Only for reports that arrived in a later month than their own: from the first arrival to the last. */
  arrived?: Interval | undefined;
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
  /** Whether a period's end that must part the work lies after one moment, and no later than another. */
  spansPeriodEnd: (from: number, to: number) => boolean;
  /** Each report that ends after this moment is a run of its own. */
  cancelledAt: number;
  /** The attempt says that its reports may overlap. */
  isOverlapping: boolean;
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
      runs.push({ ...next, usage: total, covered: next.covered?.slice(), reports: [...next.reports] });
    }
  }
  earlier.forEach(append);
  for (const report of reports.toSorted(inStepOrder))
    append(runOfOne(report, runs.at(-1)?.profile ?? NO_PROFILE, boundaries));
  return runs;
}

/** A step's validations follow it, by name. */
export function inStepOrder(a: WorkEvent, b: WorkEvent): number {
  const rankOf = (report: WorkEvent): string => (report.type === 'step.completed' ? '' : ` ${report.name ?? ''}`);
  return a.step - b.step || Number(rankOf(a) > rankOf(b)) - Number(rankOf(a) < rankOf(b));
}

/** When a report's work was under way. */
export function intervalOf({
  time,
  duration_ms,
  overrunMs = 0,
}: Current<Pick<WorkEvent, 'time' | 'duration_ms'>>): Interval {
  return { began: time + overrunMs - duration_ms, ended: time + overrunMs };
}

function runOfOne(report: Current<WorkEvent>, before: Profile, { isOverlapping }: Boundaries): Run {
  const { attempt, step } = placeOf(report);
  const { time, rival, byJobKey, arrivedAt } = report;
  const usage = usageAfter(before, report);
  const interval = intervalOf(report);
  const profile = withReport(before, report, usage, isOverlapping);
  const isInsideStep = report.type === 'validation.completed' && profile.stepBegan < before.stepBegan;
  const [own, other] = rival && 'duration_ms' in rival ? [usageOf(report), usageOf(rival)] : [];
  return {
    attempt,
    first: step,
    last: step,
    steps: Number(report.type === 'step.completed'),
    usage,
    firstBegan: isInsideStep && !isOverlapping ? Math.min(interval.began, profile.stepBegan) : interval.began,
    lastBegan: interval.began,
    firstEnded: time,
    lastEnded: time,
    workedUntil: isOverlapping ? interval.ended : (report.extendedAt ?? interval.ended),
    covered: isOverlapping ? [interval] : undefined,
    inConflict: own && other && sumUsage([withoutUsage(own, other), withoutUsage(other, own)]),
    byJobKey,
    arrived: arrivedAt === undefined ? undefined : { began: arrivedAt, ended: arrivedAt },
    profile,
    reports: [report],
  };
}

function isContinuedBy(open: Run, next: Run, boundaries: Boundaries): boolean {
  const hasNoGap = open.steps + next.steps === next.last - open.first + 1;
  const from = Math.min(open.firstEnded, next.firstEnded);
  const to = Math.max(open.lastEnded, next.lastEnded);
  return hasNoGap && to <= boundaries.cancelledAt && !spansBoundary(from, to, boundaries) && arrivedAlike(open, next);
}

/** A monthly limit may count late reports in the month of their arrival, and asks who sent them. */
function arrivedAlike(a: Run, b: Run): boolean {
  if (!a.arrived || !b.arrived) return a.arrived === b.arrived;
  return a.byJobKey === b.byJobKey && !spansMonths(a.arrived.began, b.arrived.began);
}

function spansMonths(a: number, b: number): boolean {
  return Math.floor(a / DAY_MS) !== Math.floor(b / DAY_MS) && monthAt(a) !== monthAt(b);
}

function spansBoundary(from: number, to: number, { times, spansPeriodEnd }: Boundaries): boolean {
  return spansMonths(from, to) || spansPeriodEnd(from, to) || times.some((time) => from <= time && time < to);
}

/** In place, as a large log has millions of steps. `total` is the open run's own usage. */
function extend(open: Run, next: Run, total: Map<MeterKey, bigint>): void {
  for (const [meter, quantity] of next.usage) total.set(meter, (total.get(meter) ?? 0n) + quantity);
  for (const report of next.reports) open.reports.push(report);
  open.last = next.last;
  open.steps += next.steps;
  open.firstBegan = Math.min(open.firstBegan, next.firstBegan);
  open.lastBegan = Math.max(open.lastBegan, next.lastBegan);
  open.firstEnded = Math.min(open.firstEnded, next.firstEnded);
  open.lastEnded = Math.max(open.lastEnded, next.lastEnded);
  open.workedUntil = Math.max(open.workedUntil, next.workedUntil);
  if (open.covered) for (const span of next.covered ?? []) addSpan(open.covered, span);
  if (next.inConflict)
    open.inConflict = sumUsage(open.inConflict ? [open.inConflict, next.inConflict] : [next.inConflict]);
  if (open.arrived && next.arrived) open.arrived = joinSpans([open.arrived, next.arrived]);
  open.byJobKey ??= next.byJobKey;
  open.profile = next.profile;
}

/** True for a run that was merged before an event came that parts it. It must be made again from its reports. */
export function isParted({ first, last, firstEnded, lastEnded, covered }: Run, boundaries: Boundaries): boolean {
  for (const step of boundaries.steps) if (first <= step && step < last) return true;
  if (Boolean(covered) !== boundaries.isOverlapping) return true;
  return lastEnded > boundaries.cancelledAt || spansBoundary(firstEnded, lastEnded, boundaries);
}

export function stepsIn(runs: readonly Run[]): number {
  return runs.reduce((sum, run) => sum + run.steps, 0);
}

/** Infinity for no runs. */
export function earliestOf(runs: readonly Run[], figure: 'firstBegan' | 'firstEnded'): number {
  return runs.reduce((first, run) => Math.min(first, run[figure]), Infinity);
}

/** 0 for no runs. */
export function lastEndOf(runs: readonly Run[]): number {
  return runs.reduce((last, run) => Math.max(last, run.lastEnded), 0);
}
