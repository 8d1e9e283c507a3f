/* How a pool decides on a job that has been settled: whether it may train on, for how many quiet steps, and what its entry holds. */

import type { PausedBy, Room } from '../../core/budgets/grant.ts';
import { refusalIn, windowIn } from '../../core/budgets/grant.ts';
import type { Demand } from '../../core/budgets/need.ts';
import { type Picodollars, positive } from '../../core/money/money.ts';
import type { Progress } from './earmarks.ts';
import { carriedOn, leftOf, roomForWindow, roomToGoOn, withEarmark } from './earmarks.ts';
import type { Figures, Verdict } from './pools.ts';
import { NO_FIGURES } from './pools.ts';
import type { Decision, FromRecord, Situation } from './requests.ts';
import { budgetsAhead, keptForLostWork, roomIn } from './shared-budgets.ts';

/**
 * `run` and `resume` may be refused. A job that is `stopping` needs room for the steps that it has left, and a `stopped` one
 * for nothing. `stray` only asks whether there is room, for a paused job whose worker has gone on.
 */
export type Intent = 'run' | 'resume' | 'stray' | 'stopping' | 'stopped';

export interface Report extends FromRecord {
  kind: 'report';
  now: number;
  intent: Intent;
  isRecall: boolean;
  need: Demand;
  progress: Progress;
  /** What the budgets that were asked earlier have said. A pool can only make it stricter. */
  verdict: Verdict;
  /** What is left of the quiet window in the job's record. */
  openSteps: number;
  /** What the job has spent. */
  figures: Figures;
  /** What it holds besides, if it may go on and if it may not. */
  ifGranted: Partial<Figures>;
  ifRefused: Partial<Figures>;
  /** What it wants an automatic top-up to keep available. */
  toGoOn: Picodollars;
  isOpen: boolean;
  pausedBy: PausedBy | null;
}

/** The verdict once these budgets have been asked too. `left` is what their pool still has set aside for the job. */
export function verdictWithin(
  rooms: readonly Room[],
  { intent, need, verdict }: Pick<Report, 'intent' | 'need' | 'verdict'>,
  left = 0n,
  others = NO_FIGURES,
): Verdict {
  const mayRefuse = intent === 'stopping' || intent === 'stopped' ? [] : rooms;
  const refusal =
    verdict.refusal ??
    mayRefuse.map((room) => refusalIn(roomToGoOn(room, left, need, others), need, intent === 'resume')).find(Boolean);
  const stepsIn = (most: number, room: Room): number => windowIn(roomForWindow(room, left, need), need, most);
  return { refusal, steps: refusal ? 0 : rooms.reduce(stepsIn, verdict.steps) };
}

export function decideReport(report: Report, { budgets, others, old }: Situation): Decision {
  const { now, intent, need, figures: spent } = report;
  const earmark = carriedOn(old.earmark, report.progress, now);
  const left = leftOf(earmark, need.spent) + keptForLostWork(budgets, spent);
  const ahead = budgetsAhead(budgets, now, need);
  const toGoOn = budgets.some(({ topUp }) => topUp) ? report.toGoOn : 0n;
  const rooms = ahead.budgets.map((budget) => roomIn(budget, others, { ...spent, wanted: toGoOn }));
  const { refusal, steps: most } = verdictWithin(rooms, report, left, others);
  const steps = Math.min(most, ahead.mostSteps);

  const wanted = { ...spent, ...(refusal ? report.ifRefused : report.ifGranted) };
  wanted.allowed += need.priceOfWindow(Math.max(steps, report.openSteps));
  const figures = withEarmark(wanted, left, need, rooms, others);
  const pausedBy =
    intent === 'run' ? (refusal?.pausedBy ?? null) : intent === 'resume' && !refusal ? null : report.pausedBy;
  const isWaitingForMoney = pausedBy === 'balance' || (intent === 'resume' && refusal?.kind === 'balance');
  if (figures.running > 0n || isWaitingForMoney) figures.wanted = positive(toGoOn - figures.setAside);
  const isUsedUp = intent === 'run' && need.isKnown && need.spent > 0n;
  return {
    verdict: { refusal, steps },
    entry: { isOpen: report.isOpen, pausedBy, figures: { ...figures, open: BigInt(report.isOpen) }, earmark },
    usedUp: isUsedUp ? refusal?.kind : undefined,
  };
}
