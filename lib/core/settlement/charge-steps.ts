import type { JobLog } from '../lineage/job-log.ts';
import { gapsOn } from '../lineage/path.ts';
import { type StepRange, withoutSteps } from '../lineage/position.ts';

export type ChargeSteps = Record<'steps' | 'refunded_steps' | 'missing_steps' | 'corrected_steps', StepRange[]>;

/** A commit holds up to a hundred charges, and must fit in one item. */
export const MOST_RANGES_KEPT = 40;

/** The steps behind a charge that moves its line from paying for `before` to paying for `after`. `changed` were corrected or came late. */
export function stepsBetween(
  log: JobLog,
  before: readonly StepRange[],
  after: readonly StepRange[],
  changed: readonly StepRange[] = [],
): ChargeSteps {
  const steps = withoutSteps(after, before);
  return {
    steps,
    refunded_steps: withoutSteps(before, after),
    missing_steps: [...gapsOn(log, { stretches: steps, missingStart: null })],
    corrected_steps: withoutSteps(changed, withoutSteps(changed, [...before, ...after])),
  };
}

/** The same, to be kept on the charge. Where they are too many, the statement works them out from `paid_to`. */
export function stepsToKeep(...between: Parameters<typeof stepsBetween>): Partial<ChargeSteps> {
  const behind = stepsBetween(...between);
  return Object.values(behind).flat().length <= MOST_RANGES_KEPT ? behind : { corrected_steps: behind.corrected_steps };
}
