import { oneStepOfEach, type Room } from '../../core/budgets/grant.ts';
import type { Demand } from '../../core/budgets/need.ts';
import type { Picodollars } from '../../core/money/money.ts';
import { least, positive } from '../../core/money/money.ts';
import type { Earmark, Figures, PoolEntry } from './pools.ts';
import { hasUncoveredJobs } from './pools.ts';

/*
 * The rules for an amount that was set aside for a job when it was authorized. The job's reserve and its quiet window come
 * out of that amount first, and count by themselves only for what exceeds it. So nothing is counted twice.
 */

/** What a job's log says, as far as its earmark depends on it. */
export interface Progress {
  spent: Picodollars;
  pauses: number;
  hasEnded: boolean;
  /** When it will have been silent for too long. */
  silentAt: number;
}

/** The earmark as it now stands. Undefined once the job has spent it, has paused or ended, or has been silent. */
export function carriedOn(earmark: Earmark | undefined, job: Progress, now: number): Earmark | undefined {
  if (!earmark || job.hasEnded || job.pauses > earmark.pauses || leftOf(earmark, job.spent) === 0n) return undefined;
  // The time is an index key, so it moves only once it has come. Reconciliation then settles the job before it frees anything.
  if (now < earmark.until) return earmark;
  return now < job.silentAt ? { ...earmark, until: job.silentAt } : undefined;
}

export function leftOf(earmark: Earmark | undefined, spent: Picodollars): Picodollars {
  return earmark ? positive(BigInt(earmark.amount) - positive(spent - BigInt(earmark.spentBefore))) : 0n;
}

/** Whether what is left of a job's earmark pays for its whole reserve. */
function isCovered(left: Picodollars, { reserve }: Demand): boolean {
  return left > 0n && left >= reserve;
}

/**
 * The room by which a job may be refused. Covered jobs are the last to be paused: while any other job is running, they
 * stop only for money that has been spent, and the pool makes room by pausing the others.
 */
export function roomToGoOn(room: Room, left: Picodollars, need: Demand, others: Figures): Room {
  if (!isCovered(left, need)) return room;
  return { ...room, allowed: 0n, reserved: hasUncoveredJobs(others) ? 0n : room.reserved };
}

/**
 * The room for a job's quiet window. While the job has an earmark, the window may take all of that and nothing else.
 * The distance to the next warning is still shared with the other jobs.
 */
export function roomForWindow(room: Room, left: Picodollars, need: Demand): Room {
  if (left === 0n) return room;
  const { limit, spent, reserved, allowed, warnAt } = room;
  const allSteps = oneStepOfEach(room, need);
  return {
    ...room,
    limit: least(limit, spent + reserved + allowed + left),
    perStep: 0n,
    unmeasured: 0n,
    warnAt: warnAt === undefined || allSteps === 0n ? warnAt : spent + ((warnAt - spent) * need.perStep) / allSteps,
  };
}

/**
 * A job's figures with what is `left` of its earmark. A budget can shrink after it has authorized a job. Once no other
 * job can be paused to make room, only what the budget still has is set aside, so that the pool comes to rest.
 */
export function withEarmark(
  figures: Figures,
  left: Picodollars,
  need: Demand,
  rooms: readonly Room[],
  others: Figures,
): Figures {
  const free = rooms.map(({ limit, spent, reserved }) => positive(limit - spent - reserved));
  const setAside = hasUncoveredJobs(others) ? left : free.reduce(least, left);
  return { ...withSetAside(figures, setAside), covered: isCovered(left, need) ? figures.running : 0n };
}

/**
 * An entry with another earmark, or with none. An open job may be relying on what the old one covered, so that counts as
 * a quiet window until the job is next settled.
 */
export function withEarmarkReplaced(
  { isOpen, pausedBy, figures }: PoolEntry,
  earmark: Earmark | undefined,
  setAside: Picodollars,
): Pick<PoolEntry, 'isOpen' | 'pausedBy' | 'figures' | 'earmark'> {
  return { isOpen, pausedBy, earmark, figures: isOpen ? withSetAside(figures, setAside) : { ...figures, setAside } };
}

/** Figures that promise the job no less than before, with `setAside` taken out of its reserve first, and then its window. */
function withSetAside(figures: Figures, setAside: Picodollars): Figures {
  const reserved = positive(figures.reserved - positive(setAside - figures.setAside));
  const allowed = positive(figures.setAside + figures.reserved + figures.allowed - setAside - reserved);
  return { ...figures, setAside, reserved, allowed };
}
