import { INDEXES, indexAttributes } from '../../lib/platform/table/table.ts';

const ITEM_LIMIT_BYTES = 400 * 1024;
const PAGE_ITEMS = 1000;

/** Entries kept in the order of their sort key. */
function sortedList() {
  const keys = [];
  const values = new Map();
  const firstAtOrAfter = (key) => {
    let [low, high] = [0, keys.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (keys[middle] < key) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return {
    values,
    set(key, value) {
      if (!values.has(key)) keys.splice(firstAtOrAfter(key), 0, key);
      values.set(key, value);
    },
    delete(key) {
      if (values.delete(key)) keys.splice(firstAtOrAfter(key), 1);
    },
    between: (from, to) => keys.slice(firstAtOrAfter(from), firstAtOrAfter(to)),
  };
}

/**
 * The store's primitive calls, in memory. It passes the same tests as the DynamoDB table. With `indexesLag`, an index
 * changes only when `catchUp` is called.
 */
export function memoryTable({ indexesLag = false } = {}) {
  const lists = new Map();
  const behind = [];
  const list = (index, partition) => {
    const name = `${index ?? ''}/${partition}`;
    if (!lists.has(name)) lists.set(name, sortedList());
    return lists.get(name);
  };
  const find = ({ pk, sk }) => list(undefined, pk).values.get(sk);
  const placeIn = (index, item) => (index ? `${item[indexAttributes(index).sk]}\0${item.pk}\0${item.sk}` : item.sk);
  const keysOf = (index, item) => {
    const names = ['pk', 'sk', ...(index ? Object.values(indexAttributes(index)) : [])];
    return Object.fromEntries(names.map((name) => [name, item[name]]));
  };

  function write(item) {
    const bytes = Object.entries(item).reduce(
      (sum, [name, value]) => sum + name.length + Buffer.byteLength(value ?? ''),
      0,
    );
    if (bytes > ITEM_LIMIT_BYTES) throw new Error('Item size has exceeded the maximum allowed size');
    const before = find(item);
    list(undefined, item.pk).set(item.sk, item);
    for (const index of INDEXES) {
      const { pk, sk } = indexAttributes(index);
      if (before?.[pk] === item[pk] && before?.[sk] === item[sk]) continue;
      behind.push(() => {
        if (before?.[pk]) list(index, before[pk]).delete(placeIn(index, before));
        if (item[pk]) list(index, item[pk]).set(placeIn(index, item), keysOf(index, item));
      });
    }
    if (!indexesLag) catchUp();
  }

  function catchUp(changes = Infinity) {
    for (const change of behind.splice(0, changes)) change();
  }

  return {
    catchUp,
    /** Every item, for a dump or a check. The store itself never scans. */
    items: () => [...lists].flatMap(([name, { values }]) => (name.startsWith('/') ? [...values.values()] : [])),
    peek: find,
    overwrite: write,
    remove({ pk, sk }) {
      write({ pk, sk });
      list(undefined, pk).delete(sk);
    },

    async get(key) {
      const item = find(key);
      return item && { ...item };
    },
    async put(item, condition) {
      const before = find(item);
      const holds = condition === 'absent' ? !before : before?.[condition.attribute] === condition.equals;
      if (holds) write({ ...item });
      return holds;
    },
    async setIfAbsent(key, attributes) {
      const before = find(key);
      write({ ...key, ...attributes, ...before });
      return before && { ...before };
    },
    async compareAndSet(key, attribute, from, to) {
      const before = find(key);
      if (before?.[attribute] !== from) return false;
      write({ ...before, [attribute]: to });
      return true;
    },
    async query({ index, partition, between = ['', '\uffff'], descending, pageSize = PAGE_ITEMS }, after) {
      if (between[0] > between[1]) throw new Error('The BETWEEN operator requires its bounds in order');
      const entries = list(index, partition);
      let [from, to] = [between[0], `${between[1]}\x01`];
      if (after && descending) to = placeIn(index, after);
      else if (after) from = `${placeIn(index, after)}\0`;
      const places = entries.between(from, to);
      const page = (descending ? places.reverse() : places).slice(0, pageSize);
      const items = page.map((place) => ({ ...entries.values.get(place) }));
      return { items, next: page.length === pageSize ? keysOf(index, items.at(-1)) : undefined };
    },
  };
}
