import { INDEXES, indexAttributes } from '../../lib/platform/table/table.ts';

/** List prices in us-east-1, on demand, in millionths of a dollar for each unit. */
const PRICE = { write: 0.625, read: 0.125 };

export function sizeOf(item) {
  return Object.entries(item ?? {}).reduce(
    (sum, [name, value]) => sum + name.length + Buffer.byteLength(String(value)),
    0,
  );
}

/** Counts capacity as AWS bills it. dynalite leaves out failed conditions and indexes. */
export function capacityMeter() {
  const used = { requests: 0, writeUnits: 0, readUnits: 0 };
  return {
    /** For a failed condition, `after` is the item that was offered. */
    write(before, after, succeeded) {
      used.requests++;
      used.writeUnits += Math.max(1, Math.ceil(Math.max(sizeOf(before), sizeOf(after)) / 1024));
      for (const { pk, sk } of succeeded ? INDEXES.map(indexAttributes) : []) {
        if (before?.[pk] !== after?.[pk] || before?.[sk] !== after?.[sk])
          used.writeUnits += !!before?.[pk] + !!after?.[pk];
      }
    },
    read(items, isConsistent) {
      used.requests++;
      const bytes = items.reduce((sum, item) => sum + sizeOf(item), 0);
      used.readUnits += Math.max(1, Math.ceil(bytes / 4096)) * (isConsistent ? 1 : 0.5);
    },
    /** A consistent batch read, in which each key is billed by itself, found or not. */
    readEach(items, keyCount) {
      used.requests++;
      used.readUnits += items.reduce((sum, item) => sum + Math.ceil(sizeOf(item) / 4096), keyCount - items.length);
    },
    /** What was used since the last call, divided by `count`. */
    takePer(count) {
      const each = Object.fromEntries(Object.entries(used).map(([name, total]) => [name, total / count]));
      Object.assign(used, { requests: 0, writeUnits: 0, readUnits: 0 });
      return { ...each, microdollars: each.writeUnits * PRICE.write + each.readUnits * PRICE.read };
    },
  };
}

/** An in-memory table whose calls are counted. */
export function metered(table, meter) {
  const writing =
    (method) =>
    (key, ...rest) => {
      const before = table.peek(key);
      const result = table[method](key, ...rest);
      const after = table.peek(key);
      meter.write(before, after === before && method === 'put' ? key : after, after !== before);
      return result;
    };
  return {
    ...table,
    put: writing('put'),
    setIfAbsent: writing('setIfAbsent'),
    compareAndSet: writing('compareAndSet'),
    async get(key) {
      const item = await table.get(key);
      meter.read([item], true);
      return item;
    },
    async query(query, after) {
      const page = await table.query(query, after);
      meter.read(page.items, !query.index);
      return page;
    },
  };
}
