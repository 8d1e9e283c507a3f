import { MAX_ATTEMPT, MAX_STEP } from '../core/events/fields.ts';
import { startKey, stepKey } from '../core/events/identity.ts';
import type { Facts } from '../core/events/job-log.ts';
import { headOf } from '../core/lineage/head.ts';
import { countSteps, lastOf, type Position, type StepRange } from '../core/lineage/position.ts';
import type { Review, Settlement } from '../core/settlement/settlement.ts';
import type { Standing } from '../core/settlement/standing.ts';
import { spendLimitOf } from './read.ts';
import type { JobRecord, Watch } from './store/records.ts';
import { countReports, STRIDE_STEPS } from './summaries.ts';

const EVERYTHING: Position = { attempt: MAX_ATTEMPT, step: MAX_STEP };

interface Lack {
  starts: readonly number[];
  steps: readonly StepRange[];
}

/** A job with fewer reports is cheap to add up, whatever it lacks. */
const LONG_JOB_REPORTS = 4 * STRIDE_STEPS;

export function nextWatch(
  record: JobRecord,
  facts: Facts,
  settlement: Settlement,
  standing: Standing,
  random: () => number,
): Watch {
  const { reviews } = settlement;
  const { missingStarts, missingSteps } = standing.claim;
  const isLong = facts.summary !== undefined || countReports(facts) > LONG_JOB_REPORTS;
  const scattered = isLong && (missingStarts.length > 0 || countSteps(missingSteps) > STRIDE_STEPS);
  const waits = reviews.flatMap(({ obstacle }) => (obstacle?.kind === 'waiting' ? [obstacle] : []));
  // The first that can settle next, and the last, which decides the job's state.
  const lacks: Lack[] = waits.filter((_, index) => index === 0 || index === waits.length - 1);
  if (scattered) lacks.push({ starts: missingStarts, steps: missingSteps });

  const awaits = new Set(lacks.flatMap(({ starts }) => starts.map(startKey)));
  for (const { steps } of lacks.filter((lack) => lack.steps.length > 0)) {
    awaits.add([...awaits, ...record.watch.awaits].find((key) => isAmong(steps, key)) ?? oneOf(steps, random));
  }
  const paidUpTo = lastOf(reviews.filter(({ obstacle }) => obstacle?.kind !== 'waiting').map(reachOf));
  return {
    awaits: [...awaits].sort(),
    paidUpTo,
    scattered,
    eachStep: isEachStepNews(record, facts, settlement, standing),
  };
}

function isEachStepNews(record: JobRecord, facts: Facts, { prices }: Settlement, standing: Standing): boolean {
  // Until a cancellation settles, any step may move the head that it pays up to.
  if (facts.final) return facts.final.type === 'job.cancelled' && standing.state === 'waiting';
  const hasUnpricedModel = prices !== null && Object.values(prices.byMeter).some(({ rates }) => !rates);
  const mayBecomeHeld = hasUnpricedModel && !standing.held.some(({ cause }) => cause === 'price');
  return spendLimitOf(record, facts) !== null || headOf(facts).kind === 'paused' || mayBecomeHeld;
}

/** Any report can move the head, and with it what a cancellation pays for. */
function reachOf({ event, claim }: Review): Position {
  return event.type === 'job.cancelled' ? EVERYTHING : claim.ends[0];
}

/** At random: in whatever order n missing steps arrive, about log n of them are then waited for. */
function oneOf(steps: readonly StepRange[], random: () => number): string {
  let index = Math.floor(random() * countSteps(steps));
  for (const { attempt, first, last } of steps) {
    if (first + index <= last) return stepKey(attempt, first + index);
    index -= last - first + 1;
  }
  throw new Error('There is no missing step to wait for.');
}

function isAmong(steps: readonly StepRange[], key: string): boolean {
  const step = Number(/\d+/.exec(key)?.[0]);
  return steps.some(({ attempt, first, last }) => step >= first && step <= last && key === stepKey(attempt, step));
}
