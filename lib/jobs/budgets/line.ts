/*
 * A pool's one item cannot take a write from each of a thousand invocations at once. So in a crowd, an invocation posts its
 * request on its job's entry and waits. The waiting entries form 16 lines. The invocation at the head of a line decides
 * that line's requests in one write of the pool, and the answers come back on the entries. This is known as flat combining.
 *
 * Nothing depends on there being only one head, since the pool's version decides between rivals. If the head has crashed,
 * or the index of the line is behind, each waiting invocation soon acts as the head itself.
 */

import type { Services } from '../../platform/services.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import { commitDraft, draftPool, viewPool } from './commit.ts';
import { isAbandoned, jobIdsInLine, readEntry, type StoredEntry, writeEntry } from './entries.ts';
import type { Answer, PoolEntry, PoolId } from './pools.ts';
import { portable, type Request } from './requests.ts';

/** So many entries fit in the pool's outbox in about 4 KB, which is one read unit. */
export const MOST_IN_ONE_WRITE = 64;

/** With back-off, this many looks take about three seconds. */
export const LOOKS_BEFORE_TAKING_OVER = 7;

/** `known` is what was last read of the job's entry. */
export function waitInLine(
  services: Services,
  id: PoolId,
  request: Request,
  known: StoredEntry | undefined,
): Promise<Answer> {
  const { table, now, random } = services;
  const { jobId } = request;
  let ticket: string | undefined;
  let head: { jobId: string | undefined; looks: number } = { jobId: undefined, looks: 0 };

  /** A request is posted again if its answer is missing, as when a later entry has replaced the one that held it. */
  async function postIfAbsent(stored: StoredEntry): Promise<unknown> {
    if (stored.waiting.some((posted) => posted.id === ticket)) return stored;
    ticket = random().toString(36);
    const posted = { id: ticket, postedAt: now(), request: portable(request) };
    const earlier = stored.waiting.filter((each) => !isAbandoned(each, now()));
    return writeEntry(table, id, { ...stored, waiting: [...earlier, posted] });
  }

  async function isOwnTurn(): Promise<boolean> {
    const [first] = await jobIdsInLine(table, id, jobId, 1);
    head = { jobId: first, looks: first === head.jobId ? head.looks + 1 : 1 };
    return first === jobId || head.looks >= LOOKS_BEFORE_TAKING_OVER;
  }

  const answerIn = (entry: PoolEntry | undefined): Answer | typeof RACED => entry?.answers?.[ticket ?? ''] ?? RACED;

  async function serveLine(): Promise<Answer | typeof RACED> {
    const view = await viewPool(table, id, [jobId, ...(await jobIdsInLine(table, id, jobId, MOST_IN_ONE_WRITE))]);
    if (view === RACED) return RACED;
    const draft = await draftPool(services, id, view, []);
    return (await commitDraft(services, id, draft)) === RACED ? RACED : answerIn(draft.tally.entries.get(jobId));
  }

  return untilWritten(table, `The budget of ${id.id}`, async (looks) => {
    const stored = (looks === 0 && known) || (await readEntry(table, id, jobId));
    const answer = answerIn(stored.data);
    if (answer !== RACED) return answer;
    return (await postIfAbsent(stored)) !== RACED && (await isOwnTurn()) ? serveLine() : RACED;
  });
}
