/* Takes a request to a pool: straight to the pool's item while few compete for it, and by way of a line in a crowd. */

import type { Services } from '../../platform/services.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import type { Table } from '../../platform/table/table.ts';
import { commitDraft, draftPool, type PoolView, viewPool } from './commit.ts';
import { MOST_IN_ONE_WRITE, waitInLine } from './line.ts';
import type { Answer, PoolId } from './pools.ts';
import { partitionOf } from './pools.ts';
import type { Request } from './requests.ts';
import { changedIn } from './tally.ts';

interface Caller {
  request: Request;
  resolve(answer: Answer | Promise<Answer>): void;
  reject(error: unknown): void;
}

/** A write that loses its race still uses the partition's capacity. This many lost at once use a small part of it. */
const MOST_RIVALS = 64;
/** A pool cannot tell how many jobs are about to join it, so it expects as many as it promises to hold. */
const JOINING_AT_ONCE = 1000;
const MOST_LOST_WRITES = 5;
const batches = new WeakMap<Table, Map<string, Caller[]>>();

/** The requests of one invocation, such as for the jobs of one batch of messages, share writes and never race each other. */
export function askPool(services: Services, id: PoolId, request: Request): Promise<Answer> {
  const byPool = batches.get(services.table) ?? new Map<string, Caller[]>();
  batches.set(services.table, byPool);
  const name = partitionOf(id);
  async function serve(callers: Caller[]): Promise<void> {
    while (callers.length > 0) {
      const batch = callers.splice(0, MOST_IN_ONE_WRITE);
      await answersTo(
        services,
        id,
        batch.map((each) => each.request),
      ).then(
        (answers) => answers.map((answer, i) => batch[i]?.resolve(answer)),
        (error) => batch.map(({ reject }) => reject(error)),
      );
    }
    byPool.delete(name);
  }
  return new Promise((resolve, reject) => {
    const callers = byPool.get(name);
    const caller = { request, resolve, reject };
    if (callers) callers.push(caller);
    else {
      const first = [caller];
      byPool.set(name, first);
      void serve(first);
    }
  });
}

/** Waiting in line takes one more write for each request. So the pool is tried directly until as many writes have been lost. */
function answersTo(
  services: Services,
  id: PoolId,
  requests: readonly Request[],
): Promise<(Answer | Promise<Answer>)[]> {
  const jobIds = requests.map(({ jobId }) => jobId);
  return untilWritten(services.table, `The budget of ${id.id}`, async (races) => {
    const view = await viewPool(services.table, id, jobIds);
    if (view === RACED) return RACED;
    const joinLine = (): Promise<Answer>[] =>
      requests.map((request) => waitInLine(services, id, request, view.stored.get(request.jobId)));
    const isCrowded = expectsCrowd(view, requests);
    // Only the head of the line then reads the budgets. A balance is slow to read while many jobs are being charged.
    if (isCrowded && requests.every((request) => hasNews(request, view))) return joinLine();
    const draft = await draftPool(services, id, view, requests);
    if (isCrowded && changedIn(draft.tally).length > 0) return joinLine();
    const answers = await commitDraft(services, id, draft);
    return answers === RACED && races + 1 >= Math.min(requests.length, MOST_LOST_WRITES) ? joinLine() : answers;
  });
}

/** Whether too many invocations like this one may be about to write the pool. Only one invocation at a time recalls jobs. */
function expectsCrowd({ before, stored }: PoolView, requests: readonly Request[]): boolean {
  if (requests.every((request) => request.kind === 'report' && request.isRecall)) return false;
  const isJoining = [...stored.values()].some(({ data }) => !data.isOpen);
  return (isJoining ? JOINING_AT_ONCE : before.data.totals.open) > MOST_RIVALS * requests.length;
}

/** Whether the job's entry must change, whatever its budgets have left. */
function hasNews(request: Request, { stored }: PoolView): boolean {
  const entry = stored.get(request.jobId)?.data;
  if (request.kind !== 'report' || !entry) return false;
  const { accrued, charging } = entry.figures;
  return (
    request.isOpen !== entry.isOpen || request.figures.accrued !== accrued || request.figures.charging !== charging
  );
}
