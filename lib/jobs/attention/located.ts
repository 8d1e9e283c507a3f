/* Attention items with their ids and their owners, whether they are in a job's record or stored apart. */
import { readItem, type StoredItem } from '../../notifications/attention/items.ts';
import type { Table } from '../../platform/table/table.ts';
import type { JobItem, JobRecord } from '../store/job-record.ts';
import { readRecord } from '../store/records.ts';

/** An item with its id, and whom it is about. */
export type Located = (JobItem | Omit<StoredItem, 'customerId'>) & {
  id: string;
  jobId: string | null;
  projectId?: string | undefined;
  customerId: string | null;
};

/** A job's items have ids of the form `job!kind!code`, and so sort together. Any other's starts with `@`. */
export function ownerOf(itemId: string): string {
  return itemId.split('!')[0] ?? '';
}

export function locateInJob({ jobId, projectId, customerId }: JobRecord, item: JobItem): Located {
  return { ...item, id: `${jobId}!${item.kind}!${item.code}`, jobId, projectId: projectId ?? undefined, customerId };
}

export async function locateStored(table: Table, item: StoredItem): Promise<Located> {
  const record = item.jobId === null ? undefined : (await readRecord(table, item.jobId))?.data;
  // An invoice's item has no job, and names its payer as its project.
  const customerId = item.customerId ?? record?.customerId ?? item.projectId ?? null;
  return { projectId: record?.projectId ?? undefined, ...item, customerId };
}

/** The items of a job, or the one item that has this id. */
export async function itemsOfOwner(table: Table, owner: string): Promise<Located[]> {
  if (owner.startsWith('@')) {
    const stored = await readItem(table, owner);
    return stored ? [await locateStored(table, stored)] : [];
  }
  const record = (await readRecord(table, owner))?.data;
  return record?.attention.map((item) => locateInJob(record, item)).sort((a, b) => (a.id < b.id ? -1 : 1)) ?? [];
}
