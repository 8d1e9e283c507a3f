import { expect, test } from 'vitest';
import { postpaidCrowds } from '../bench/crowds.ts';
import { journalCosts } from '../bench/long-journal.ts';

test('jobs of one customer that end, are refunded or are corrected all at once share one invoice or credit note', async () => {
  const all = { failed: 0, invoices: 1 };
  expect(await postpaidCrowds(40)).toMatchObject({ 'jobs end': all, refunds: all, corrections: all });
});

test('a balance costs the same to read after three years of unpaid invoices as after a month', async () => {
  const costs = await journalCosts(36, false);
  for (const [short, long] of [costs['GET balance'], costs["settling's read"]])
    expect(long).toMatchObject({ requests: short.requests, readUnits: short.readUnits });
});
