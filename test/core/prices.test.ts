import { expect, test } from 'vitest';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { aJob, billOf, hours, tokens } from '../support/story.ts';

const rate = (from, per_hour) => ({ from, per_hour });
const anHourUnder = (list, own) => {
  const projects = own && { 'proj-1': { training: { 'o4-mini': own } } };
  const book = priceBookSchema.parse({ training: { 'o4-mini': list }, projects });
  return billOf(aJob().trains(hours(1)).succeeds(), { book }).billing.charged;
};

test('the price in force when the job was created applies, in whatever order the book lists them', () => {
  expect(anHourUnder([rate('2026-01-05T00:00:01Z', '3'), rate('2026-01-05', '2'), rate('2025-01-01', '1')])).toBe(
    '2.00',
  );
});

test("a job created before any price gets the model's earliest", () => {
  expect(anHourUnder([rate('2028-01-01', '3'), rate('2027-01-01', '2')])).toBe('2.00');
});

test("a project's own price comes before the list's, from the day that it starts", () => {
  expect(anHourUnder([rate('2026-01-01', '100')], [rate('2025-01-01', '80')])).toBe('80.00');
  expect(anHourUnder([rate('2026-01-01', '100')], [rate('2026-02-01', '80')])).toBe('100.00');
});

test('a price of zero is a price, and a model without one is held', () => {
  expect(anHourUnder([rate('2026-01-01', '0')])).toBe('0.00');
  const job = billOf(aJob('job', { model: 'constructor' }).trains(hours(1), tokens('gpt-4o', 1_000_000)).succeeds());
  expect(job.billing).toMatchObject({
    state: 'held',
    charged: '2.50',
    held: [expect.stringContaining('training model constructor')],
  });
});

test('half a cent rounds up, once for the line', () => {
  const charged = (count) => billOf(aJob().trains(0, tokens('gpt-4o', count)).succeeds()).billing.charged;
  expect([charged(1999), charged(2000)]).toEqual(['0.00', '0.01']);
});

test('the largest counts stay exact, and a tiny unit price is shown in full', () => {
  const graders = Array(16).fill({
    model: 'gpt-4.1-nano',
    prompt_tokens: 1e9,
    cached_tokens: 1e9 - 1,
    completion_tokens: 1e9,
  });
  const job = aJob();
  for (let step = 0; step < 1000; step++) job.trains(0, { graders });
  expect(billOf(job.succeeds()).charges).toMatchObject([
    { cached_tokens: 15_999_999_984_000, amount: '6800000.00', unit_prices: { cached: '0.025' } },
  ]);
});
