/*
 * A job moves when it gets its first project and customer, and when a correction or a rebill changes either of them.
 * Its record is committed first, and its entries follow in the next pass. So a pool never takes in a job on the strength
 * of a commit that may not happen, and a crash between the two leaves a record that reconciliation finishes.
 */

import { monthAt } from '../../core/months.ts';
import type { Services } from '../../platform/services.ts';
import type { Table } from '../../platform/table/table.ts';
import type { Assessment } from '../assessment.ts';
import { notedPools, notePools } from './noted-pools.ts';
import type { PoolId } from './pools.ts';
import { belongsIn, isAmong, ownersOf, readPool } from './pools.ts';
import { askPool } from './reserve.ts';
import { poolsOf } from './shared-budgets.ts';

/** Whether the job's next record names another project or customer than its stored record does. */
export function isMoving({ record, log, settlement }: Pick<Assessment, 'record' | 'log' | 'settlement'>): boolean {
  return record.projectId !== (log.created?.project_id ?? null) || record.customerId !== settlement.customerId;
}

/** Notes the pools that a moving job must leave once its move is committed. Gives the pools with a budget that it stays in. */
export async function prepareMove(table: Table, { record, log, settlement }: Assessment): Promise<PoolId[]> {
  const next = { projectId: log.created?.project_id ?? null, customerId: settlement.customerId };
  const former = ownersOf(record).filter((id) => !belongsIn(id, next));
  if (former.length > 0) await notePools(table, record.jobId, former);
  const kept = (id: string | null, nextId: string | null): string | null => (id === nextId ? id : null);
  return poolsOf(table, kept(record.projectId, next.projectId), kept(record.customerId, next.customerId));
}

/**
 * Takes a job that has just moved out of its former pools, and out of any pool in which it was only authorized. Also
 * takes any job out of a pool that has recalled it, if that pool is another's or has no budget. Gives the pools that it is in.
 */
export async function leaveOtherPools(
  services: Services,
  { record, terms }: Assessment,
  recordVersion: number,
  recalledBy: PoolId | undefined,
): Promise<PoolId[]> {
  const { table } = services;
  const { jobId, hasJustMoved } = record;
  const leave = (id: PoolId): Promise<unknown> =>
    askPool(services, id, {
      kind: 'leave',
      jobId,
      // No handler with this record or an earlier one may bring the job back.
      recordVersion: recordVersion + 1,
      hasJustMoved,
      month: monthAt(terms.now),
    });
  const [pools, noted] = await Promise.all([
    poolsOf(table, record.projectId, record.customerId),
    hasJustMoved ? notedPools(table, jobId) : [],
  ]);
  // A pool whose budget was removed keeps its entries, and would count them under a later budget.
  for (const id of noted) if (!belongsIn(id, record) && (await readPool(table, id))) await leave(id);
  if (recalledBy && !isAmong(pools, recalledBy)) await leave(recalledBy);
  return pools;
}
