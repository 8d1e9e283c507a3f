import { PACE_NAMES } from './workload.ts';

/** The ways in which honest platforms differ. None of them is a reason for a flag or a hold. */
export const PLAIN = {
  pace: 'erratic',
  /** Validates beside training, so that a validation is reported a few steps after the one that it names. */
  isAsynchronous: false,
  /** After a failure, a pause or a cancellation, a worker trains on for up to ten minutes and finishes that step. */
  isSlowToStop: false,
  /** Each worker's clock may be hours from the orchestrator's, and may number its attempt. */
  hasSkewedClocks: false,
  /** Queues and pauses can last for hours. */
  hasLongWaits: false,
  /** Now and then sends a report too early, and corrects it. */
  corrects: true,
  /** Otherwise the log may stop while the job runs or is paused. */
  alwaysEnds: false,
};

export function someTraits(random) {
  return {
    ...PLAIN,
    pace: random.pick(PACE_NAMES),
    isAsynchronous: random.chance(0.3),
    isSlowToStop: random.chance(0.4),
    hasSkewedClocks: random.chance(0.3),
    hasLongWaits: random.chance(0.5),
  };
}
