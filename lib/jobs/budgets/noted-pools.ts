import { amendDocument, readDocument } from '../../platform/table/documents.ts';
import { jobPartition } from '../../platform/table/sort-keys.ts';
import type { Key, Table } from '../../platform/table/table.ts';
import type { PoolId } from './pools.ts';
import { isAmong } from './pools.ts';

/*
 * A job may be authorized in one project and then be created in another, and it may move after that. Its record names only
 * the project and the customer that it has now. So this list is the way from its id to the other pools that may hold money for it.
 */

function keyOf(jobId: string): Key {
  return { pk: jobPartition(jobId), sk: 'pools' };
}

export async function notedPools(table: Table, jobId: string): Promise<PoolId[]> {
  return (await readDocument<PoolId[]>(table, keyOf(jobId)))?.data ?? [];
}

/** Adds `pools` to the job's list, and gives the others that are on it. */
export async function notePools(table: Table, jobId: string, pools: readonly PoolId[]): Promise<PoolId[]> {
  const all = await amendDocument<PoolId[]>(table, keyOf(jobId), (noted = []) => {
    const added = pools.filter((id) => !isAmong(noted, id));
    return added.length > 0 ? [...noted, ...added] : undefined;
  });
  return (all ?? []).filter((id) => !isAmong(pools, id));
}
