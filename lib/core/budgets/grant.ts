import type { Picodollars } from '../money/money.ts';
import type { Demand } from './need.ts';

/*
 * The one rule behind every budget. A pause takes effect when the step under way ends, so a job may go on only while two
 * more steps fit: its reserve. Beyond those it may be granted a quiet window, of steps that need no look at the budget.
 */

export const PAUSED_BY = [
  'customer',
  'platform',
  'job_limit',
  'project_limit',
  'customer_limit',
  'balance',
  'no_price',
] as const;
export type PausedBy = (typeof PAUSED_BY)[number];
/** Who has asked for a command through the API. An operator asks in the customer's name. */
export type Asker = Extract<PausedBy, 'customer' | 'platform'>;
export type BudgetKind = Exclude<PausedBy, Asker | 'no_price'>;

/** Whether somebody asked for the pause. No budget withdraws such a pause, and a job's key cannot end it. */
export function isAskedFor(pausedBy: PausedBy | null): pausedBy is Asker {
  return pausedBy === 'customer' || pausedBy === 'platform';
}

/** One budget, as one job finds it. */
export interface Room {
  kind: BudgetKind;
  limit: Picodollars;
  /** What all jobs are known to have spent, this one included. */
  spent: Picodollars;
  /** The other jobs' reserves; their quiet windows, which they may have used; and one step of each that is running. */
  reserved: Picodollars;
  allowed: Picodollars;
  perStep: Picodollars;
  /** How many of the others are running and have yet to report a step. */
  unmeasured: bigint;
  /** The next amount at which the budget's owner is to be warned. */
  warnAt: Picodollars | undefined;
}

export interface BudgetRefusal {
  kind: BudgetKind;
  /** The budget's kind, or `no_price` where the job's spend cannot be known. */
  pausedBy: PausedBy;
  limit: Picodollars;
  /** How much more would let the job go on. Undefined where no amount would. */
  shortfall: Picodollars | undefined;
}

/**
 * Why the job may not train on, if it may not. Others' windows are taken back before they can cause a pause, so they
 * count only for a job that is paused already and asks to resume.
 */
export function refusalIn(
  { kind, limit, spent, reserved, allowed }: Room,
  need: Demand,
  isResuming: boolean,
): BudgetRefusal | undefined {
  if (!need.isKnown) return { kind, pausedBy: 'no_price', limit, shortfall: undefined };
  if (need.isFree) return undefined;
  // A job that has yet to report a step needs something to be left.
  const shortfall = spent + reserved + (isResuming ? allowed : 0n) + (need.reserve || 1n) - limit;
  return shortfall > 0n ? { kind, pausedBy: kind, limit, shortfall } : undefined;
}

/** The steps of the job's quiet window, up to `most`. Among several jobs it takes half of its share of what is free. */
export function windowIn(room: Room, need: Demand, most: number): number {
  const { limit, spent, reserved, allowed, warnAt } = room;
  // Any report that costs something ends the window of a job that is free.
  if (need.isFree) return most;
  const free = limit - spent - reserved - allowed - need.reserve;
  if (free <= 0n || need.perStep === 0n) return 0;
  const allSteps = oneStepOfEach(room, need);
  const share = allSteps === need.perStep ? free : (free * need.perStep) / (2n * allSteps);
  // It ends in time for the next warning to go out with the step that reaches it.
  const untilWarning = warnAt === undefined ? most : Number((warnAt - spent - 1n) / allSteps);
  let steps = Math.min(most, untilWarning, Number(share / need.perStep));
  while (steps > 0 && need.priceOfWindow(steps) > share) steps--;
  return Math.max(steps, 0);
}

/** A job with no step yet is taken to cost as much as this one. Otherwise the first job to report would take all that is free. */
export function oneStepOfEach({ perStep, unmeasured }: Room, need: Demand): Picodollars {
  return perStep + (unmeasured + 1n) * need.perStep;
}
