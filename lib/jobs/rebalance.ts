import pMap from 'p-map';
import { monthAt } from '../core/months.ts';
import type { Services } from '../platform/services.ts';
import type { Table } from '../platform/table/table.ts';
import { budgetsOf, isOvercommitted } from '../reservations/budgets.ts';
import type { PoolEntry, PoolId } from '../reservations/pools.ts';
import { figuresIn, jobIdsIn, readEntry, readPool } from '../reservations/pools.ts';

/** Settles a job, and takes back its quiet window. */
export type Recall = (jobId: string) => Promise<unknown>;

const RECALLED_AT_ONCE = 25;
const underWay = new WeakMap<Table, Map<string, Promise<void>>>();

/**
 * Makes room in a pool that has promised more than it has. Jobs with a quiet window are settled first, which shows what
 * they have really spent. Only if that is not enough are running jobs asked again, and each then pauses until it is.
 */
export function rebalance(services: Services, id: PoolId, recall: Recall): Promise<void> {
  const byPool = underWay.get(services.table) ?? new Map<string, Promise<void>>();
  underWay.set(services.table, byPool);
  const name = `${id.kind}#${id.id}`;
  // One at a time in a process: the next usually finds nothing left to do.
  const run = (): Promise<void> => makeRoom(services, id, recall);
  const done = (byPool.get(name) ?? Promise.resolve())
    .then(run, run)
    .finally(() => byPool.get(name) === done && byPool.delete(name));
  byPool.set(name, done);
  return done;
}

async function makeRoom(services: Services, id: PoolId, recall: Recall): Promise<void> {
  const isOver = async (): Promise<boolean> => {
    const pool = (await readPool(services.table, id))?.data;
    const month = monthAt(services.now());
    return (
      pool !== undefined &&
      isOvercommitted(await budgetsOf(services, id, pool, month), figuresIn(month, pool.month, pool.totals))
    );
  };
  for (const figure of ['allowed', 'running'] as const) {
    if (!(await isOver())) return;
    await eachOpenEntry(services.table, id, (entry) => entry.figures[figure] > 0n, recall, isOver);
  }
}

/** Does `work` for the open jobs of a pool that `isChosen`, some at a time, for as long as `goesOn`. */
export async function eachOpenEntry(
  table: Table,
  id: PoolId,
  isChosen: (entry: PoolEntry) => boolean,
  work: Recall,
  goesOn: () => Promise<boolean> | boolean = () => true,
): Promise<void> {
  const jobIds: string[] = [];
  for await (const jobId of jobIdsIn(table, id)) jobIds.push(jobId);
  for (let i = 0; i < jobIds.length; i += RECALLED_AT_ONCE) {
    const entries = await Promise.all(
      jobIds.slice(i, i + RECALLED_AT_ONCE).map((jobId) => readEntry(table, id, jobId)),
    );
    const chosen = entries.flatMap((entry) => (entry && isChosen(entry.data) ? [entry.data.jobId] : []));
    // One job that fails must not leave the others training.
    await pMap(chosen, (jobId) => work(jobId), { stopOnError: false });
    if (chosen.length > 0 && !(await goesOn())) return;
  }
}
