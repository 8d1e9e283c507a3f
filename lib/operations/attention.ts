import pMap from 'p-map';
import * as z from 'zod';
import { dismissStoredItem, FOR_GOOD, readItem, type StoredItem } from '../attention/items.ts';
import { idSchema } from '../core/events/fields.ts';
import { revisionOf } from '../core/events/identity.ts';
import { DAY_MS, wholeSeconds } from '../core/time.ts';
import { readRevisions } from '../jobs/store/events.ts';
import type { JobItem } from '../jobs/store/job-record.ts';
import { amendRecord, readRecord } from '../jobs/store/records.ts';
import type { Services } from '../platform/services.ts';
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
  /** The money at stake, where it is known. */
  amount: z.string().nullable(),
});
export type AttentionObject = z.output<typeof attentionItemSchema>;

/** With the text that was refused or in conflict. */
export const attentionDetailSchema = attentionItemSchema.extend({ message: z.string().nullable() });
export type AttentionDetail = z.output<typeof attentionDetailSchema>;

const ACTIONS: Record<AttentionObject['kind'], string> = {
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
const IDS_AT_ONCE = 100;
const READS_AT_ONCE = 25;

/** While money is unbilled, an item that is dismissed with no date comes back after this long. */
const DISMISSED_FOR_MS = 30 * DAY_MS;

type Reader = Pick<Services, 'table' | 'now'>;

/** An item with its id, and the job and the project that it is about. */
type Located = (JobItem | StoredItem) & { id: string; jobId: string | null; projectId?: string | undefined };

/** A job's items have ids of the form `job!kind!code`, and so sort together. Any other's starts with `@`. */
function ownerOf(itemId: string): string {
  return itemId.split('!')[0] ?? '';
}

function itemObject({ id, kind, jobId, projectId, reason, cure, since, amount }: Located): AttentionObject {
  const about = { job_id: jobId, project_id: projectId ?? null };
  return {
    object: 'billing.attention',
    id,
    kind,
    ...about,
    reason,
    action: cure ?? ACTIONS[kind],
    since: wholeSeconds(since),
    amount: amount ?? null,
  };
}

/** The items of a job, or the one item that has this id. */
async function itemsOfOwner(table: Table, owner: string): Promise<Located[]> {
  const stored = owner.startsWith('@') ? await readItem(table, owner) : undefined;
  const jobId = stored ? stored.jobId : owner;
  const record = jobId === null ? undefined : (await readRecord(table, jobId))?.data;
  const projectId = record?.projectId ?? undefined;
  if (stored) return [{ projectId, ...stored }];
  const items = record?.attention.map((item) => ({
    ...item,
    id: `${owner}!${item.kind}!${item.code}`,
    jobId,
    projectId,
  }));
  return items?.sort((a, b) => (a.id < b.id ? -1 : 1)) ?? [];
}

/** All that needs an operator, by id, from just after `after`. `onMended` is told of each item whose cause is gone. */
export async function* attentionItems(
  { table, now }: Reader,
  after = '',
  onMended?: (id: string) => Promise<unknown>,
): AsyncGenerator<AttentionObject> {
  const openItems = async (owner: string): Promise<Located[]> => {
    const items = (await itemsOfOwner(table, owner)).filter(
      (item) => !('closed' in item) && (item.dismissedUntil ?? 0) <= now(),
    );
    if (!items[0] || 'code' in items[0] || !(await isMended(table, items[0]))) return items;
    await onMended?.(owner);
    return [];
  };
  for (let from = ownerOf(after) || '0'; ; ) {
    const owners = await attentionIds(table, from, IDS_AT_ONCE);
    const items = await pMap(owners, openItems, { concurrency: READS_AT_ONCE });
    yield* items
      .flat()
      .filter(({ id }) => id > after)
      .map(itemObject);
    if (owners.length < IDS_AT_ONCE) return;
    from = `${owners.at(-1)}!`;
  }
}

async function isMended(table: Table, { mendedBy }: StoredItem): Promise<boolean> {
  if (!mendedBy) return false;
  return (await readRevisions(table, mendedBy.event)).some((event) => revisionOf(event) >= mendedBy.revision);
}

export function isItemId(id: string): boolean {
  return /^@[a-z]+-[0-9a-f]+$/.test(id) || (idSchema.safeParse(ownerOf(id)).success && /^[^!]+![a-z_]+!\w+$/.test(id));
}

/** An item, open or not. */
export async function findItem(table: Table, id: string): Promise<AttentionObject | undefined> {
  const item = isItemId(id) ? (await itemsOfOwner(table, ownerOf(id))).find((each) => each.id === id) : undefined;
  return item && itemObject(item);
}

/** Takes an item off the list, until a time or by default for as long as is safe. Nothing is deleted, and no bill changes. */
export async function dismissItem(
  { table, now }: Reader,
  { id, kind, amount }: AttentionObject,
  untilMs?: number,
): Promise<void> {
  const isUnbilled = kind === 'waiting' || kind === 'held' || kind === 'silent' || /[1-9]/.test(amount ?? '');
  const dismissedUntil = untilMs ?? (isUnbilled ? now() + DISMISSED_FOR_MS : FOR_GOOD);
  if (id.startsWith('@')) return dismissStoredItem(table, id, dismissedUntil);
  await amendRecord(table, ownerOf(id), (record) => ({
    ...record,
    attention: record.attention.map((item) =>
      id.endsWith(`!${item.kind}!${item.code}`) ? { ...item, dismissedUntil } : item,
    ),
  }));
}
