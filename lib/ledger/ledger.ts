import type { Charge } from '../core/settlement/charge.ts';
import { dataOf, documentItem } from '../platform/table/documents.ts';
import { LAST, padded } from '../platform/table/sort-keys.ts';
import { itemsOf, type Key, type Table } from '../platform/table/table.ts';

function ledgerPartition(projectId: string): string {
  return `ledger#${projectId}`;
}

function timeKey(seconds: number): string {
  return `charge#${padded(seconds, 10)}`;
}

function entryKey(charge: Charge): Key {
  const sk = `${timeKey(charge.created_at)}#${charge.job_id}#${padded(charge.sequence, 9)}`;
  return { pk: ledgerPartition(charge.project_id), sk };
}

/** Enters a charge in its project's ledger: once, however often it is asked. The ledger keeps no balance to drift. */
export async function postCharge(table: Table, charge: Charge): Promise<void> {
  await table.put(documentItem(entryKey(charge), charge), 'absent');
}

/** The ledger's entry for a job's charge, if it has one. */
export async function postedCharge(table: Table, charge: Charge): Promise<Charge | undefined> {
  const item = await table.get(entryKey(charge));
  return item && dataOf<Charge>(item);
}

/** A project's charges dated from `fromSeconds` up to, and not including, `beforeSeconds`; oldest first. */
export async function* ledgerCharges(
  table: Table,
  projectId: string,
  fromSeconds: number,
  beforeSeconds: number,
): AsyncGenerator<Charge> {
  if (fromSeconds >= beforeSeconds) return;
  const between: [string, string] = [timeKey(fromSeconds), timeKey(beforeSeconds - 1) + LAST];
  for await (const item of itemsOf(table, { partition: ledgerPartition(projectId), between }))
    yield dataOf<Charge>(item);
}
