/*
 * The functions that take events may not write a journal, so they ask `recheck` for an automatic top-up. A request is
 * stored in the due index before it is queued, so reconciliation makes up for a message that is lost.
 */
import { MINUTE_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { amendDocument } from '../../platform/table/documents.ts';
import { dueIndex } from '../../platform/table/indexes.ts';
import type { Table } from '../../platform/table/table.ts';

interface Request {
  state: 'asked' | 'taken' | 'done';
  /** Counts the requests, so that finishing one does not finish a later one. */
  count: number;
  at: number;
}

/** Until a request is taken or is this old, further ones add nothing. */
const ASKED_AGAIN_AFTER_MS = MINUTE_MS;

function amendRequest(
  table: Table,
  customerId: string,
  change: (stored: Request | undefined) => Request | undefined,
): Promise<Request | undefined> {
  const indexOf = ({ state }: Request): Record<string, string> => (state === 'done' ? {} : dueIndex(customerId, 0));
  return amendDocument(table, { pk: `top-up#${customerId}`, sk: 'request' }, change, indexOf);
}

export async function requestTopUp({ table, queues, now }: Services, customerId: string): Promise<void> {
  let isNew = false;
  await amendRequest(table, customerId, (stored) => {
    if (stored?.state === 'asked' && Math.abs(now() - stored.at) < ASKED_AGAIN_AFTER_MS) return undefined;
    isNew = true;
    return { state: 'asked', count: (stored?.count ?? 0) + 1, at: now() };
  });
  if (isNew) await queues.send('rechecks', { due: [{ kind: 'top-up', id: customerId }] });
}

/** The request is taken before `decide` reads anything, so whatever is spent after that reading makes a new request. */
export async function answerTopUpRequest(table: Table, customerId: string, decide: () => Promise<void>): Promise<void> {
  const taken = await amendRequest(table, customerId, (stored) =>
    stored?.state === 'asked' ? { ...stored, state: 'taken' } : undefined,
  );
  await decide();
  await amendRequest(table, customerId, (stored) =>
    stored?.state === 'taken' && stored.count === taken?.count ? { ...stored, state: 'done' } : undefined,
  );
}
