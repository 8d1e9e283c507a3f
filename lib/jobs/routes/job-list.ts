import pMap from 'p-map';
import * as z from 'zod';
import { idSchema } from '../../core/events/fields.ts';
import type { Job } from '../../core/settlement/job.ts';
import { isActive, STATUSES } from '../../core/settlement/status.ts';
import { projectFilter } from '../../platform/http/access.ts';
import { ApiError } from '../../platform/http/errors.ts';
import { badCursor, type List, listOf, paging } from '../../platform/http/lists.ts';
import type { ApiRequest } from '../../platform/http/route.ts';
import { listJobIds, openJobIds } from '../../platform/table/indexes.ts';
import type { Table } from '../../platform/table/table.ts';
import { viewJob } from '../read.ts';
import type { JobRecord } from '../store/job-record.ts';
import { readRecord } from '../store/records.ts';
import { findOwnRecord } from './access.ts';

export const jobQuerySchema = z.strictObject({
  ...paging,
  project_id: idSchema.optional(),
  status: z.enum(STATUSES).optional(),
  metadata: z
    .union([z.record(z.string(), z.string()), z.enum(['', 'null'])], { error: 'must be metadata[KEY]=VALUE, or null' })
    .optional()
    .describe('metadata[KEY]=VALUE for jobs with all those pairs; metadata=null for jobs without any'),
});
type JobQuery = z.output<typeof jobQuerySchema>;

const LOOKUPS_AT_ONCE = 25;
const SEARCHED_AT_ONCE = 100;
const TIME_TO_ANSWER_MS = 8000;

/** Reads on until the page is full: an SDK takes its next cursor from the last job, and so stops at an empty page. */
export async function listJobs(request: ApiRequest<JobQuery>): Promise<List<Job>> {
  const { services, caller, query } = request;
  const projectId = projectFilter(caller, query.project_id);
  let after = query.after === undefined ? undefined : await findOwnRecord(request, query.after);
  if (query.after !== undefined && !after) throw badCursor(query.after);

  const isSearch = query.status !== undefined || query.metadata !== undefined;
  const count = isSearch ? SEARCHED_AT_ONCE : query.limit + 1;
  // A job that has not ended is not fully billed.
  const mustBeOpen = query.status !== undefined && (isActive(query.status) || query.status === 'paused');
  const open = mustBeOpen && projectId !== undefined ? await openRecords(services.table, projectId) : undefined;
  // The index may be behind a correction that moved the job to another project.
  const mayMatch = (record: JobRecord): boolean =>
    (projectId === undefined || record.projectId === projectId) && (record.open || !mustBeOpen);

  const jobs: Job[] = [];
  do {
    const records: JobRecord[] = open
      ? open.filter((record) => !after || newestFirst(after, record) < 0).slice(0, count)
      : await recordsOf(services.table, await listJobIds(services.table, { projectId, after, count }));
    const lookUp = async (record: JobRecord): Promise<Job> => (await viewJob(services, record)).job;
    const found = await pMap(records.filter(mayMatch), lookUp, { concurrency: LOOKUPS_AT_ONCE });
    jobs.push(...found.filter((job) => matches(job, query)));
    if (jobs.length > query.limit || records.length < count) return listOf(jobs, query.limit);
    after = records.at(-1);
  } while (request.remainingMs() > TIME_TO_ANSWER_MS);

  if (jobs.length > 0) return { ...(await listOf(jobs, query.limit)), has_more: true };
  const narrow = projectId === undefined ? 'Give project_id, or go' : 'Go';
  const message = `No job matched in the time that one request has. ${narrow} on with after=${after?.jobId}.`;
  throw new ApiError(400, 'search_too_long', message, 'after');
}

async function recordsOf(table: Table, jobIds: Iterable<string> | AsyncIterable<string>): Promise<JobRecord[]> {
  const stored = await pMap(jobIds, (jobId) => readRecord(table, jobId), { concurrency: SEARCHED_AT_ONCE });
  return stored.flatMap((each) => each?.data ?? []);
}

async function openRecords(table: Table, projectId: string): Promise<JobRecord[]> {
  return (await recordsOf(table, openJobIds(table, projectId))).sort(newestFirst);
}

/** The order of the lists' indexes. */
function newestFirst(a: JobRecord, b: JobRecord): number {
  return b.createdAt - a.createdAt || Number(a.jobId < b.jobId) - Number(a.jobId > b.jobId);
}

function matches(job: Job, { status, metadata }: JobQuery): boolean {
  if (status !== undefined && job.status !== status) return false;
  if (typeof metadata === 'string') return Object.values(job.metadata ?? {}).every((value) => value === undefined);
  return Object.entries(metadata ?? {}).every(([key, value]) => job.metadata?.[key] === value);
}
