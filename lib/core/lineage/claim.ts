import type { Facts } from '../events/job-log.ts';
import type { BillingEvent, EventOf } from '../events/schema.ts';
import { sumUsage, type Usage, usageOf, type Work } from '../metering/usage.ts';
import { headAt, headOf } from './head.ts';
import { type Path, pathTo } from './path.ts';
import { BASE_MODEL, type Position, type StepRange } from './position.ts';

/** What a billing event pays for, as far as it has been reported. */
export interface Claim {
  /** The end of the path that is paid for, and then any other whose path must be whole. */
  ends: [Position, ...Position[]];
  path: Path;
  /** The part of a step that a cancellation cut short. */
  unfinished: Work | undefined;
  /** The path's work and the unfinished part. */
  usage: Usage;
  missingSteps: StepRange[];
  missingStarts: number[];
}

/** In the order in which they settle: by time, the final one last, and no pause that is timed after it. */
export function billingEvents({ pauses, final }: Facts): BillingEvent[] {
  const before = [...pauses.values()].filter((pause) => pause.time <= (final?.time ?? Infinity));
  return [...before.sort((a, b) => a.time - b.time), ...(final ? [final] : [])];
}

export function claimOf(facts: Facts, event: BillingEvent): Claim {
  return event.type === 'job.cancelled'
    ? cancellationClaim(facts, event)
    : claimTo(facts, event.checkpoint ?? BASE_MODEL);
}

/** What the final billing event pays for or, before that, the path to the head. */
export function claimSoFar(facts: Facts): Claim {
  return facts.final ? claimOf(facts, facts.final) : claimTo(facts, headOf(facts).position);
}

function claimTo(facts: Facts, end: Position, validatedBy?: number): Claim {
  const path = pathTo(facts, end, validatedBy);
  const missingStarts = path.missingStart === null ? [] : [path.missingStart];
  return {
    ends: [end],
    path,
    unfinished: undefined,
    usage: path.usage,
    missingSteps: path.missingSteps,
    missingStarts,
  };
}

function cancellationClaim(facts: Facts, { time, reached, unfinished }: EventOf<'job.cancelled'>): Claim {
  const head = headAt(facts, time);
  const wasTraining = head.kind === 'training';
  const end = wasTraining && reached?.attempt === head.attempt ? reached : head.position;
  const claim = claimTo(facts, end, time);
  if (wasTraining && unfinished) {
    claim.unfinished = unfinished;
    claim.usage = sumUsage([claim.usage, usageOf(unfinished)]);
  }
  if (reached && reached !== end) {
    // Its steps may yet show that the head is elsewhere.
    const other = claimTo(facts, reached);
    const listed = new Set(claim.missingSteps.map((range) => JSON.stringify(range)));
    claim.ends.push(reached);
    claim.missingSteps = claim.missingSteps.concat(
      other.missingSteps.filter((gap) => !listed.has(JSON.stringify(gap))),
    );
    claim.missingStarts = [...new Set([...claim.missingStarts, ...other.missingStarts])];
  }
  return claim;
}
