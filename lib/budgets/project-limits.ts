import { amendDocument, readDocument } from '../platform/table/documents.ts';
import { dueIndex } from '../platform/table/indexes.ts';
import type { Key, Table } from '../platform/table/table.ts';

interface MonthlyLimit {
  amount: string | null;
}

function limitKey(projectId: string): Key {
  return { pk: `limit#${projectId}`, sk: 'limit' };
}

export async function readMonthlyLimit(table: Table, projectId: string): Promise<string | null> {
  return (await readDocument<MonthlyLimit>(table, limitKey(projectId)))?.data.amount ?? null;
}

/** A project is always due while it has a limit, so every reconciliation checks it. */
export async function writeMonthlyLimit(table: Table, projectId: string, amount: string | null): Promise<void> {
  const indexes = amount === null ? {} : dueIndex(projectId, 0);
  await amendDocument<MonthlyLimit>(
    table,
    limitKey(projectId),
    () => ({ amount }),
    () => indexes,
  );
}
