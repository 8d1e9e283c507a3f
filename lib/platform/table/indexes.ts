import { END_MS } from '../../core/events/time-field.ts';
import { mergedItems } from './merged-queries.ts';
import { allShards, jobIdOf, LAST, padded, shardOf } from './sort-keys.ts';
import { firstItems, type IndexName, indexAttributes, inIndex, itemsOf, type Query, type Table } from './table.ts';

/** What a job is listed by. */
export interface Listing {
  jobId: string;
  projectId: string | null;
  /** Its project's customer when `job.created` arrived. Null until then, and while the project has none. */
  customerId: string | null;
  /** `job.created`'s date or, until that arrives, when the job was first heard of. */
  createdAt: number;
  /** False once all is billed. */
  open: boolean;
  /** What a search finds the job by. It is missing until the job has its search markers (lib/jobs/search). */
  listed?: Listed;
}

export interface Listed {
  status: string;
  hasEnded: boolean;
  model: string | null;
  /** Of all else that its markers were made from. */
  digest: string;
}

/** Each job is in one of these partitions of the `list` index. A live job's sort key ends with its status. */
export const JOB_LISTS = { unmarked: 'jobs', live: 'live-jobs', ended: 'ended-jobs' };

export function listKey({ createdAt, jobId }: Pick<Listing, 'createdAt' | 'jobId'>): string {
  return `${padded(createdAt, 13)}#${jobId}`;
}

export function jobListIndexes(job: Listing): Record<string, string> {
  const list = job.listed ? (job.listed.hasEnded ? 'ended' : 'live') : 'unmarked';
  const status = list === 'live' ? ` ${job.listed?.status}` : '';
  return {
    ...inIndex('list', shardOf(JOB_LISTS[list], job.jobId), listKey(job) + status),
    ...(job.projectId !== null && inIndex('project', job.projectId, listKey(job))),
    ...(job.customerId !== null && job.open && inIndex('open', job.customerId, job.jobId)),
  };
}

/** A customer's jobs that are not yet fully billed. */
export async function* openJobIds(table: Table, customerId: string): AsyncGenerator<string> {
  for await (const item of itemsOf(table, { index: 'open', partition: customerId })) yield jobIdOf(item.pk) ?? '';
}

/** Puts an item, known by `id`, among those that reconciliation checks from `dueAt` on. */
export function dueIndex(id: string, dueAt: number): Record<string, string> {
  return inIndex('due', shardOf('due', id), padded(dueAt, 13));
}

/** The sort keys of the items in one partition that `dueIndex(id, …)` has made due by now. */
export async function dueSortKeys(
  table: Table,
  { id, pk }: { id: string; pk: string },
  now: number,
): Promise<string[]> {
  const query: Query = { index: 'due', partition: shardOf('due', id), between: ['0', padded(now, 13)] };
  return (await Array.fromAsync(itemsOf(table, query))).filter((item) => item.pk === pk).map(({ sk }) => sk);
}

export const DUE_SHARDS = allShards('due');

/**
 * Where an open job stands in the index while nothing is due. Format 2 put it a moment sooner, and so the jobs that
 * today's rules have yet to look at can be listed without reading a record.
 */
export const NEVER_DUE = END_MS + 1;
const NEVER_DUE_IN_FORMAT_2 = padded(END_MS, 13);

export function dueQueries(shard: string, now: number): Query[] {
  return [
    { index: 'due', partition: shard, between: ['0', padded(now, 13)] },
    { index: 'due', partition: shard, between: [NEVER_DUE_IN_FORMAT_2, NEVER_DUE_IN_FORMAT_2] },
  ];
}

/** What was dismissed for good is listed apart, so that nothing routine reads it again. */
export type AttentionList = 'attention' | 'dismissed';

export function attentionIndex(id: string, list: AttentionList = 'attention', alarms = ''): Record<string, string> {
  return inIndex('attention', shardOf(list, id), `${id} ${alarms}`.trim());
}

/** The ids of up to `count` jobs and attention items that are on those lists, in order, `between` two ids. */
export async function attentionIds(
  table: Table,
  lists: AttentionList[],
  between: [string, string],
  count: number,
): Promise<string[]> {
  const partitions = lists.flatMap((list) => allShards(list));
  const keys = await sortKeysIn(table, partitions, { index: 'attention', between }, count);
  return keys.slice(0, count).map((key) => key.replace(/ .*/, ''));
}

/** Each job on the attention list, with the text that its key ends with. Format 1 wrote none. */
export async function* flaggedJobs(table: Table): AsyncGenerator<{ jobId: string; alarms: string }> {
  // The ids of the items that are no job's start with "@", which sorts between the digits and the letters.
  const ranges: [string, string][] = [
    ['0', '?'],
    ['A', LAST],
  ];
  const queries = allShards('attention').flatMap((partition) =>
    ranges.map((between): Query => ({ index: 'attention', partition, between })),
  );
  for await (const [key] of mergedItems(table, queries)) {
    const [jobId = '', ...alarms] = key.split(' ');
    yield { jobId, alarms: alarms.join(' ') };
  }
}

type IndexQuery = Omit<Query, 'partition'> & { index: IndexName };

/** The first `count` sort keys of each partition, merged in ascending order. */
async function sortKeysIn(table: Table, partitions: string[], query: IndexQuery, count: number): Promise<string[]> {
  const pages = await Promise.all(partitions.map((partition) => firstItems(table, { ...query, partition }, count)));
  return pages.flatMap((items) => items.map((item) => item[indexAttributes(query.index).sk] ?? '')).sort();
}
