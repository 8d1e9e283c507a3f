import type { MeterKey } from '../metering/usage.ts';
import type { Cents } from '../money/money.ts';

/** Something that a job's reports say and that cannot be true, or is unlikely to be. */
export interface Doubt {
  /** Stable, for programs. A job has one doubt of each code at most. */
  code: string;
  /** What is wrong, and the likely mistake. */
  reason: string;
  /** What to do so that the bill comes right. */
  cure: string;
  /** The price of the work in doubt, as far as it has one. */
  cents: Cents;
}

/** A doubt about usage that would be overcharged. That usage is not billed while the doubt lasts. */
export interface Hold extends Doubt {
  /** `attempt` is undefined for the part of a step that a cancellation cut short. */
  covers(attempt: number | undefined, meter: MeterKey): boolean;
}

/** A hold before the work that it covers has been priced. */
export type HoldRule = Omit<Hold, 'cents'>;

export function describeDoubt({ reason, cure }: Doubt): string {
  return `${reason} ${cure}`;
}
