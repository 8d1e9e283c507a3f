/* Sets of list keys (a job's creation time and id), read from the newest down and combined without being read whole. */
import { allShards, shardOf } from '../../platform/table/sort-keys.ts';
import { firstItems, type Item, indexAttributes, type Query, type Table } from '../../platform/table/table.ts';

/** No call may ask about a higher key than the call before it. */
export interface KeySet {
  /** The highest key that is lower than `bound`. */
  below(bound: string): Promise<string | undefined>;
  has(key: string): Promise<boolean>;
}

export interface Source extends Pick<Query, 'index' | 'partition'> {
  /** For sort keys that are a list key, a space and a word. */
  keeps?(word: string): boolean;
}

const FIRST_PAGE = 8;
const LARGEST_PAGE = 2048;

export function jobIdIn(listKey: string): string {
  return listKey.slice(listKey.indexOf('#') + 1);
}

/** The sort keys of one partition, from `lowest` up. Each page is twice as long as the last. */
export function partitionKeys(table: Table, { keeps = () => true, ...source }: Source, lowest: string): KeySet {
  const sortKeyOf = (item: Item | undefined): string =>
    item?.[source.index ? indexAttributes(source.index).sk : 'sk'] ?? '';
  let keys: string[] = [];
  let unreadBelow: string | undefined;
  let pageSize = FIRST_PAGE;

  async function below(bound: string): Promise<string | undefined> {
    for (;;) {
      while ((keys.at(-1) ?? '') >= bound) keys.pop();
      const upTo = unreadBelow !== undefined && unreadBelow < bound ? unreadBelow : bound;
      if (keys.length > 0 || upTo <= lowest) return keys.at(-1);
      const items = await firstItems(table, { ...source, between: [lowest, upTo], descending: true }, pageSize);
      keys = items
        .map(sortKeyOf)
        .reverse()
        .flatMap((sortKey) => {
          const [key = '', word = ''] = sortKey.split(' ');
          return sortKey < upTo && keeps(word) ? key : [];
        });
      unreadBelow = items.length < pageSize ? lowest : sortKeyOf(items.at(-1));
      pageSize = Math.min(pageSize * 2, LARGEST_PAGE);
    }
  }
  // "!" sorts after a space, and before every character of an id.
  return { below, has: async (key) => (await below(`${key}!`)) === key };
}

/** The same for a partition that is split into shards by job. */
export function shardedKeys(table: Table, source: Source, lowest: string): KeySet {
  const shards = new Map(
    allShards(source.partition).map((partition) => [partition, partitionKeys(table, { ...source, partition }, lowest)]),
  );
  return {
    below: anyOf([...shards.values()]).below,
    has: async (key) => (await shards.get(shardOf(source.partition, jobIdIn(key)))?.has(key)) ?? false,
  };
}

export function anyOf(sets: readonly KeySet[]): KeySet {
  return {
    below: async (bound) => (await Promise.all(sets.map((set) => set.below(bound)))).filter(Boolean).sort().at(-1),
    has: async (key) => (await Promise.all(sets.map((set) => set.has(key)))).includes(true),
  };
}

/** The set that lacked the last candidate proposes the next, so the work follows the smallest set. */
export function allOf(sets: readonly KeySet[]): KeySet {
  let proposer = sets[0];
  async function lacking(key: string): Promise<KeySet | undefined> {
    for (const set of sets) if (!(await set.has(key))) return set;
    return undefined;
  }
  return {
    async below(bound) {
      for (let key = await proposer?.below(bound); key !== undefined; key = await proposer.below(key)) {
        const objector = await lacking(key);
        if (!objector) return key;
        proposer = objector;
      }
      return undefined;
    },
    has: async (key) => !(await lacking(key)),
  };
}

/** Up to `count` keys, highest first. */
export async function keysBelow(set: KeySet, bound: string, count: number): Promise<string[]> {
  const keys: string[] = [];
  while (keys.length < count) {
    const key = await set.below(keys.at(-1) ?? bound);
    if (key === undefined) break;
    keys.push(key);
  }
  return keys;
}
