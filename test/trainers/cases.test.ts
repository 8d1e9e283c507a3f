import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { billedEveryWay } from './every-way.ts';

const folder = join(import.meta.dirname, '../cases/trainers');

/** What each honest trainer's log is charged, and the doubts that it raises. */
const BILLS = {
  'async-preempted': { charged: '400.00', doubts: [] },
  'async-short-run': { charged: '18.33', doubts: [] },
  'async-stragglers': { charged: '333.33', doubts: [] },
  // $1,000 is owed, but its clock was set back by a quarter of an hour.
  'clock-set-back': { charged: '975.00', doubts: ['clock_time 25.00'] },
  // $114 is owed. Its $75 of time and its last step's $2.40 of tokens are billed, and its other tokens are held.
  'smooth-curriculum': { charged: '77.40', doubts: ['running_totals 36.60'] },
  'validation-beside-training': { charged: '100.00', doubts: [] },
};

test('every log has its bill', () => {
  expect(readdirSync(folder).sort()).toEqual(Object.keys(BILLS).map((name) => `${name}.jsonl`));
});

test.each(Object.entries(BILLS))('%s is billed alike from a file, the queue and HTTP', async (name, bill) => {
  const lines = readFileSync(join(folder, `${name}.jsonl`), 'utf8')
    .trim()
    .split('\n');
  expect(await billedEveryWay({ events: lines.map((line) => JSON.parse(line)) })).toMatchObject(bill);
});
