import { expect, test } from 'vitest';
import { confined } from '../../lib/local/confined.ts';
import { adoptCurrency } from '../../lib/platform/table/stored-currency.ts';
import { functionSpecs } from '../../lib/platform/topology.ts';
import { inMemorySystem } from '../support/in-memory.ts';

test('off AWS too, a function is refused what its role would be, and is told where that is declared', async () => {
  const { table, queues } = confined('deliver-webhooks', inMemorySystem().services);
  await expect(table.put({ pk: 'key#1', sk: 'key' }, 'absent')).rejects.toThrow(/may not write key#1.*topology\.ts/);
  await expect(table.get({ pk: 'webhooks#1', sk: 'a' })).rejects.toThrow('may not read webhooks#1');
  await expect(table.query({ partition: 'webhooks' })).rejects.toThrow('may not call Query');
  await expect(queues.send('events', {})).rejects.toThrow('may not send to events');
  expect(await table.put({ pk: 'webhooks', sk: 'a' }, 'absent')).toBe(true);
});

test.each(['ingest', 'receive-events', 'bill-graders', 'recheck', 'api'])(
  '%s may be the first to run on a new deployment in euros',
  async (name) => {
    expect(await adoptCurrency(confined(name, inMemorySystem().services).table, 'eur')).toBeUndefined();
  },
);

test.each(['deliver-webhooks', 'send-to-stripe'])(
  '%s, which calls other hosts, cannot write an invoice',
  async (name) => {
    const { table } = confined(name, inMemorySystem().services);
    for (const pk of ['books#proj-1', 'lines#1', 'invoices#1', 'ledger#proj-1'])
      await expect(table.put({ pk, sk: 'invoice#000001' }, 'absent')).rejects.toThrow(`may not write ${pk}`);
  },
);

test('no function may send to its own queue', () => {
  expect(functionSpecs().filter(([, { trigger, sendsTo }]) => sendsTo.includes(trigger.queue))).toEqual([]);
});
