import type { BillingEvent } from '../events/schema.ts';
import type { StepRange } from '../lineage/position.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import type { ChargedLine } from './charge.ts';

/** A billing event's place in the order of settling: a pause's time, or `FINAL_TURN`. */
export type Turn = number;
export const FINAL_TURN: Turn = Number.MAX_SAFE_INTEGER;

export function turnOf(event: BillingEvent): Turn {
  return event.type === 'job.paused' ? event.time : FINAL_TURN;
}

/** What billing remembers of a job, beyond its facts. Plain JSON. */
export interface Account {
  prices: JobPrices | null;
  /** The revision of `job.created` that stood at the first charge. */
  createdRevision: number | null;
  lines: ChargedLine[];
  chargeCount: number;
  /** The latest billing event that has settled. */
  settled: {
    turn: Turn;
    computeBilled: boolean;
    gradersBilled: boolean;
    /** Graders that had no price then. When they get one, the charge is still that event's and no adjustment. */
    unpricedGraders: string[];
  } | null;
  /** When each billing event that now waits began to. */
  waiting: { turn: Turn; since: number }[];
  /** Steps in these ranges are not waited for. */
  givenUp: StepRange[];
}

export const NEW_ACCOUNT: Account = {
  prices: null,
  createdRevision: null,
  lines: [],
  chargeCount: 0,
  settled: null,
  waiting: [],
  givenUp: [],
};
