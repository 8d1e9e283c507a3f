import { setImmediate } from 'node:timers/promises';
import type { Item, Key, Table } from './table.ts';

/** Reads several items at once. It may leave some of the keys unread, but never all. */
export type ReadBatch = (keys: Key[]) => Promise<{ items: Item[]; unread: Key[] }>;

const KEYS_PER_BATCH = 100;

interface Batch {
  keys: Map<string, Key>;
  items: Promise<Map<string, Item>>;
}

/**
 * Completes a table with a `get` that shares its request with others. A batch leaves when the facts being written at
 * its first `get` are stored, so that ingest reads the records of all its jobs at once. A read never starts before it
 * is asked for, and so is as consistent as a single one.
 */
export function withBatchedReads(table: Omit<Table, 'get'>, readBatch: ReadBatch): Table {
  const fills = new Set<Promise<unknown>>();
  let boarding: Batch | undefined;

  async function depart(keys: Map<string, Key>): Promise<Map<string, Item>> {
    // The last writer needs a turn of its own to ask for its read.
    await (fills.size > 0 && Promise.allSettled(fills).then(() => setImmediate()));
    if (boarding?.keys === keys) boarding = undefined;
    const found = new Map<string, Item>();
    for (let left = [...keys.values()]; left.length > 0; ) {
      const { items, unread } = await readBatch(left);
      for (const item of items) found.set(nameOf(item), item);
      left = unread;
    }
    return found;
  }

  return {
    ...table,
    async get({ pk, sk }) {
      if (!boarding || boarding.keys.size === KEYS_PER_BATCH) {
        const keys = new Map<string, Key>();
        boarding = { keys, items: depart(keys) };
      }
      const name = nameOf({ pk, sk });
      boarding.keys.set(name, { pk, sk });
      return (await boarding.items).get(name);
    },
    setIfAbsent(key, attributes) {
      const filled = table.setIfAbsent(key, attributes).finally(() => fills.delete(filled));
      fills.add(filled);
      return filled;
    },
  };
}

function nameOf({ pk, sk }: Key): string {
  return `${pk}\0${sk}`;
}
