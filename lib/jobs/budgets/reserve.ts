import { isDeepStrictEqual } from 'node:util';
import { dayAt } from '../../accounts/ledger/days.ts';
import type { BudgetKind } from '../../core/budgets/grant.ts';
import { positive } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { MINUTE_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import type { Table } from '../../platform/table/table.ts';
import { allToTheirEnd } from '../../platform/to-their-end.ts';
import { sendAlerts } from './alerts.ts';
import type { Figures, Pool, PoolEntry, PoolId } from './pools.ts';
import {
  accruedBefore,
  addFigures,
  aheadIn,
  figuresIn,
  holdsNothing,
  mayHaveQuietSteps,
  NO_FIGURES,
  newPool,
  readEntry,
  readPool,
  storeEntry,
  writePool,
} from './pools.ts';
import type { SharedBudget } from './shared-budgets.ts';
import { budgetsOf, isOvercommitted } from './shared-budgets.ts';

/** A job's request to have its entry replaced. `decide` may be called again, after a race, and its last answer stands. */
export interface EntryRequest {
  jobId: string;
  /** Null for a change to the earmark alone, which is worked out from the old entry and not from the job's record. */
  recordVersion: number | null;
  /** The entry then takes `recordVersion` even if nothing else changes, so that a slow handler with an older record cannot undo the move. */
  hasJustMoved?: boolean | undefined;
  month: Month;
  /** Undefined leaves the entry as it is. */
  decide(budgets: readonly SharedBudget[], others: Figures, old: PoolEntry | undefined): Decided | undefined;
  /** Whether the last answer of `decide` was that there is no room. */
  isRefused?(): boolean;
}

interface Decided extends Pick<PoolEntry, 'isOpen' | 'pausedBy' | 'figures' | 'earmark'> {
  /** The budget that has too little left for the job to train on. */
  usedUp?: BudgetKind | undefined;
}

export interface Reserved {
  /**
   * The entry was not replaced, and a newer job record can replace it. Either another handler that read the same record may
   * be about to rely on it, or the job left the pool under the same record.
   */
  needsNewerRecord: boolean;
  isOvercommitted: boolean;
}

interface Waiting {
  reservation: EntryRequest;
  resolve(reserved: Reserved): void;
  reject(error: unknown): void;
}

const MOST_IN_ONE_WRITE = 50;
const LONGEST_FUNCTION_MS = 15 * MINUTE_MS;
const queues = new WeakMap<Table, Map<string, Waiting[]>>();

/** Replaces a job's entry. The requests of one process wait in line and share writes, so they never race each other. */
export function reserveShare(services: Services, id: PoolId, reservation: EntryRequest): Promise<Reserved> {
  const byPool = queues.get(services.table) ?? new Map<string, Waiting[]>();
  queues.set(services.table, byPool);
  const name = `${id.kind}#${id.id}`;
  async function serve(line: Waiting[]): Promise<void> {
    while (line.length > 0) {
      const batch = line.splice(0, MOST_IN_ONE_WRITE);
      await replaceEntries(
        services,
        id,
        batch.map((each) => each.reservation),
      ).then(
        (answers) => answers.map((answer, i) => batch[i]?.resolve(answer)),
        (error) => batch.map(({ reject }) => reject(error)),
      );
    }
    byPool.delete(name);
  }
  return new Promise((resolve, reject) => {
    const line = byPool.get(name);
    const waiting = { reservation, resolve, reject };
    if (line) line.push(waiting);
    else {
      const first = [waiting];
      byPool.set(name, first);
      void serve(first);
    }
  });
}

/** The write of the pool is the commit. Its entries are stored after it, by this writer or else by the next. */
async function replaceEntries(
  services: Services,
  id: PoolId,
  reservations: readonly EntryRequest[],
): Promise<Reserved[]> {
  const { table } = services;
  return untilWritten(table, `The budget of ${id.id}`, async () => {
    const { data: before, version } = (await readPool(table, id)) ?? { data: newPool(), version: 0 };
    const month =
      [before, ...reservations]
        .map((each) => each.month)
        .sort()
        .at(-1) ?? before.month;
    const jobIds = new Set([...before.pending, ...reservations].map(({ jobId }) => jobId));
    const [budgets, read] = await Promise.all([
      budgetsOf(services, id, before, month),
      Promise.all([...jobIds].map(async (jobId) => [jobId, await readEntry(table, id, jobId)] as const)),
    ]);
    const stored = new Map(read);
    await allToTheirEnd(
      before.pending.map(async (entry) =>
        stored.set(entry.jobId, await storeEntry(table, id, entry, stored.get(entry.jobId))),
      ),
    );
    // An entry that is newer than the pool's totals cannot be taken out of them.
    if ([...stored.values()].some((entry) => entry && entry.data.poolVersion > version)) return RACED;

    let totals = figuresIn(month, before.month, before.totals);
    const day = dayAt(services.now());
    let overnight = accruedBefore(before, day);
    const changed = new Map<string, PoolEntry>();
    const allUsedUp: BudgetKind[] = [];
    const unreplaced = reservations.map(({ jobId, recordVersion, hasJustMoved, month: own, decide }) => {
      const old = changed.get(jobId) ?? stored.get(jobId)?.data;
      const oldFigures = old ? figuresIn(month, old.month, old.figures) : NO_FIGURES;
      const others = addFigures(totals, -1n, oldFigures);
      const answer = decide(budgets, others, old && { ...old, figures: oldFigures });
      if (!answer) return false;
      const { usedUp, ...decided } = answer;
      const replace = (figures: Figures): void => {
        const from = recordVersion ?? old?.recordVersion ?? -1;
        changed.set(jobId, { ...decided, jobId, recordVersion: from, poolVersion: version + 1, month, figures });
        totals = addFigures(others, 1n, figures);
        overnight = positive(overnight - positive(oldFigures.accrued - figures.accrued));
      };
      if (recordVersion === null) {
        replace(decided.figures);
        return false;
      }
      // A later record has replaced the entry, unless the job left the pool under this very record.
      if (old && old.recordVersion > recordVersion)
        return old.recordVersion === recordVersion + 1 && holdsNothing(old, old.month);
      if (usedUp) allUsedUp.push(usedUp);
      const figures = figuresIn(month, own, decided.figures);
      const isKeptHigher =
        old !== undefined &&
        old.recordVersion === recordVersion &&
        promises(oldFigures).some((sum, i) => sum > (promises(figures)[i] ?? 0n));
      const isSame = old
        ? isDeepStrictEqual(
            [old.isOpen, old.pausedBy, old.earmark, oldFigures],
            [decided.isOpen, decided.pausedBy, decided.earmark, figures],
          )
        : !decided.isOpen && isDeepStrictEqual(figures, NO_FIGURES);
      // An unchanged entry with a window still takes the newer record's version, so that a rival with the older one cannot lower it.
      const mustMark = (hasJustMoved || mayHaveQuietSteps(figures)) && (old?.recordVersion ?? -1) < recordVersion;
      const isChargeNew = figures.charging > oldFigures.charging;
      if ((isKeptHigher && !isChargeNew) || (isSame && !mustMark)) return isKeptHigher;
      replace(isKeptHigher ? highestOf(oldFigures, figures) : figures);
      return isKeptHigher;
    });

    const pool: Pool = {
      ...before,
      month,
      totals,
      overnight: { day, accrued: String(overnight) },
      pending: [...changed.values()],
      checkFlagsAt: services.now() + LONGEST_FUNCTION_MS,
    };
    if (changed.size > 0 && !(await writePool(table, id, pool, version))) return RACED;
    // A balance is read after the pool, so it may have a charge that the pool still had as accrued. A write would notice
    // that. A refusal that writes nothing must look for itself.
    const isUnchecked = changed.size === 0 && budgets.some(({ kind }) => kind === 'balance');
    if (isUnchecked && reservations.some(({ isRefused }) => isRefused?.()))
      if (((await readPool(table, id))?.version ?? 0) !== version) return RACED;
    await allToTheirEnd(pool.pending.map((entry) => storeEntry(table, id, entry, stored.get(entry.jobId))));
    await sendAlerts(services, id, pool, budgets, allUsedUp);
    return unreplaced.map((needsNewerRecord) => ({
      needsNewerRecord,
      isOvercommitted: isOvercommitted(budgets, totals),
    }));
  });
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
