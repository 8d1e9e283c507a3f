/* Works out a pool's next totals and entries, one request at a time. It reads and writes nothing. */

import { isDeepStrictEqual } from 'node:util';
import type { Day } from '../../accounts/ledger/days.ts';
import type { BudgetKind } from '../../core/budgets/grant.ts';
import { type Picodollars, positive } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import type { Answer, Figures, PoolEntry } from './pools.ts';
import { addFigures, aheadIn, blankEntry, figuresIn, holdsNothing, mayHaveQuietSteps } from './pools.ts';
import { decide, type Request } from './requests.ts';
import type { SharedBudget } from './shared-budgets.ts';

/** The next version of a pool, while it is being worked out. */
export interface Tally {
  poolVersion: number;
  month: Month;
  budgets: readonly SharedBudget[];
  totals: Figures;
  /** Today, and how much of `totals.accrued` is from before it. */
  day: Day;
  overnight: Picodollars;
  /** The entries of the jobs that are being decided on. One that has been changed has this `poolVersion`. */
  entries: Map<string, PoolEntry>;
  /** The budgets that had too little left for a job to train on. */
  usedUp: BudgetKind[];
}

export function changedIn({ entries, poolVersion }: Tally): PoolEntry[] {
  return [...entries.values()].filter((entry) => entry.poolVersion === poolVersion);
}

function entryIn({ entries }: Tally, jobId: string): PoolEntry {
  return entries.get(jobId) ?? blankEntry(jobId);
}

/** Puts the answer to a waiting request in its job's entry, which is then stored even if nothing else in it has changed. */
export function noteAnswer(tally: Tally, jobId: string, requestId: string, answer: Answer | null): void {
  const { poolVersion } = tally;
  const entry = entryIn(tally, jobId);
  const answers = { ...(entry.poolVersion === poolVersion && entry.answers), [requestId]: answer };
  tally.entries.set(jobId, { ...entry, poolVersion, answers });
}

/** Decides a request, and changes the tally to match. */
export function applyRequest(tally: Tally, request: Request): Omit<Answer, 'isOvercommitted'> {
  const { jobId } = request;
  const { month, budgets, poolVersion } = tally;
  const old = entryIn(tally, jobId);
  const oldFigures = figuresIn(month, old.month, old.figures);
  const others = addFigures(tally.totals, -1n, oldFigures);
  const { entry, usedUp, ...said } = decide(request, { budgets, others, old: { ...old, figures: oldFigures } });
  if (!entry) return { ...said, needsNewerRecord: false };
  const replace = (figures: Figures, recordVersion: number): void => {
    tally.entries.set(jobId, { ...entry, jobId, recordVersion, poolVersion, month, figures });
    tally.totals = addFigures(others, 1n, figures);
    tally.overnight = positive(tally.overnight - positive(oldFigures.accrued - figures.accrued));
  };
  // A change to the earmark alone is worked out from the old entry, and not from the job's record.
  if (!('recordVersion' in request)) {
    replace(entry.figures, old.recordVersion);
    return { ...said, needsNewerRecord: false };
  }
  const { recordVersion, hasJustMoved } = request;
  // A later record has replaced the entry, unless the job left the pool under this very record.
  if (old.recordVersion > recordVersion)
    return { ...said, needsNewerRecord: old.recordVersion === recordVersion + 1 && holdsNothing(old, old.month) };
  if (usedUp) tally.usedUp.push(usedUp);
  const figures = figuresIn(month, request.month, entry.figures);
  const isKeptHigher =
    old.recordVersion === recordVersion && promises(oldFigures).some((sum, i) => sum > (promises(figures)[i] ?? 0n));
  const isSame = isDeepStrictEqual(
    [old.isOpen, old.pausedBy, old.earmark, oldFigures],
    [entry.isOpen, entry.pausedBy, entry.earmark, figures],
  );
  // An unchanged entry with a window still takes the newer record's version, so that a rival with the older one cannot lower it.
  const mustMark = (hasJustMoved || mayHaveQuietSteps(figures)) && old.recordVersion < recordVersion;
  const isChargeNew = figures.charging > oldFigures.charging;
  const isLeft = (isKeptHigher && !isChargeNew) || (isSame && !mustMark);
  if (!isLeft) replace(isKeptHigher ? highestOf(oldFigures, figures) : figures, recordVersion);
  return { ...said, needsNewerRecord: isKeptHigher };
}

/** The most that an entry lets its job spend, in the month and beyond its charges, and the most that it may be charging. */
function promises(figures: Figures): bigint[] {
  const ahead = aheadIn(figures);
  return [figures.spent + ahead, figures.accrued + ahead, figures.charging];
}

/** New figures that promise no less than the old ones. What they hold beyond their own needs can be taken back, as a window can. */
function highestOf(old: Figures, figures: Figures): Figures {
  let { allowed } = figures;
  for (const [i, sum] of promises(old).entries())
    allowed += positive(sum - (promises({ ...figures, allowed })[i] ?? 0n));
  return { ...figures, allowed };
}
