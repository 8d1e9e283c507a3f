/* How far the times in honest reports may be from the truth. */
import { MINUTE_MS } from '../time.ts';

/** How far apart two times may be and still count as the same, when two machines or a queue lie between them. */
export const CLOCK_ALLOWANCE_MS = 10 * MINUTE_MS;

/** How long a worker may go on after it was stopped, or given up for dead, before anyone need ask why. */
export const TIME_TO_STOP_MS = 20 * MINUTE_MS;
