import { expect, test } from 'vitest';
import { addMonths } from '../../lib/core/months.ts';
import { dollars, duration, negated, sum } from '../../lib/dashboard/page/format.ts';
import { typedAmount, typedNumber } from '../../lib/dashboard/page/typed.ts';

test.each([
  ['0.00', '$0.00'],
  ['-0.05', '−$0.05'],
  ['0.025', '$0.025'],
  ['900719925474099.93', '$900,719,925,474,099.93'],
])('%s reads %s', (amount, text) => expect(dollars(amount)).toBe(text));

test('amounts add up exactly, beyond what a float holds', () => {
  expect(sum('0.10', '0.20', '-0.30')).toBe('0.00');
  expect(sum('900719925474099.93', '0.01')).toBe('900719925474099.94');
  expect([sum('-0.05', '0.01'), negated('0.00'), negated('-1.50')]).toEqual(['-0.04', '0.00', '1.50']);
});

test('a duration is exact to the second, and a refund of time is negative', () => {
  expect([0, 3600, 7509, -61].map(duration)).toEqual(['0s', '1h', '2h 5m 9s', '−1m 1s']);
});

test("months go over a year's end", () => {
  expect([addMonths('2026-01', -1), addMonths('2026-12', 1)]).toEqual(['2025-12', '2027-01']);
});

test('an amount may be typed as the page shows it, and an ambiguous one goes to the API unchanged', () => {
  const typed = [' $1,250.50 ', '−$5.00', '20', '1,250', '12,50', '1.250,00'];
  expect(typed.map(typedAmount)).toEqual(['1250.50', '-5.00', '20', '1,250', '12,50', '1.250,00']);
});

test('a count may have commas between its thousands, and nowhere else', () => {
  const typed = ['120,000', '1.5', '', '1,5', '0,500', '0x10'];
  expect(typed.map(typedNumber)).toEqual([120_000, 1.5, undefined, '1,5', '0,500', '0x10']);
});
