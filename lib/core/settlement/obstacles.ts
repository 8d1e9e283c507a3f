import type { BillingEvent, EventOf } from '../events/schema.ts';
import type { Claim } from '../lineage/claim.ts';
import { describeSteps, type StepRange } from '../lineage/position.ts';
import { durationMsOf } from '../metering/usage.ts';
import { MINUTE_MS, wholeSeconds } from '../time.ts';

/** Why a billing event cannot settle. */
export type Obstacle = { kind: 'waiting'; steps: StepRange[]; starts: number[] } | { kind: 'held'; reason: string };

const CLOCK_ALLOWANCE_MS = 10 * MINUTE_MS;
const MOST_LISTED = 20;

export function obstacleTo(
  event: BillingEvent,
  claim: Claim,
  created: EventOf<'job.created'>,
  givenUp: readonly StepRange[],
): Obstacle | null {
  const steps = withoutSteps(claim.missingSteps, givenUp);
  if (steps.length > 0 || claim.missingStarts.length > 0)
    return { kind: 'waiting', steps, starts: claim.missingStarts };

  // No job trains for longer than it has existed: 110% of its age and ten minutes allow for clocks that disagree.
  const ageMs = Math.max(event.time - created.time, 0);
  const paidMs = durationMsOf(claim.usage);
  if (10 * paidMs <= 11 * ageMs + 10 * CLOCK_ALLOWANCE_MS) return null;
  const reason = `${event.type} would pay for ${wholeSeconds(paidMs)} s of training in a job that was ${wholeSeconds(ageMs)} s old.`;
  return { kind: 'held', reason: `${reason} Were running totals sent as durations?` };
}

function withoutSteps(ranges: StepRange[], taken: readonly StepRange[]): StepRange[] {
  return taken.reduce<StepRange[]>(
    (left, { attempt, first, last }) =>
      left.flatMap((range) =>
        range.attempt !== attempt
          ? [range]
          : [
              { ...range, last: Math.min(range.last, first - 1) },
              { ...range, first: Math.max(range.first, last + 1) },
            ].filter((part) => part.first <= part.last),
      ),
    ranges,
  );
}

/**
 * One range for each attempt, however many gaps it has: the steps between the gaps have arrived, so nobody will wait
 * for them either.
 */
export function spanning(ranges: readonly StepRange[]): StepRange[] {
  const spans = new Map<number, StepRange>();
  for (const { attempt, first, last } of ranges) {
    const span = spans.get(attempt) ?? { attempt, first, last };
    spans.set(attempt, { attempt, first: Math.min(span.first, first), last: Math.max(span.last, last) });
  }
  return [...spans.values()];
}

/** For people, and so of a bounded length. */
export function describeMissing(starts: readonly number[], steps: readonly StepRange[]): string[] {
  const more = steps.length - MOST_LISTED;
  return [
    ...starts.map((attempt) => `attempt.started of attempt ${attempt}`),
    ...steps.slice(0, MOST_LISTED).map(describeSteps),
    ...(more > 0 ? [`${more} more gaps`] : []),
  ];
}
