import { isDeepStrictEqual } from 'node:util';
import { monthAt } from '../../core/months.ts';
import type { Services } from '../../platform/services.ts';
import type { Table } from '../../platform/table/table.ts';
import { jobIdsIn, readEntry } from './entries.ts';
import type { Figures, PoolEntry, PoolId } from './pools.ts';
import { figuresIn, hasSlack, hasUncoveredJobs, partitionOf, readPool } from './pools.ts';
import { budgetsOf, isOvercommitted } from './shared-budgets.ts';
import { inTurn } from './turns.ts';

/** Settles a job, and takes back its quiet window. */
export type Recall = (jobId: string) => Promise<unknown>;

const RECALLED_AT_ONCE = 25;
/** Other invocations may promise more while the jobs are being gone through, and they rely on the one that has the turn. */
const MOST_ROUNDS = 3;
/**
 * A holder reads the pool after each write of its turn but the last, and is tried again if it fails. One write may be the late
 * arrival of a dead holder's. After two, the pool has been or will be read with all that this invocation has put in it.
 */
const SIGNS_OF_LIFE = 2;
const underWay = new WeakMap<Table, Map<string, Promise<void>>>();

/**
 * Makes room in a pool that has promised more than it has. Jobs with a quiet window or a charge under way are settled
 * first, which shows what they have really spent.
 * Only if that is not enough are running jobs asked again, and each then pauses until it is. Jobs that are spending what
 * was set aside for them come last.
 */
export function rebalance(
  services: Services,
  id: PoolId,
  recall: Recall,
  hasTime = (): boolean => true,
): Promise<void> {
  const byPool = underWay.get(services.table) ?? new Map<string, Promise<void>>();
  underWay.set(services.table, byPool);
  const name = partitionOf(id);
  // One at a time in a process: the next usually finds nothing left to do.
  const run = (): Promise<void> => makeRoom(services, id, recall, hasTime);
  const done = (byPool.get(name) ?? Promise.resolve())
    .then(run, run)
    .finally(() => byPool.get(name) === done && byPool.delete(name));
  byPool.set(name, done);
  return done;
}

async function makeRoom(services: Services, id: PoolId, recall: Recall, hasTime: () => boolean): Promise<void> {
  /** The pool's totals, if it has promised too much. */
  async function excess(): Promise<Figures | undefined> {
    const pool = hasTime() ? (await readPool(services.table, id))?.data : undefined;
    if (!pool || (pool.totals.running === 0n && pool.totals.allowed === 0n)) return undefined;
    const month = monthAt(services.now());
    const totals = figuresIn(month, pool.month, pool.totals);
    return isOvercommitted(await budgetsOf(services, id, pool, month), totals) ? totals : undefined;
  }

  async function work(showLife: () => Promise<void>): Promise<void> {
    const errors: unknown[] = [];
    let latest = await excess();
    let before: Figures | undefined;
    for (let round = 0; round < MOST_ROUNDS && !isDeepStrictEqual(latest, before); round++) {
      before = latest;
      for (const isChosen of [hasSlack, hasUncoveredJobs, ({ covered }: Figures) => covered > 0n]) {
        const mayHelp = async (): Promise<boolean> => {
          await showLife();
          latest = await excess();
          return latest !== undefined && isChosen(latest);
        };
        if (!latest || !isChosen(latest)) continue;
        // A job that fails must not leave the others training.
        await eachOpenEntry(services.table, id, ({ figures }) => isChosen(figures), recall, mayHelp).catch((error) =>
          errors.push(error),
        );
      }
    }
    if (errors.length > 0) throw errors[0];
  }

  if (!(await excess())) return;
  await inTurn(services, id, {
    name: 'room',
    isLeftToOthers: async ({ writes, ends }) => writes >= SIGNS_OF_LIFE || (ends > 0 && !(await excess())),
    work,
  });
}

/** Settles the jobs that may need less than their entries hold, or waits until another invocation has. */
export function recallSlack(services: Services, id: PoolId, recall: Recall): Promise<void> {
  return inTurn(services, id, {
    name: 'slack',
    isLeftToOthers: ({ ends }) => ends > 0,
    work(showLife) {
      const goesOn = (): Promise<boolean> => showLife().then(() => true);
      return eachOpenEntry(services.table, id, ({ figures }) => hasSlack(figures), recall, goesOn);
    },
  });
}

/**
 * Does `work` for the open jobs of a pool that `isChosen`, some at a time, for as long as `goesOn`.
 * A job that fails must not leave the others training, so its error is thrown only at the end.
 */
export async function eachOpenEntry(
  table: Table,
  id: PoolId,
  isChosen: (entry: PoolEntry) => boolean,
  work: Recall,
  goesOn: () => Promise<boolean> | boolean = () => true,
): Promise<void> {
  const jobIds: string[] = [];
  for await (const jobId of jobIdsIn(table, id)) jobIds.push(jobId);
  const errors: unknown[] = [];
  for (let i = 0; i < jobIds.length; i += RECALLED_AT_ONCE) {
    const entries = await Promise.all(
      jobIds.slice(i, i + RECALLED_AT_ONCE).map((jobId) => readEntry(table, id, jobId)),
    );
    const chosen = entries.flatMap((entry) => (isChosen(entry.data) ? [entry.data.jobId] : []));
    await Promise.all(chosen.map((jobId) => work(jobId).catch((error) => errors.push(error))));
    if (chosen.length > 0 && !(await goesOn())) break;
  }
  if (errors.length > 0) throw errors[0];
}
