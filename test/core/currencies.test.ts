import { expect, test } from 'vitest';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { moneyText } from '../../lib/core/wording.ts';
import { amountIn } from '../../lib/platform/http/fields.ts';
import { aJob, billOf, minutes } from '../support/story.ts';

const bookIn = (currency) =>
  priceBookSchema.parse({ currency, training: { 'o4-mini': [{ from: '2026-01-01', per_hour: '2000' }] } });

test.each([
  ['JPY', '667', '¥667', '900'],
  ['eur', '666.67', '€666.67', '900.99'],
  ['kwd', '666.667', '666.667 KWD', '900.999'],
  ['iqd', '666.667', '666.667 IQD', '900.999'],
])('a bill in %s is rounded to its own places, and its limit down to them', (code, amount, text, spend_limit) => {
  const currency = code.toLowerCase();
  const job = aJob('job', { spend_limit: '900.999' }).trains(minutes(20)).succeeds();
  expect(billOf(job, { book: bookIn(code) })).toMatchObject({
    billing: { currency, charged: amount, spend_limit },
    charges: [{ currency, amount }],
  });
  expect(moneyText(amount, currency)).toBe(text);
});

test('a book in no known currency is refused', () => {
  expect(() => bookIn('dollars')).toThrow(/ISO 4217/);
});

test('money in words is grouped and never rounded', () => {
  expect([moneyText(-123_456n, 'usd'), moneyText('0.025', 'usd'), moneyText('15000.00', 'jpy')]).toEqual([
    '-$1,234.56',
    '$0.025',
    '¥15,000',
  ]);
});

test("a request's amount is written in the currency's places, and a finer one is refused", () => {
  expect([amountIn('500.00', 'jpy', 'amount'), amountIn('-1.50', 'kwd', 'amount')]).toEqual(['500', '-1.500']);
  expect(() => amountIn('0.50', 'jpy', 'amount')).toThrow(`amount ("0.50") has more decimal places than jpy's 0.`);
});
