/* What can be asked of a pool. A request is data, so that one invocation can decide the requests of many others. */

import type { BudgetKind } from '../../core/budgets/grant.ts';
import type { Picodollars } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { type Claim, decideClaim, decideRelease, type Release } from './claims.ts';
import type { Answer, Figures, PoolEntry } from './pools.ts';
import { NO_FIGURES } from './pools.ts';
import { decideReport, type Report } from './reports.ts';
import type { SharedBudget } from './shared-budgets.ts';

/** The job record that a request was worked out from. */
export interface FromRecord {
  recordVersion: number;
  /** The entry then takes `recordVersion` even if nothing else changes, so that a slow handler with an older record cannot undo the move. */
  hasJustMoved?: boolean | undefined;
}

/** The job is no longer under the pool's budgets. */
interface Leave extends FromRecord {
  kind: 'leave';
}

interface About {
  jobId: string;
  month: Month;
}

/** A request may be decided again, after a race or a lost answer, and its last decision stands. */
export type Request = About & (Report | Leave | Claim | Release);

/** The pool as a request finds it. `others` are the totals of the other jobs. */
export interface Situation {
  budgets: readonly SharedBudget[];
  others: Figures;
  old: PoolEntry;
}

export interface Decision extends Pick<Answer, 'verdict' | 'tooLittle' | 'isUnsure'> {
  /** Undefined leaves the entry as it is. */
  entry?: Pick<PoolEntry, 'isOpen' | 'pausedBy' | 'figures' | 'earmark'> | undefined;
  /** The budget that has too little left for the job to train on. */
  usedUp?: BudgetKind | undefined;
}

export function decide(request: Request, situation: Situation): Decision {
  switch (request.kind) {
    case 'report':
      return decideReport(request, situation);
    case 'leave':
      return { entry: { isOpen: false, pausedBy: null, figures: NO_FIGURES } };
    case 'claim':
      return decideClaim(request, situation);
    case 'release':
      return decideRelease(request, situation);
  }
}

/** A request as it is stored. A report's function `priceOfWindow` becomes the list of what each step adds to that price. */
export type PortableRequest =
  | Exclude<Request, Report>
  | (About & Omit<Report, 'need'> & { need: Omit<Report['need'], 'priceOfWindow'>; window: Picodollars[] });

export function portable(request: Request): PortableRequest {
  if (request.kind !== 'report') return request;
  const { spent, isKnown, isFree, perStep, stepMs, reserve, priceOfWindow } = request.need;
  const length = Math.max(request.verdict.steps, request.openSteps);
  const prices = Array.from({ length }, (_, i) => priceOfWindow(i + 1));
  const window = prices.map((price, i) => price - (prices[i - 1] ?? 0n));
  return { ...request, need: { spent, isKnown, isFree, perStep, stepMs, reserve }, window };
}

export function fromPortable(request: PortableRequest): Request {
  if (request.kind !== 'report') return request;
  const priceOfWindow = (steps: number): Picodollars =>
    request.window.slice(0, steps).reduce((sum, price) => sum + price, 0n);
  return { ...request, need: { ...request.need, priceOfWindow } };
}
