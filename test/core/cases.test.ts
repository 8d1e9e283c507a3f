import { expect, test } from 'vitest';
import { builtInPriceBook } from '../../lib/core/pricing/price-book.ts';
import { admit, billLog } from '../../lib/core/settlement/bill.ts';
import { readEvent } from '../../lib/input/event.ts';
import { CASES } from '../support/cases.ts';

test.each(CASES)('$name: $story', ({ events, args, jobs, refused_lines }) => {
  const log = new Map();
  const refused = events.flatMap((value, index) => (admit(log, readEvent(value).event) ? [index + 1] : []));
  const bills = billLog(log, {
    book: builtInPriceBook(),
    now: Date.parse('2026-06-01'),
    gradersBilled: args.includes('each_settlement') ? 'each_settlement' : 'after_training',
    ...(args.includes('--reconcile') && { giveUpAfterMs: 0 }),
  });
  expect([...bills].map(({ job, charges }) => ({ ...job, charges }))).toMatchObject(jobs);
  expect(refused).toEqual(refused_lines);
});
