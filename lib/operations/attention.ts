import pMap from 'p-map';
import * as z from 'zod';
import { closeItem, readItem, type StoredItem } from '../attention/items.ts';
import { idSchema } from '../core/events/fields.ts';
import { revisionOf } from '../core/events/identity.ts';
import { wholeSeconds } from '../core/time.ts';
import { readRevisions } from '../jobs/store/events.ts';
import { amendRecord, type Notice, readRecord } from '../jobs/store/records.ts';
import { attentionIds } from '../platform/table/indexes.ts';
import type { Table } from '../platform/table/table.ts';

export const attentionItemSchema = z.object({
  object: z.literal('billing.attention'),
  id: z.string(),
  kind: z.enum(['waiting', 'held', 'silent', 'refused', 'conflict', 'mismatch', 'gave_up', 'suspect', 'stripe']),
  job_id: z.string().nullable(),
  project_id: z.string().nullable(),
  reason: z.string(),
  /** What to do about it. */
  action: z.string(),
  since: z.int(),
});
export type AttentionItem = z.output<typeof attentionItemSchema>;

/** With the text that was refused or in conflict. */
export const attentionDetailSchema = attentionItemSchema.extend({ message: z.string().nullable() });
export type AttentionDetail = z.output<typeof attentionDetailSchema>;

const ACTIONS: Record<AttentionItem['kind'], string> = {
  waiting:
    'Have the platform send what is missing. Missing steps are given up in time; job.created and attempt starts never are.',
  held: 'Correct the wrong reports by sending them with a higher revision.',
  silent: 'See whether the job still runs. If it has stopped, have the platform send its pause or its end.',
  refused: 'Print the message, mend it and send it again. Dismiss it if it should not be billed.',
  conflict: 'If the second report is the right one, send it with a higher revision. If the first is, dismiss this.',
  mismatch: "Billing disagrees with itself. Compare the job's statement with its charges before it is invoiced.",
  gave_up: 'Send the steps if they can be found, and an adjustment will bill them. Otherwise dismiss this.',
  suspect: 'If the report is wrong, send it with a higher revision. If it is right, dismiss this.',
  stripe: "Mend the project's Stripe customer or the invoice in Stripe. Reconciliation tries again.",
};
const ADD_PRICE = 'Add the price to the price book and deploy it. Reconciliation then bills the line.';
const IDS_AT_ONCE = 100;
const READS_AT_ONCE = 25;

/** A job's items have ids of the form `job!kind!code`, and so sort together. An aside's starts with `@`. */
function ownerOf(itemId: string): string {
  return itemId.split('!')[0] ?? '';
}

function noticeId(jobId: string, { kind, code }: Notice): string {
  return `${jobId}!${kind}!${code}`;
}

function itemOf(id: string, jobId: string | null, projectId: string | null, entry: Notice | StoredItem): AttentionItem {
  const { kind, reason, since } = entry;
  const action = 'code' in entry && entry.code === 'price' ? ADD_PRICE : ACTIONS[kind];
  return {
    object: 'billing.attention',
    id,
    kind,
    job_id: jobId,
    project_id: projectId,
    reason,
    action,
    since: wholeSeconds(since),
  };
}

async function storedItemObject(table: Table, item: StoredItem): Promise<AttentionItem> {
  const job = item.jobId === null ? undefined : await readRecord(table, item.jobId);
  return itemOf(item.id, item.jobId, item.projectId ?? job?.data.projectId ?? null, item);
}

/** All that needs an operator, by id, from just after `after`. An aside whose cause has been mended is closed on the way. */
export async function* attentionItems(table: Table, after = ''): AsyncGenerator<AttentionItem> {
  for (let from = ownerOf(after) || '0'; ; ) {
    const owners = await attentionIds(table, from, IDS_AT_ONCE);
    const items = await pMap(owners, (owner) => itemsOfOwner(table, owner), { concurrency: READS_AT_ONCE });
    yield* items.flat().filter(({ id }) => id > after);
    if (owners.length < IDS_AT_ONCE) return;
    from = `${owners.at(-1)}!`;
  }
}

async function itemsOfOwner(table: Table, owner: string): Promise<AttentionItem[]> {
  if (owner.startsWith('@')) {
    const item = await readItem(table, owner);
    if (!item || item.closed) return [];
    if (!(await isMended(table, item))) return [await storedItemObject(table, item)];
    await closeItem(table, owner, 'mended');
    return [];
  }
  const record = (await readRecord(table, owner))?.data;
  const open = record?.notices.filter(({ dismissed }) => !dismissed) ?? [];
  const items = open.map((notice) => itemOf(noticeId(owner, notice), owner, record?.projectId ?? null, notice));
  return items.sort((a, b) => (a.id < b.id ? -1 : 1));
}

async function isMended(table: Table, { mendedBy }: StoredItem): Promise<boolean> {
  if (!mendedBy) return false;
  return (await readRevisions(table, mendedBy.event)).some((event) => revisionOf(event) >= mendedBy.revision);
}

export function isItemId(id: string): boolean {
  return /^@[a-z]+-[0-9a-f]+$/.test(id) || (idSchema.safeParse(ownerOf(id)).success && /^[^!]+![a-z_]+!\w+$/.test(id));
}

/** An item, open or not. */
export async function findItem(table: Table, id: string): Promise<AttentionItem | undefined> {
  if (!isItemId(id)) return undefined;
  if (id.startsWith('@')) {
    const item = await readItem(table, id);
    return item && storedItemObject(table, item);
  }
  const record = (await readRecord(table, ownerOf(id)))?.data;
  const notice = record?.notices.find((each) => noticeId(record.jobId, each) === id);
  return record && notice && itemOf(id, record.jobId, record.projectId, notice);
}

/** Takes an item off the list. Nothing is deleted, and no bill changes. */
export async function dismissItem(table: Table, id: string): Promise<void> {
  if (id.startsWith('@')) return void (await closeItem(table, id, 'dismissed'));
  await amendRecord(table, ownerOf(id), (record) => ({
    ...record,
    notices: record.notices.map((notice) =>
      noticeId(record.jobId, notice) === id ? { ...notice, dismissed: true } : notice,
    ),
  }));
}
