import type { Charge } from '../../core/settlement/charge.ts';
import { dataOf, documentItem } from '../../platform/table/documents.ts';
import { jobPartition, LAST, padded } from '../../platform/table/sort-keys.ts';
import { itemsOf, type Table } from '../../platform/table/table.ts';

const CHARGES = 'charge#';

function sortKey(sequence: number): string {
  return CHARGES + padded(sequence, 9);
}

/** Once, however often it is asked: a charge is never edited. */
export async function storeCharge(table: Table, charge: Charge): Promise<void> {
  await table.put(documentItem({ pk: jobPartition(charge.job_id), sk: sortKey(charge.sequence) }, charge), 'absent');
}

/** A job's stored charges, in the order in which they were made. */
export async function* storedCharges(
  table: Table,
  jobId: string,
  afterSequence = 0,
  pageSize?: number,
): AsyncGenerator<Charge> {
  const between: [string, string] = [sortKey(afterSequence + 1), CHARGES + LAST];
  for await (const item of itemsOf(table, { partition: jobPartition(jobId), between, ...(pageSize && { pageSize }) })) {
    yield dataOf<Charge>(item);
  }
}
