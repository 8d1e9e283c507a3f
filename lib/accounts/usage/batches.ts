/*
 * Writers of usage never share an item. Each writes the sums of its events as a batch of its own, in the customer's current
 * epoch. Two epochs later that epoch may be sealed, with a list of its batches, and only those count. A batch that came
 * too late for the seal is copied to a later epoch. No clock decides any of this.
 */
import { randomBytes } from 'node:crypto';
import { endOfDay } from '../../core/time.ts';
import type { Addition } from '../../core/usage/totals.ts';
import { dataOf, documentItem } from '../../platform/table/documents.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import { LAST, padded } from '../../platform/table/sort-keys.ts';
import { type Item, itemsOf, type Key, type Table } from '../../platform/table/table.ts';
import { type Epoch, makeDue, readEpoch, usagePartition } from './epoch.ts';

export type BatchId = [customerId: string, epoch: number, name: string];

/** A writer that has read the epoch just before it advanced is still in time for the seal. */
export const EPOCHS_UNTIL_SEALED = 2;
/** The name of an epoch's seal, which sorts after its batches. */
const SEAL = LAST;

/** Where an epoch's batches begin among the sort keys. */
export function epochStart(epoch: number): string {
  return `batch#${padded(epoch, 12)}#`;
}

export function epochOf(sortKey: string): number {
  return Number(sortKey.split('#')[1]);
}

function keyOf([customerId, epoch, name]: BatchId): Key {
  return { pk: usagePartition(customerId), sk: epochStart(epoch) + name };
}

export function newBatchId(customerId: string, epoch: Epoch): BatchId {
  return [customerId, epoch.number, randomBytes(12).toString('base64url')];
}

/** Of the writers of one key, the first wins. Gives what that one wrote. */
async function writeOnce<Data>(table: Table, key: Key, data: Data): Promise<Data> {
  return (await table.put(documentItem(key, data), 'absent')) ? data : dataOf<Data>((await table.get(key)) as Item);
}

/** Stores a batch, and sees that it counts. False if another writer has given it up. */
export async function commitBatch(table: Table, id: BatchId, addition: Addition): Promise<boolean> {
  return seeCounted(table, id, await writeOnce<Addition | null>(table, keyOf(id), addition));
}

/** Whether another writer's shared batch counts. One that has not been stored is given up, so the answer holds for good. */
export async function settleBatch(table: Table, id: BatchId): Promise<boolean> {
  const item = await table.get(keyOf(id));
  return seeCounted(
    table,
    id,
    item ? dataOf<Addition | null>(item) : await writeOnce<Addition | null>(table, keyOf(id), null),
  );
}

/** Like `settleBatch`, but it only reads. */
export async function isStored(table: Table, id: BatchId): Promise<boolean> {
  const item = await table.get(keyOf(id));
  return item !== undefined && dataOf(item) !== null;
}

async function seeCounted(table: Table, id: BatchId, addition: Addition | null): Promise<boolean> {
  if (addition === null) return false;
  const [customerId, , name] = id;
  let [, epoch] = id;
  const current = await untilWritten(table, `The epoch of ${customerId}'s usage`, async () => {
    const read = (await readEpoch(table, customerId)) as Epoch;
    if (read.number < epoch + EPOCHS_UNTIL_SEALED || (await seal(table, customerId, epoch)).includes(name)) return read;
    // All who find that the batch missed this seal must agree on its next place, or it would count twice.
    const { pk, sk } = keyOf([customerId, epoch, name]);
    epoch = await writeOnce(table, { pk, sk: `moved#${sk}` }, read.number);
    await table.put(documentItem(keyOf([customerId, epoch, name]), addition), 'absent');
    return RACED;
  });
  const [firstDay] = addition.sums.map(([day]) => day).sort();
  if (firstDay) await makeDue(table, customerId, endOfDay(firstDay), current);
  return true;
}

function itemsBetween(table: Table, customerId: string, from: string, lastEpoch?: number): Promise<Item[]> {
  const to = lastEpoch === undefined ? `batch#${LAST}` : epochStart(lastEpoch) + SEAL;
  return Array.fromAsync(itemsOf(table, { partition: usagePartition(customerId), between: [from, to] }));
}

function nameOf({ sk }: Item): string {
  return sk.slice(epochStart(0).length);
}

/** The names of the batches that count in an epoch. Call it only once the epoch is `EPOCHS_UNTIL_SEALED` behind. */
export async function seal(table: Table, customerId: string, epoch: number): Promise<string[]> {
  const key = keyOf([customerId, epoch, SEAL]);
  const sealed = await table.get(key);
  if (sealed) return dataOf(sealed);
  return writeOnce(table, key, (await itemsBetween(table, customerId, epochStart(epoch), epoch)).map(nameOf));
}

/** The batches that count, from the sort key `from` to the end of `lastEpoch`, or to the very end. */
export async function batchesFrom(
  table: Table,
  customerId: string,
  from: string,
  lastEpoch?: number,
): Promise<(Addition & { sortKey: string })[]> {
  const items = await itemsBetween(table, customerId, from, lastEpoch);
  const { seals = [], batches = [] } = Object.groupBy(items, (item) => (nameOf(item) === SEAL ? 'seals' : 'batches'));
  const listed = new Map(seals.map((item) => [epochOf(item.sk), new Set(dataOf<string[]>(item))]));
  return batches.flatMap((item) => {
    const addition = dataOf<Addition | null>(item);
    return addition && (listed.get(epochOf(item.sk))?.has(nameOf(item)) ?? true)
      ? { ...addition, sortKey: item.sk }
      : [];
  });
}
