/* What operators have decided about a job. It is part of its billing state, which no sender of events can write. */
import type { Position } from '../lineage/position.ts';
import type { MeterKey } from '../metering/usage.ts';

/** Plain JSON. Quantities are text, and amounts are in the job's currency. */
export interface Remedied {
  /** Each request that was carried out, with the sequences of its first and last charge. */
  done: { id: string; fingerprint: string; first: number; last: number }[];
  refund?: Refund | undefined;
  /** The project that it was rebilled to. */
  projectId?: string | undefined;
  /** The sequence of the first charge since it was last rebilled. Those before it add up to nothing. */
  billedFrom?: number | undefined;
  /** A failure that stands until the platform reports an end. */
  end?: { time: number; arrivedAt: number; checkpoint: Position | null } | undefined;
  resolution?: Resolution | undefined;
}

interface Refund {
  /** What was granted, and what the job's work had been charged at that moment. */
  granted: string;
  workCharged: string;
  /** What its refund charges add up to, as a positive amount. */
  given: string;
}

export interface Resolution {
  /** The holds and flags that were ended, each with the cents that were in doubt. It is back once there are more. */
  doubts: Record<string, string>;
  /** Of a meter in doubt: how much had been reported, how much of that the rules held, and how much is to be billed. */
  meters: Record<MeterKey, { reported: string; held: string; billed: string }>;
  /** Work that the rules leave out and that is billed all the same, and how much other work was lost by then. */
  added: Record<MeterKey, { quantity: string; otherLost: string }>;
}
