/*
 * An asynchronous trainer is billed for the time that its reports cover, so its runs keep those spans of time. Where its
 * reports leave gaps there is a span for each, and a snapshot would grow with the job. So a snapshot seals the spans that
 * nothing else overlaps into one, and a reader does without any sealed span that a later report reaches back into.
 */
import type { JobLog } from '../core/lineage/job-log.ts';
import { isAtOrBefore, type Position, placeOf } from '../core/lineage/position.ts';
import { intervalOf, type Run } from '../core/lineage/runs.ts';
import { type Interval, joinSpans, overlapMs, type Span } from '../core/lineage/spans.ts';

/** The next reports may well reach back over this many spans, so these stay as they are. */
const LATEST_SPANS = 32;

/** `runs` are a snapshot's, and the last of them belongs to the attempt that is still reporting. */
export function withSpansSealed(runs: readonly Run[], log: JobLog): Run[] {
  const latest = runs.filter(({ attempt }) => attempt === runs.at(-1)?.attempt);
  const recentFrom = latest.flatMap(({ covered = [] }) => covered).slice(-LATEST_SPANS)[0]?.began ?? Infinity;
  return runs.map((run) => {
    if (!run.covered || run.covered.length <= 2) return run;
    const others = log.attempts.get(run.attempt)?.runs.filter((other) => other !== run) ?? [];
    const untouchable = [
      ...others.map(({ firstBegan, workedUntil }) => ({ began: firstBegan, ended: workedUntil })),
      ...(latest.includes(run) ? [{ began: recentFrom, ended: Infinity }] : []),
      ...cutShortIn(log),
    ];
    return { ...run, covered: sealed(run.covered, untouchable) };
  });
}

/** The first span stays as it is, since its attempt's start or a pause may cut it. */
function sealed(spans: readonly Span[], untouchable: readonly Interval[]): Span[] {
  const kept: Span[] = [];
  for (const span of spans) {
    const last = kept.length > 1 ? kept.at(-1) : undefined;
    const joined = last && joinSpans([last, span], span.began - last.ended);
    if (joined && untouchable.every((each) => overlapMs(each, joined) === 0)) kept[kept.length - 1] = joined;
    else kept.push(span);
  }
  return kept;
}

/** Gives a test of whether anything that `log` has beyond a snapshot overlaps a sealed span of one of the snapshot's runs. */
export function sealBrokenTest(log: JobLog, upTo: Position): (run: Run) => boolean {
  return ({ attempt, covered = [] }) => {
    const seals = covered.filter(({ gapsMs }) => gapsMs);
    if (seals.length === 0) return false;
    const reports = log.attempts.get(attempt)?.runs.flatMap((run) => run.reports) ?? [];
    const later = reports.filter((report) => !isAtOrBefore(placeOf(report), upTo)).map(intervalOf);
    return [...later, ...cutShortIn(log)].some((interval) => seals.some((seal) => overlapMs(seal, interval) > 0));
  };
}

function cutShortIn({ final }: JobLog): Interval[] {
  return final?.type === 'job.cancelled' && final.unfinished
    ? [intervalOf({ ...final.unfinished, time: final.time })]
    : [];
}
