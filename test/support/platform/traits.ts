import { LIST } from './tariffs.ts';
import { PACE_NAMES } from './workload.ts';

/** The ways in which honest platforms differ. None of them is a reason for a flag or a hold. */
export const PLAIN = {
  pace: 'erratic',
  /** Validates beside training, so that a validation is reported a few steps after the one that it names. */
  isAsynchronous: false,
  /** Has several steps under way at once, and says so. Each report's duration reaches back into those before it. */
  overlaps: false,
  /** After a failure, a pause or a cancellation, a worker trains on for up to ten minutes and finishes that step. */
  isSlowToStop: false,
  /** Each worker's clock may be hours from the orchestrator's, and may number its attempt. */
  hasSkewedClocks: false,
  /** Queues and pauses can last for hours. */
  hasLongWaits: false,
  /** Some failures and rollbacks are the customer's doing, and say so. */
  customerDropsWork: false,
  /** Now and then sends a report too early, and corrects it. */
  corrects: true,
  /** Otherwise the log may stop while the job runs or is paused. */
  alwaysEnds: false,
};

export function someTraits(random, tariff = LIST) {
  const customerDropsWork = random.chance(0.25);
  // Dropped work is paid for up to its failure, and only a clock can say which steps those were.
  const paysForDroppedWork = customerDropsWork || tariff.billsLostWork;
  return {
    ...PLAIN,
    pace: random.pick(PACE_NAMES),
    isAsynchronous: random.chance(0.3),
    overlaps: random.chance(0.25),
    isSlowToStop: random.chance(0.4),
    hasSkewedClocks: !paysForDroppedWork && random.chance(0.4),
    customerDropsWork,
    alwaysEnds: paysForDroppedWork,
    hasLongWaits: random.chance(0.5),
  };
}
