import { allShards, jobIdOf, LAST, padded, shardOf } from './sort-keys.ts';
import { firstItems, type IndexName, indexAttributes, inIndex, itemsOf, type Query, type Table } from './table.ts';

/** What a job is listed by. */
export interface Listing {
  jobId: string;
  projectId: string | null;
  customerId: string | null;
  createdAt: number;
  open: boolean;
}

function listKey({ createdAt, jobId }: Listing): string {
  return `${padded(createdAt, 13)}#${jobId}`;
}

export function jobListIndexes(job: Listing): Record<string, string> {
  return {
    ...inIndex('list', shardOf('jobs', job.jobId), listKey(job)),
    ...(job.projectId !== null && inIndex('project', job.projectId, listKey(job))),
    ...(job.customerId !== null && job.open && inIndex('open', job.customerId, job.jobId)),
  };
}

/** Up to `count` job ids, newest first: one project's or everyone's, from just after `after`. */
export async function listJobIds(
  table: Table,
  { projectId, after, count }: { projectId?: string | undefined; after?: Listing | undefined; count: number },
): Promise<string[]> {
  const index = projectId === undefined ? 'list' : 'project';
  const upTo = after ? listKey(after) : LAST;
  const partitions = projectId === undefined ? allShards('jobs') : [projectId];
  const keys = await sortKeysIn(table, partitions, { index, between: ['0', upTo], descending: true }, count + 1);
  const newestFirst = keys.filter((key) => key !== upTo).reverse();
  return newestFirst.slice(0, count).map((key) => key.slice(key.indexOf('#') + 1));
}

/** A customer's jobs that are not yet fully billed. */
export async function* openJobIds(table: Table, customerId: string): AsyncGenerator<string> {
  for await (const item of itemsOf(table, { index: 'open', partition: customerId })) yield jobIdOf(item.pk) ?? '';
}

/** Puts an item, known by `id`, among those that reconciliation checks from `dueAt` on. */
export function dueIndex(id: string, dueAt: number): Record<string, string> {
  return inIndex('due', shardOf('due', id), padded(dueAt, 13));
}

export const DUE_SHARDS = allShards('due');

export function dueQuery(shard: string, now: number): Query {
  return { index: 'due', partition: shard, between: ['0', padded(now, 13)] };
}

/** What was dismissed for good is listed apart, so that nothing routine reads it again. */
export type AttentionList = 'attention' | 'dismissed';

export function attentionIndex(id: string, list: AttentionList = 'attention'): Record<string, string> {
  return inIndex('attention', shardOf(list, id), id);
}

/** The ids of up to `count` jobs and attention items that are on those lists, in order, `between` two ids. */
export async function attentionIds(
  table: Table,
  lists: AttentionList[],
  between: [string, string],
  count: number,
): Promise<string[]> {
  const partitions = lists.flatMap((list) => allShards(list));
  return (await sortKeysIn(table, partitions, { index: 'attention', between }, count)).slice(0, count);
}

type IndexQuery = Omit<Query, 'partition'> & { index: IndexName };

/** The first `count` sort keys of each partition, merged in ascending order. */
async function sortKeysIn(table: Table, partitions: string[], query: IndexQuery, count: number): Promise<string[]> {
  const pages = await Promise.all(partitions.map((partition) => firstItems(table, { ...query, partition }, count)));
  return pages.flatMap((items) => items.map((item) => item[indexAttributes(query.index).sk] ?? '')).sort();
}
