import type { Periods } from '../lineage/period-ends.ts';
import type { StepRange } from '../lineage/position.ts';
import type { PriceBook } from '../pricing/price-book.ts';

export const GRADERS_BILLED = ['after_training', 'each_settlement'] as const;
export type GradersBilled = (typeof GRADERS_BILLED)[number];

/** Who is settling decides what may be done: ingest leaves graders' tokens to others, and only reconciliation gives up. */
export interface Terms {
  book: PriceBook;
  now: number;
  /** Who pays. Left out, the job's project does. Null while nobody can, which holds the job. */
  customerId?: string | null | undefined;
  gradersBilled: GradersBilled;
  /** False leaves grader tokens to their own function, and says so in `gradersDue`. */
  billsGraders: boolean;
  /** No charge is dated after this. A log that is billed from a file has no such moment. */
  notAfter?: number;
  /** Counts as nothing the missing steps of a billing event that has waited this long. */
  giveUpAfterMs?: number;
  /** Bills the grader tokens of a job that has been paused this long. */
  longPauseMs?: number;
  /** How often the job is charged while it runs, from now on. Null is never. Left out, that stays as it was. */
  periods?: Periods | null;
  /** Further moments at which it is charged, in ascending order. */
  cutOffs?: readonly number[];
  /** Charges for each period that has ended by then. Left out, a period waits for a billing event that is dated after it. */
  periodsUpTo?: number;
  /** Leaves later billing events and periods for another call once this many charges are made. */
  mostCharges?: number;
  /** The steps that have been corrected or have come late since the job was last settled. */
  changedSteps?: readonly StepRange[];
  /** All its charges have just been reversed. */
  isRebill?: boolean;
  /** Where an operator's decision is the cause of any charge. It is then dated now. */
  explanation?: string;
}
