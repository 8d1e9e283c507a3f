import { expect, test } from 'vitest';
import { readUsageRecord, writeUsageRecord } from '../../lib/accounts/usage/record.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';

test("a customer's usage record is stored and read whole, even where one item could not hold it", async () => {
  const [table, random] = [memoryTable(), seeded(1)];
  const totals = Array.from({ length: 30_000 }, (_, index) => ({
    projectId: `proj-${Math.floor(index / 10)}`,
    month: '2026-01',
    price: `meter-${index % 10}`,
    charged: String(random.int(1, 2 ** 30)),
    uncharged: { '2026-01-05': String(random.int(1, 2 ** 30)) },
  }));
  const record = { totals, charged: [], unfoldedFrom: 'batch#', keptFrom: '', outbox: [] };
  expect(await writeUsageRecord(table, 'acme', record, 0)).toBe(true);
  expect(await readUsageRecord(table, 'acme')).toEqual({ data: record, version: 1 });
  expect(Math.max(...table.items().map((item) => JSON.stringify(item).length))).toBeLessThan(100_000);
});
