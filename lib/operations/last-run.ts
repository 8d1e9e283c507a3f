import type { Services } from '../platform/services.ts';
import { amendDocument, readDocument } from '../platform/table/documents.ts';
import type { Key, Table } from '../platform/table/table.ts';

const KEY: Key = { pk: 'reconciliation#schedule', sk: 'last-run' };

export async function recordRun({ table, now }: Services): Promise<void> {
  await amendDocument(table, KEY, now);
}

/** When the schedule last finished a reconciliation. */
export async function lastRunAt(table: Table): Promise<number | undefined> {
  return (await readDocument<number>(table, KEY))?.data;
}
