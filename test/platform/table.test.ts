import { afterAll, describe, expect, test } from 'vitest';
import { ensureTable, localDynamoClient, startTableEngine } from '../../lib/local/table-engine.ts';
import { dynamoTable } from '../../lib/platform/table/dynamo-table.ts';
import { firstItems, inIndex, itemsOf } from '../../lib/platform/table/table.ts';
import { mapToTheirEnd } from '../../lib/platform/to-their-end.ts';
import { memoryTable } from '../support/memory-table.ts';

const engine = await startTableEngine();
const client = localDynamoClient(engine.endpoint);
await ensureTable(client, 'contract');
afterAll(() => engine.stop());

describe.each([
  ['DynamoDB', dynamoTable(client, 'contract')],
  ['memory', memoryTable()],
])('the table in %s', (_, table) => {
  const all = (query) => Array.fromAsync(itemsOf(table, query));
  const sortKeys = async (query) => (await all(query)).map(({ sk }) => sk);

  test('puts an item once where it must be absent', async () => {
    const key = { pk: 'once', sk: 'a' };
    expect(await table.get(key)).toBeUndefined();
    expect(await table.put({ ...key, value: 'first' }, 'absent')).toBe(true);
    expect(await table.put({ ...key, value: 'second' }, 'absent')).toBe(false);
    expect(await table.get(key)).toEqual({ ...key, value: 'first' });
  });

  test('replaces a whole item only on the version that it has', async () => {
    const key = { pk: 'versioned', sk: 'a' };
    const on = (equals) => ({ attribute: 'version', equals });
    expect(await table.put({ ...key, version: '2' }, on('1'))).toBe(false);
    await table.put({ ...key, version: '1', old: 'x' }, 'absent');
    expect(await table.put({ ...key, version: '3' }, on('2'))).toBe(false);
    expect(await table.put({ ...key, version: '2' }, on('1'))).toBe(true);
    expect(await table.get(key)).toEqual({ ...key, version: '2' });
  });

  test('sets only what an item lacks, and tells what it held', async () => {
    const key = { pk: 'filled', sk: 'a' };
    expect(await table.setIfAbsent(key, { 1: 'one' })).toBeUndefined();
    expect(await table.setIfAbsent(key, { 1: 'other', 2: 'two' })).toEqual({ ...key, 1: 'one' });
    expect(await table.get(key)).toEqual({ ...key, 1: 'one', 2: 'two' });
  });

  test('changes one attribute only from the value that it has', async () => {
    const key = { pk: 'swapped', sk: 'a' };
    expect(await table.compareAndSet(key, 'x', 'old', 'new')).toBe(false);
    await table.setIfAbsent(key, { x: 'old', y: 'kept' });
    expect(await table.compareAndSet(key, 'x', 'other', 'new')).toBe(false);
    expect(await table.compareAndSet(key, 'x', 'old', 'new')).toBe(true);
    expect(await table.get(key)).toEqual({ ...key, x: 'new', y: 'kept' });
  });

  test('reads a range, both ends included, either way and page by page', async () => {
    for (const sk of ['d', 'b#1', 'a', 'c', 'b', 'B']) await table.put({ pk: 'range', sk }, 'absent');
    expect(await sortKeys({ partition: 'range', pageSize: 2 })).toEqual(['B', 'a', 'b', 'b#1', 'c', 'd']);
    expect(await sortKeys({ partition: 'range', between: ['a', 'b'] })).toEqual(['a', 'b']);
    expect(await sortKeys({ partition: 'range', between: ['b', 'c'], descending: true, pageSize: 1 })).toEqual([
      'c',
      'b#1',
      'b',
    ]);
    expect(await firstItems(table, { partition: 'range' }, 2)).toHaveLength(2);
    await expect(all({ partition: 'range', between: ['c', 'a'] })).rejects.toThrow();
  });

  test('an index holds the keys of the items that have its attributes now', async () => {
    const item = (pk, sort) => ({ pk, sk: 's', version: '1', data: 'x', ...(sort && inIndex('due', 'shard', sort)) });
    for (const [pk, sort] of [
      ['i1', '3'],
      ['i2', '1'],
      ['i3', '2'],
      ['i4', undefined],
      ['i5', '2'],
    ]) {
      await table.put(item(pk, sort), 'absent');
    }
    await table.put(item('i1', '0'), { attribute: 'version', equals: '1' });
    await table.put(item('i2', undefined), { attribute: 'version', equals: '1' });

    const found = await all({ index: 'due', partition: 'shard', between: ['0', '2'], pageSize: 1 });
    expect(found[0]).toEqual({ pk: 'i1', sk: 's', duePk: 'shard', dueSk: '0' });
    expect(found.map(({ pk }) => pk).sort()).toEqual(['i1', 'i3', 'i5']);
  });

  test('refuses an item of over 400 KB', async () => {
    await expect(table.put({ pk: 'large', sk: 'a', data: 'é'.repeat(410_000) }, 'absent')).rejects.toThrow(/size/);
  });
});

test('reads that are asked for together share requests, and keys that DynamoDB leaves unprocessed are read again', async () => {
  const counting = localDynamoClient(engine.endpoint);
  const sizes = [];
  counting.middlewareStack.add(
    (next) => async (args) => {
      const { Keys } = args.input.RequestItems.contract;
      sizes.push(Keys.length);
      const unread = Keys.splice(60);
      const result = await next(args);
      result.output.UnprocessedKeys = unread.length > 0 ? { contract: { Keys: unread } } : {};
      return result;
    },
    { step: 'initialize' },
  );
  const keys = Array.from({ length: 110 }, (_, index) => ({ pk: `batch-${index}`, sk: 's' }));
  for (const key of keys.slice(1)) await dynamoTable(client, 'contract').put(key, 'absent');

  const table = dynamoTable(counting, 'contract');
  expect(await Promise.all([keys[1], ...keys].map(table.get))).toEqual([keys[1], undefined, ...keys.slice(1)]);
  expect(sizes).toEqual([100, 10, 40]);
});

test('reads share a request even if other promises come between them', async () => {
  const sizes = [];
  const counting = {
    async send({ input }) {
      sizes.push(input.RequestItems.t.Keys.length);
      return {};
    },
  };
  const keys = ['a', 'b', 'c', 'd'].map((pk) => ({ pk, sk: 's' }));
  await mapToTheirEnd(keys, dynamoTable(counting, 't').get, { concurrency: 4 });
  expect(sizes).toEqual([4]);
});

test('a table that keeps leaving keys unprocessed is given longer each time', async () => {
  const askedAt = [];
  const throttling = {
    async send({ input }) {
      askedAt.push(performance.now());
      return { UnprocessedKeys: { t: { Keys: input.RequestItems.t.Keys.slice(1) } } };
    },
  };
  await Promise.all(['a', 'b', 'c', 'd'].map((pk) => ({ pk, sk: 's' })).map(dynamoTable(throttling, 't').get));
  expect(askedAt.slice(1).map((at, i) => at - askedAt[i] > 20 * 2 ** i)).toEqual([true, true, true]);
});
