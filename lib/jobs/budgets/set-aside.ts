import type { BudgetKind } from '../../core/budgets/grant.ts';
import type { Picodollars } from '../../core/money/money.ts';
import { monthAt } from '../../core/months.ts';
import { SECOND_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import type { JobView } from '../read.ts';
import { settle, settleAlone } from '../settle.ts';
import { readRecord } from '../store/records.ts';
import { withEarmarkReplaced } from './earmarks.ts';
import { notePools } from './noted-pools.ts';
import type { Earmark, Figures, PoolEntry, PoolId } from './pools.ts';
import { amendPool, hasBeenReviewed, hasSlack, NO_FIGURES, readPool } from './pools.ts';
import { eachOpenEntry } from './rebalance.ts';
import { needIn } from './reservation.ts';
import type { EntryRequest } from './reserve.ts';
import { reserveShare } from './reserve.ts';
import { reviewPool } from './review.ts';
import type { SharedBudget } from './shared-budgets.ts';
import { roomIn } from './shared-budgets.ts';

/** What one budget has left. */
export interface Left {
  kind: BudgetKind;
  amount: Picodollars;
}

export interface Claim {
  jobId: string;
  /** The job, if it has been created. */
  job: JobView | undefined;
  amount: Picodollars;
  /** What each budget must have left. A job that is not free needs something, even if its estimate is nothing. */
  needs: Picodollars;
}

/** A pool's answer. `replaced` is the entry that it held before. */
interface Answer {
  tooLittle?: Left | undefined;
  /** There may be enough after all, once other jobs' quiet windows and charges under way have been looked into. */
  isUnsure?: boolean;
  replaced?: PoolEntry | undefined;
}

/** Running jobs take new windows while the old ones are recalled. After this many rounds, those count as used. */
const MOST_RECALLS = 5;

/**
 * Sets an amount aside for a job in all of `pools`, or in none. Gives the budget that has too little, if one has.
 * A crash between two pools leaves the amount in the first until it lapses.
 */
export async function setAside(services: Services, pools: readonly PoolId[], claim: Claim): Promise<Left | undefined> {
  const { jobId, job } = claim;
  const [first] = pools;
  const earmark = earmarkFor(services, claim);
  for (const id of pools) await bringJobsIn(services, id);
  // The job's entries must count all that it spent before the earmark, including the steps of its own quiet window.
  if (job && first) await settleAlone(services, jobId, { by: 'api', recalledBy: first });
  // The first pool should not hold money, even for a moment, for a job that another is sure to refuse.
  for (const id of pools.slice(1)) {
    const { tooLittle } = await askPool(services, id, claim, undefined);
    if (tooLittle) return tooLittle;
  }

  const elsewhere = await notePools(services.table, jobId, pools);
  const tooLittle = await takeFromEach(services, pools, claim, earmark);
  for (const id of tooLittle ? [] : elsewhere) {
    await changeEntry(
      services,
      id,
      jobId,
      (_budgets, _others, old) => old?.earmark && withEarmarkReplaced(old, undefined, 0n),
    );
  }
  // The job may have been created, or have ended, since it was read. Its entries are worked out again with the earmark.
  if ((await readRecord(services.table, jobId))?.data.projectId) await settle(services, jobId, { by: 'api' });
  return tooLittle;
}

function earmarkFor({ now, random, settings }: Services, { job, amount }: Claim): Earmark {
  return {
    id: `${now()}-${random()}`,
    amount: String(amount),
    spentBefore: String((job && needIn(job, monthAt(now()))?.spent) ?? 0n),
    pauses: job?.log.pauses.length ?? 0,
    until: now() + settings.silentAfterSeconds * SECOND_MS,
  };
}

/** A pool's totals cannot be trusted until its first review has finished. */
async function bringJobsIn(services: Services, id: PoolId): Promise<void> {
  const pool = (await readPool(services.table, id))?.data;
  if (pool && hasBeenReviewed(pool)) return;
  if (!pool) await amendPool(services.table, id, (made) => made);
  await reviewPool(services, id, { by: 'api' });
}

async function takeFromEach(
  services: Services,
  [id, ...rest]: readonly PoolId[],
  claim: Claim,
  earmark: Earmark,
): Promise<Left | undefined> {
  if (!id) return undefined;
  const { tooLittle, replaced } = await askPool(services, id, claim, earmark);
  if (tooLittle) return tooLittle;
  const refusal = await takeFromEach(services, rest, claim, earmark);
  if (refusal) {
    // Another request for the same job may have replaced this earmark, and then that request's earmark stays.
    await changeEntry(services, id, claim.jobId, (_budgets, _others, old) =>
      old?.earmark?.id === earmark.id
        ? withEarmarkReplaced(old, replaced?.earmark, replaced?.figures.setAside ?? 0n)
        : undefined,
    );
  }
  return refusal;
}

/** Whether the pool has room for the claim. If it has, the write that decides so also stores `earmark`, where one is given. */
async function askPool(services: Services, id: PoolId, claim: Claim, earmark: Earmark | undefined): Promise<Answer> {
  let answer: Answer = {};
  const decide: EntryRequest['decide'] = (budgets, others, old) => {
    // A write that seemed to fail may have been stored.
    if (earmark && old?.earmark?.id === earmark.id) return undefined;
    answer = { ...answerTo(claim, budgets, others, old?.figures ?? NO_FIGURES), replaced: old };
    if (answer.tooLittle || !earmark) return undefined;
    return withEarmarkReplaced(old, claim.amount > 0n ? earmark : undefined, claim.amount);
  };
  const recall = (jobId: string): Promise<unknown> => settleAlone(services, jobId, { by: 'api', recalledBy: id });
  for (let recalls = 0; ; recalls++) {
    await changeEntry(services, id, claim.jobId, decide, () => answer.tooLittle !== undefined);
    if (!answer.isUnsure || recalls === MOST_RECALLS) return answer;
    await eachOpenEntry(services.table, id, ({ figures }) => hasSlack(figures), recall);
  }
}

/** A job may always keep what is already set aside for it, so that asking again is safe. */
function answerTo({ needs }: Claim, budgets: readonly SharedBudget[], others: Figures, own: Figures): Answer {
  if (needs <= own.setAside) return {};
  const short = budgets
    .map((budget) => roomIn(budget, others, own))
    .map(({ kind, limit, spent, reserved, allowed }) => ({ kind, most: limit - spent - reserved, allowed }))
    .filter(({ most, allowed }) => most - allowed < needs)
    .sort((a, b) => Number(a.most - b.most));
  const [least] = short;
  if (!least) return {};
  const isUnsure = least.most >= needs;
  return { tooLittle: { kind: least.kind, amount: least.most - (isUnsure ? least.allowed : 0n) }, isUnsure };
}

function changeEntry(
  services: Services,
  id: PoolId,
  jobId: string,
  decide: EntryRequest['decide'],
  isRefused = (): boolean => false,
): Promise<unknown> {
  return reserveShare(services, id, { jobId, recordVersion: null, month: monthAt(services.now()), decide, isRefused });
}
