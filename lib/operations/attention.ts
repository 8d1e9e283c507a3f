import * as z from 'zod';
import { idSchema } from '../core/events/fields.ts';
import { revisionOf } from '../core/events/identity.ts';
import { DAY_MS, wholeSeconds } from '../core/time.ts';
import { storedRevisions } from '../jobs/rejections.ts';
import type { JobItem } from '../jobs/store/job-record.ts';
import { amendRecord, readRecord } from '../jobs/store/records.ts';
import { dismissStoredItem, FOR_GOOD, readItem, type StoredItem } from '../notifications/attention/items.ts';
import type { Services } from '../platform/services.ts';
import { attentionIds } from '../platform/table/indexes.ts';
import { LAST } from '../platform/table/sort-keys.ts';
import type { Table } from '../platform/table/table.ts';
import { mapToTheirEnd } from '../platform/to-their-end.ts';

export const attentionItemSchema = z.object({
  object: z.literal('billing.attention'),
  id: z.string(),
  kind: z.enum([
    'waiting',
    'held',
    'silent',
    'refused',
    'conflict',
    'mismatch',
    'gave_up',
    'suspect',
    'stripe',
    'command',
    'over_budget',
    'unknown_usage',
    'unpriced_usage',
    'top_up',
  ]),
  code: z.string().nullable().describe("Which of a job's holds or flags it is, such as price"),
  job_id: z.string().nullable(),
  project_id: z.string().nullable(),
  customer_id: z.string().nullable(),
  reason: z.string(),
  /** What to do about it. */
  action: z.string(),
  since: z.int(),
  /** The money at stake, where it is known. */
  amount: z.string().nullable(),
  dismissed: z.boolean(),
  dismissed_until: z.int().nullable().describe('When it comes back, if it does'),
});
export type AttentionObject = z.output<typeof attentionItemSchema>;

type Kind = AttentionObject['kind'];
const KINDS = attentionItemSchema.shape.kind.options;
/** Those that may be no part of a job's record, in the order of their ids. */
const STORED_KINDS: StoredItem['kind'][] = [
  'conflict',
  'over_budget',
  'refused',
  'stripe',
  'top_up',
  'unknown_usage',
  'unpriced_usage',
];

const ACTIONS: Record<Kind, string> = {
  waiting:
    'Have the platform send what is missing. Missing steps are given up in time; job.created and attempt starts never are.',
  held: 'Correct the wrong reports by sending them with a higher revision.',
  silent: 'See whether the job still runs. If it has stopped, have the platform send its pause or its end.',
  refused: 'Print the message, mend it and send it again. Dismiss it if it should not be billed.',
  conflict:
    'If the second report is the right one, send it with a higher revision. If the first is, dismiss this, and resolve any flag that it has put on the job.',
  mismatch: "Billing disagrees with itself. Compare the job's statement with its charges before it is invoiced.",
  gave_up: 'Send the steps if they can be found, and an adjustment will bill them. Otherwise dismiss this.',
  suspect: 'If the report is wrong, send it with a higher revision. If it is right, dismiss this.',
  command:
    'See that the platform takes commands, from the queue or from its receipts. If it has obeyed, have it report that.',
  over_budget: 'See why the jobs did not stop in time. Raise the budget or give credit, or dismiss this.',
  unknown_usage:
    'See whether the provider charges more for it. If it does, have the trainer report it as a meter. Then dismiss this.',
  unpriced_usage:
    'Add the price, and the next reconciliation bills the usage. If the events are wrong, send them with a higher revision.',
  top_up: "Have the customer pay at the invoice's payment_url, or save another card and retry the top-up.",
  stripe: "Mend the project's Stripe customer or the invoice in Stripe. Reconciliation tries again.",
};
const IDS_AT_ONCE = 100;
const READS_AT_ONCE = 25;

/** While money is unbilled, an item that is dismissed with no date comes back after this long. */
const DISMISSED_FOR_MS = 30 * DAY_MS;

type Reader = Pick<Services, 'table' | 'now'>;

/** An item with its id, and whom it is about. */
type Located = (JobItem | Omit<StoredItem, 'customerId'>) & {
  id: string;
  jobId: string | null;
  projectId?: string | undefined;
  customerId: string | null;
};

/** A job's items have ids of the form `job!kind!code`, and so sort together. Any other's starts with `@`. */
function ownerOf(itemId: string): string {
  return itemId.split('!')[0] ?? '';
}

function isDismissed(item: Located, now: number): boolean {
  return 'closed' in item ? item.closed === 'dismissed' : (item.dismissedUntil ?? 0) > now;
}

function itemObject(item: Located, now: number): AttentionObject {
  const { id, kind, jobId, projectId, customerId, reason, cure, since, amount, dismissedUntil = FOR_GOOD } = item;
  const dismissed = isDismissed(item, now);
  const comesBack = dismissed && !('closed' in item) && dismissedUntil !== FOR_GOOD;
  return {
    object: 'billing.attention',
    id,
    kind,
    code: 'code' in item ? item.code : null,
    job_id: jobId,
    project_id: projectId ?? null,
    customer_id: customerId,
    reason,
    action: cure ?? ACTIONS[kind],
    since: wholeSeconds(since),
    amount: amount ?? null,
    dismissed,
    dismissed_until: comesBack ? wholeSeconds(dismissedUntil) : null,
  };
}

/** The items of a job, or the one item that has this id. */
async function itemsOfOwner(table: Table, owner: string): Promise<Located[]> {
  const stored = owner.startsWith('@') ? await readItem(table, owner) : undefined;
  const jobId = stored ? stored.jobId : owner;
  const record = jobId === null ? undefined : (await readRecord(table, jobId))?.data;
  // An invoice's item has no job, and names its payer as its project.
  const whose = {
    projectId: record?.projectId ?? undefined,
    customerId: record?.customerId ?? stored?.projectId ?? null,
  };
  if (stored) return [{ ...whose, ...stored, customerId: stored.customerId ?? whose.customerId }];
  const items = record?.attention.map((item) => ({
    ...item,
    ...whose,
    id: `${owner}!${item.kind}!${item.code}`,
    jobId,
  }));
  return items?.sort((a, b) => (a.id < b.id ? -1 : 1)) ?? [];
}

export interface Listing {
  after?: string | undefined;
  /** Only these are read, so that a flood of one kind does not slow the list of another. */
  kinds?: readonly Kind[] | undefined;
  /** Those that were dismissed, in place of those that were not. */
  dismissed?: boolean;
  /** Told of each item whose cause is gone. */
  onMended?(id: string): Promise<unknown>;
  /** With this, a job or item that cannot be read is passed over. */
  onUnreadable?(id: string, error: unknown): void;
}

/** All that needs an operator, by id. */
export async function* attentionItems({ table, now }: Reader, listing: Listing = {}): AsyncGenerator<AttentionObject> {
  const { after = '', kinds = KINDS, dismissed = false, onMended, onUnreadable } = listing;
  async function wantedOf(owner: string): Promise<Located[]> {
    const items = (await itemsOfOwner(table, owner)).filter(
      (item) =>
        kinds.includes(item.kind) && isDismissed(item, now()) === dismissed && !('closed' in item && !dismissed),
    );
    if (!items[0] || 'code' in items[0] || !(await isMended(table, items[0]))) return items;
    await onMended?.(owner);
    return [];
  }
  const read = (owner: string): Promise<Located[]> =>
    wantedOf(owner).catch((error: unknown) => {
      if (!onUnreadable) throw error;
      onUnreadable(owner, error);
      return [];
    });

  for (const [first, last] of idRangesOf(kinds)) {
    for (let from = after > first ? ownerOf(after) : first; from <= last; ) {
      const owners = await attentionIds(
        table,
        dismissed ? ['attention', 'dismissed'] : ['attention'],
        [from, last],
        IDS_AT_ONCE,
      );
      // One that is moving from one list to the other may be on both for a moment.
      const items = await mapToTheirEnd(new Set(owners), read, { concurrency: READS_AT_ONCE });
      for (const item of items.flat()) if (item.id > after) yield itemObject(item, now());
      if (owners.length < IDS_AT_ONCE) break;
      from = `${owners.at(-1)}!`;
    }
  }
}

/** Ids that start with `@` and a kind sort between the jobs' that start with a digit and those that start with a letter. */
function idRangesOf(kinds: readonly Kind[]): [string, string][] {
  if (kinds.length === KINDS.length) return [['0', LAST]];
  const stored = STORED_KINDS.filter((kind) => kinds.includes(kind));
  const ranges = stored.map((kind): [string, string] => [`@${kind}-`, `@${kind}-${LAST}`]);
  // A shared budget that was passed is stored; a job's own limit that was passed is read from the job.
  const isAllStored = stored.length === kinds.length && !kinds.includes('over_budget');
  return isAllStored ? ranges : [['0', '?'], ...ranges, ['A', LAST]];
}

async function isMended(table: Table, { mendedBy }: Pick<StoredItem, 'mendedBy'>): Promise<boolean> {
  if (!mendedBy) return false;
  return (await storedRevisions(table, mendedBy.event)).some((event) => revisionOf(event) >= mendedBy.revision);
}

export function isItemId(id: string): boolean {
  return /^@[a-z_]+-[0-9a-f]+$/.test(id) || (idSchema.safeParse(ownerOf(id)).success && /^[^!]+![a-z_]+!\w+$/.test(id));
}

/** An item, open or not. */
export async function findItem({ table, now }: Reader, id: string): Promise<AttentionObject | undefined> {
  const item = isItemId(id) ? (await itemsOfOwner(table, ownerOf(id))).find((each) => each.id === id) : undefined;
  return item && itemObject(item, now());
}

/** Takes an item off the list, until a time or by default for as long as is safe. Nothing is deleted, and no bill changes. */
export async function dismissItem(
  { table, now }: Reader,
  { id, kind, amount }: AttentionObject,
  untilMs?: number,
): Promise<void> {
  const isUnbilled = ['waiting', 'held', 'silent', 'unpriced_usage'].includes(kind) || /[1-9]/.test(amount ?? '');
  const dismissedUntil = untilMs ?? (isUnbilled ? now() + DISMISSED_FOR_MS : FOR_GOOD);
  if (id.startsWith('@')) return dismissStoredItem(table, id, dismissedUntil);
  await amendRecord(table, ownerOf(id), (record) => ({
    ...record,
    attention: record.attention.map((item) =>
      id.endsWith(`!${item.kind}!${item.code}`) ? { ...item, dismissedUntil } : item,
    ),
  }));
}
