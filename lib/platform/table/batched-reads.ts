import type { Item, Key, Table } from './table.ts';

/** Reads several items at once. It may leave some of the keys unread, but never all. */
export type ReadBatch = (keys: Key[], retries: number) => Promise<{ items: Item[]; unread: Key[] }>;

const KEYS_PER_BATCH = 100;

/**
 * Adds a `get` that shares one request with other calls. A batch is sent once the events that were being written at its
 * first `get` are stored, so that ingest reads all its jobs' records at once. A read never starts before it
 * is asked for, and so is as consistent as a single one.
 */
export function withBatchedReads(table: Omit<Table, 'get'>, readBatch: ReadBatch): Table {
  const writes = new Set<Promise<unknown>>();
  let pending: { keys: Map<string, Key>; items: Promise<Map<string, Item>> } | undefined;

  async function read(keys: Map<string, Key>): Promise<Map<string, Item>> {
    await Promise.allSettled(writes);
    // A tick comes only when no promise has anything left to run, so every task that can ask for a read has done so.
    await new Promise((resolve) => process.nextTick(resolve));
    if (pending?.keys === keys) pending = undefined;
    const found = new Map<string, Item>();
    for (let left = [...keys.values()], retries = 0; left.length > 0; retries++) {
      const { items, unread } = await readBatch(left, retries);
      for (const item of items) found.set(nameOf(item), item);
      left = unread;
    }
    return found;
  }

  return {
    ...table,
    async get({ pk, sk }) {
      if (!pending || pending.keys.size === KEYS_PER_BATCH) {
        const keys = new Map<string, Key>();
        pending = { keys, items: read(keys) };
      }
      const name = nameOf({ pk, sk });
      pending.keys.set(name, { pk, sk });
      return (await pending.items).get(name);
    },
    setIfAbsent(key, attributes) {
      const written = table.setIfAbsent(key, attributes).finally(() => writes.delete(written));
      writes.add(written);
      return written;
    },
  };
}

function nameOf({ pk, sk }: Key): string {
  return `${pk}\0${sk}`;
}
