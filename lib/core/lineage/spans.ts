/* Stretches of time on a clock, and how much of the clock they cover together. */

/** In milliseconds since 1970. */
export interface Interval {
  began: number;
  ended: number;
}

/**
 * Time in which some report was under way. A snapshot may seal many spans into one, whose `gapsMs` is the time between
 * them. Whoever reads that snapshot must see to it that nothing else overlaps a sealed span.
 */
export interface Span extends Interval {
  gapsMs?: number;
}

export function overlapMs(a: Interval, b: Interval): number {
  return Math.max(Math.min(a.ended, b.ended) - Math.max(a.began, b.began), 0);
}

/** One span from the beginning of `spans` to their end. `gapsMs` is any further time between them that is not covered. */
export function joinSpans(spans: readonly Span[], gapsMs = 0): Span {
  const began = spans.reduce((first, span) => Math.min(first, span.began), Infinity);
  const ended = spans.reduce((last, span) => Math.max(last, span.ended), 0);
  const allGapsMs = spans.reduce((sum, span) => sum + (span.gapsMs ?? 0), gapsMs);
  return allGapsMs > 0 ? { began, ended, gapsMs: allGapsMs } : { began, ended };
}

/** Adds a span, in place, to some that are in order and apart. It searches from the end, where a new report belongs. */
export function addSpan(spans: Span[], span: Span): void {
  const end = spans.findLastIndex(({ began }) => began <= span.ended) + 1;
  let start = end;
  while (start > 0 && (spans[start - 1] as Span).ended >= span.began) start--;
  spans.splice(start, end - start, joinSpans([...spans.slice(start, end), span]));
}

/** The time that `spans` cover, each moment once, from `began` on and outside `breaks`. */
export function coveredMs(spans: readonly Span[], began: number, breaks: readonly Interval[]): number {
  const [covered, excluded]: [Span[], Span[]] = [[], [{ began: -Infinity, ended: began }]];
  for (const span of spans) addSpan(covered, span);
  for (const each of breaks) addSpan(excluded, each);
  return covered.reduce((sum, span) => {
    const excludedMs = excluded.reduce((ms, each) => ms + overlapMs(span, each), 0);
    return sum + span.ended - span.began - (span.gapsMs ?? 0) - excludedMs;
  }, 0);
}
