/* Parts of a price book that were posted. Each takes the next numbered slot, and is never changed. */
import type { PriceBookInput } from '../core/pricing/price-book.ts';
import { dataOf, documentItem } from '../platform/table/documents.ts';
import { LAST, padded } from '../platform/table/sort-keys.ts';
import { itemsOf, type Key, type Table } from '../platform/table/table.ts';

export interface StoredPart {
  /** From 1, with no gaps. */
  number: number;
  id: string;
  note: string;
  keyId: string;
  createdAt: number;
  /** As posted, with the currency and each meter's `per` filled in, so that it means the same under any later file. */
  prices: PriceBookInput;
  /** Of the request, to tell a repeat from another use of the id. */
  fingerprint: string;
}

function partKey(number: number): Key {
  return { pk: 'prices', sk: `part#${padded(number, 8)}` };
}

/** The parts after the first `known`. Where there are none, as is usual, this is one read of an absent item. */
export async function partsAfter(table: Table, known: number): Promise<StoredPart[]> {
  const { pk, sk } = partKey(known + 1);
  if (!(await table.get({ pk, sk }))) return [];
  const parts: StoredPart[] = [];
  for await (const item of itemsOf(table, { partition: pk, between: [sk, `part#${LAST}`] })) {
    const part = dataOf<StoredPart>(item);
    // A query that runs while two parts are posted can see the second and miss the first.
    if (part.number !== known + parts.length + 1) break;
    parts.push(part);
  }
  return parts;
}

/** False if its slot is taken. */
export function storePart(table: Table, part: StoredPart): Promise<boolean> {
  return table.put(documentItem(partKey(part.number), part), 'absent');
}
