import { parse } from 'csv-parse/sync';
import { afterAll, expect, test } from 'vitest';
import { aJob, at, hours } from '../support/story.ts';
import { startSystem } from '../support/system.ts';
import { beside } from './command.ts';

const system = await startSystem({ now: '2026-01-20T00:00:00Z' });
const operator = beside(system);
afterAll(() => system.stop());

const crashed = (id, created) => aJob(id, created).starts().trains(hours(1)).trains(hours(2)).crashes(at(1, 1));
const rolledBack = crashed('first')
  .restartsFrom(at(1, 1))
  .trains(hours(1))
  .restartsFrom(at(1, 1), { caused_by: 'customer' });
await system.send([...rolledBack.events, ...crashed('second', { project_id: 'proj-2', model: '=1+1' }).events]);
await system.idle();

test('lost-work adds up the hours and their price', async () => {
  const { stdout } = await operator.cli('lost-work', '--month', '2026-01');
  expect(stdout).toMatch(/proj-1 +o4-mini-2025-04-16 +customer +1 +1\.00 +\$100\.00 +\$0\.00 +\$100\.00/);
  expect(stdout).toMatch(/Total +5\.00 +\$300\.00 +\$200\.00 +\$100\.00/);
});

test("an open month's lost work is exported, with a model's name as text", async () => {
  const { stdout } = await operator.cli('export', '--month', '2026-01', '--report', 'lost_work');
  expect(parse(stdout, { columns: true, bom: true })).toMatchObject([
    { customer_id: 'proj-1', reason: 'crash', seconds: '7200', free_amount: '200.00', billed_amount: '0.00' },
    { customer_id: 'proj-1', reason: 'customer', seconds: '3600', free_amount: '0.00', billed_amount: '100.00' },
    { customer_id: 'proj-2', model: "'=1+1", hours: '2.00', amount: '0.00' },
  ]);
});
