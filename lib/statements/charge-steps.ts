import { revisionOf } from '../core/events/identity.ts';
import { type Facts, placeOf } from '../core/events/job-log.ts';
import { BASE_MODEL, countSteps, type Position, type StepRange } from '../core/lineage/position.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { counted } from '../core/wording.ts';
import { type History, reportsInOrder } from '../jobs/history.ts';
import { isWithin, rangesTo } from './checkpoints.ts';
import type { ExplainedCharge } from './schemas.ts';

const OCCASIONS: Record<Charge['reason'], string> = {
  succeeded: 'when the job succeeded',
  paused: 'when the job was paused',
  cancelled: 'when the job was cancelled',
  failed: 'when the job failed',
  long_pause: 'after a long pause',
  adjustment: 'after late or corrected reports',
};

/** Gives the steps behind any of the job's charges: its path, against the path of the same line's charge before it. */
export function chargeExplainer(history: History): (charge: Charge) => ExplainedCharge {
  const { facts, charges, standing } = history;
  const changed = changedSteps(history);
  return (charge) => {
    const earlier = charges.findLast(
      ({ kind, model, sequence }) => sequence < charge.sequence && kind === charge.kind && model === charge.model,
    );
    const path = rangesTo(facts, charge.paid_to);
    const earlierPath = rangesTo(facts, earlier?.paid_to ?? BASE_MODEL);
    const steps = beyond(path, earlierPath);
    const behind = {
      steps,
      refunded_steps: beyond(earlierPath, path),
      missing_steps: steps.flatMap((range) => gapsIn(facts, range)),
      corrected_steps: charge.reason === 'adjustment' ? overlap(changed, path) : [],
    };
    const paysUnfinished = charge.reason === 'cancelled' && standing.claim.unfinished !== undefined;
    return { ...charge, description: describe(charge, behind, paysUnfinished), ...behind };
  };
}

/** A path takes an attempt's steps from its first on, so two paths differ only in how far they follow each. */
function beyond(path: readonly StepRange[], other: readonly StepRange[]): StepRange[] {
  const reach = new Map(other.map(({ attempt, last }) => [attempt, last]));
  return path
    .map((range) => ({ ...range, first: Math.max(range.first, (reach.get(range.attempt) ?? 0) + 1) }))
    .filter(({ first, last }) => first <= last);
}

function overlap(ranges: readonly StepRange[], path: readonly StepRange[]): StepRange[] {
  const byAttempt = new Map(path.map((range) => [range.attempt, range]));
  return ranges.flatMap(({ attempt, first, last }) => {
    const onPath = byAttempt.get(attempt);
    const shared = onPath && { attempt, first: Math.max(first, onPath.first), last: Math.min(last, onPath.last) };
    return shared && shared.first <= shared.last ? [shared] : [];
  });
}

function stepsOf({ attempt, first, last }: StepRange): Position[] {
  return Array.from({ length: last - first + 1 }, (_, i) => ({ attempt, step: first + i }));
}

function isReported(facts: Facts, { attempt, step }: Position): boolean {
  return facts.attempts.get(attempt)?.steps.has(step) ?? false;
}

function gapsIn(facts: Facts, range: StepRange): StepRange[] {
  return asRanges(stepsOf(range).filter((position) => !isReported(facts, position)));
}

/** Those with a correction, and those that arrived among steps that had been given up on. */
function changedSteps({ facts, account, charges }: History): StepRange[] {
  if (!charges.some(({ reason }) => reason === 'adjustment')) return [];
  const wasGivenUp = isWithin(account.givenUp);
  const changed = reportsInOrder(facts).filter((report) => revisionOf(report) > 0 || wasGivenUp(report));
  return asRanges(changed.map(placeOf));
}

function asRanges(inOrder: readonly Position[]): StepRange[] {
  const ranges: StepRange[] = [];
  for (const { attempt, step } of inOrder) {
    const latest = ranges.at(-1);
    if (latest?.attempt === attempt && step <= latest.last + 1) latest.last = step;
    else ranges.push({ attempt, first: step, last: step });
  }
  return ranges;
}

function describe(
  charge: Charge,
  { steps, refunded_steps, missing_steps }: Pick<ExplainedCharge, 'steps' | 'refunded_steps' | 'missing_steps'>,
  paysUnfinished: boolean,
): string {
  const subject = charge.kind === 'compute' ? 'Training time' : `Tokens of ${charge.model}`;
  const paidFor = [
    ...(steps.length > 0 ? [counted(countSteps(steps), 'step')] : []),
    ...(paysUnfinished ? ['the part of a step that was cut short'] : []),
  ];
  return [
    paidFor.length > 0 ? `${subject} for ${paidFor.join(' and ')}` : subject,
    ...(refunded_steps.length > 0 ? [`less ${counted(countSteps(refunded_steps), 'step')} rolled back`] : []),
    ...(missing_steps.length > 0 ? [`with ${counted(countSteps(missing_steps), 'unreported step')} free`] : []),
    OCCASIONS[charge.reason],
  ].join(', ');
}
