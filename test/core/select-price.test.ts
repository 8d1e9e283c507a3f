import { expect, test } from 'vitest';
import { discountsOf } from '../../lib/core/pricing/discounts.ts';
import { mergeBooks } from '../../lib/core/pricing/merge.ts';
import { bookPartSchema, priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { selectPrice } from '../../lib/core/pricing/select-price.ts';

const buyer = { projectId: 'proj-1', customerId: 'acme', asOf: Date.parse('2026-06-01') };
const price = (per_hour, fields = {}) => ({ from: '2026-01-01', per_hour, ...fields });
const list = (...prices) => ({ training: { base: prices } });
const H100 = { when: { gpu: 'H100' } };
const EU = { when: { region: 'eu' } };

function chosen(book, usage = {}) {
  const inherited = { model: 'base', gpu: 'H100', region: 'eu' };
  const parsed = book.training instanceof Map ? book : priceBookSchema.parse(book);
  const found = selectPrice(parsed, buyer, { section: 'training', name: 'base', inherited, ...usage });
  return found.reason ?? `${found.source} ${Number(found.rates.per_hour)}`;
}

// biome-ignore format: a table
test.each([
  ['the project before the customer', { ...list(price(1)), customers: { acme: list(price(2)) }, projects: { 'proj-1': list(price(3)) } }, 'project 3'],
  ['the customer before the list, however exact that is', { ...list(price(1, H100)), customers: { acme: list(price(2)) } }, 'customer 2'],
  ['the list where the contract has no match', { ...list(price(1)), customers: { acme: list(price(2, { when: { gpu: 'B200' } })) } }, 'list 1'],
  ['the list once the contract has ended', { ...list(price(1)), projects: { 'proj-1': list(price(2, { until: '2026-06-01' })) } }, 'list 1'],
  ["no one else's contract", { ...list(price(1)), customers: { 'proj-1': list(price(2)) }, projects: { acme: list(price(3)) } }, 'list 1'],
  ['more "when" keys before a later "from"', list(price(1, H100), price(2, { from: '2026-05-01' })), 'list 1'],
  ['a price whose "when" was typed with a stray space', list(price(1), price(2, { when: { gpu: 'H100 ' } })), 'list 2'],
  ['the latest "from" among as many keys', list(price(1, H100), price(2, { ...EU, from: '2026-05-01' })), 'list 2'],
  ['the older price again once an offer has ended', list(price(1), price(2, { from: '2026-02-01', until: '2026-03-01' })), 'list 1'],
  ['a price in force before a more exact one that is not yet', list(price(1), price(2, { ...H100, from: '2026-07-01' })), 'list 1'],
  ['the earliest that matches, where none has begun', list(price(1, { when: { gpu: 'B200' } }), price(2, { from: '2026-07-01' }), price(3, { ...H100, from: '2026-08-01' })), 'list 2'],
  ['the price for both, which settles a tie', list(price(1, H100), price(2, EU), price(3, { when: { gpu: 'H100', region: 'eu' } })), 'list 3'],
])('takes %s', (_, book, expected) => {
  expect(chosen(book)).toBe(expected);
});

// biome-ignore format: a table
test.each([
  [{}, 'The price book has no price for training model base.'],
  [list(price(1, { when: { gpu: 'B200', disk: 'ssd' } })), 'The price book has no price for training model base with no disk, gpu=H100. It has prices for disk=ssd, gpu=B200.'],
  [list(price(1, { until: '2026-06-01' }), price(2, { from: '2026-07-01' })), "The price book has no price for training model base as of the job's creation: its price ended on 2026-06-01."],
  [list(price(1), price(2, H100), price(3, EU)), 'Two prices of training model base tie: one for gpu=H100 and one for region=eu. Add a price for gpu=H100, region=eu.'],
])('says why there is no price (%#)', (book, reason) => {
  expect(chosen(book)).toBe(reason);
});

test("a price must name each of an entry's own dimensions, which come before those it inherits", () => {
  const book = list(price(1), price(2, { when: { gpu: 'B200' } }));
  expect(chosen(book, { own: { gpu: 'B200' } })).toBe('list 2');
  expect(chosen(book, { own: { tier: 'flex' } })).toMatch(/no price .* with gpu=H100, tier=flex/);
  expect(chosen(book, { own: { constructor: 'x' } })).toMatch(/no price/);
});

test("an alias stands for its model, in the name and in a price's model", () => {
  const book = { ...list(price(1), price(2, { when: { model: 'base' } })), aliases: { b: 'base' } };
  expect(chosen(book, { name: 'b', inherited: { model: 'b' } })).toBe('list 2');
});

test('the largest discount in force applies, by its value', () => {
  const discounts = [
    { from: '2026-01-01', percent: '9.5' },
    { from: '2026-01-01', percent: 12.5 },
    { from: '2026-01-01', until: '2026-06-01', percent: '50' },
    { from: '2026-06-02', percent: '60' },
  ];
  const book = priceBookSchema.parse({ customers: { acme: { discounts } } });
  expect(discountsOf(book, buyer)).toEqual({ training: '12.5', graders: '12.5', meters: '12.5' });
  expect(discountsOf(book, { ...buyer, customerId: 'other' })).toEqual({});
});

const merged = (book, ...parts) =>
  mergeBooks(priceBookSchema.parse(book), ...parts.map((part) => bookPartSchema.parse(part)));

test('for one "from" and "when" the last part wins, and all else stays', () => {
  const book = merged(
    { ...list(price(1), price(2, H100)), lost_work: 'billed' },
    list(price(3, H100)),
    list(price(4, H100)),
  );
  expect([chosen(book), chosen(book, { inherited: {} }), book.lost_work]).toEqual(['list 4', 'list 1', 'billed']);
});

test('a part ends a discount by giving its "from" again', () => {
  const discount = (fields) => ({
    customers: { acme: { discounts: [{ from: '2026-01-01', percent: '20', ...fields }] } },
  });
  expect(discountsOf(merged(discount(), discount({ until: '2026-03-01' })), buyer)).toEqual({});
});

test("a file that later makes an alias of a part's name does not hide the part's price", () => {
  expect(chosen(merged({ training: { other: [price(1)] }, aliases: { base: 'other' } }, list(price(2))))).toBe(
    'list 2',
  );
});

const any = (...prices) => ({ training: { '*': prices } });
const both = (own, ofAny) => ({ training: { base: [own], '*': [ofAny] } });
const ENDED = { until: '2026-03-01' };
const B200 = { when: { gpu: 'B200' } };

// biome-ignore format: a table
test.each([
  ['a model with no price of its own', any(price(1), price(2, H100)), 'list 2'],
  ['an alias of such a model', { ...any(price(1), price(2, { when: { model: 'real' } })), aliases: { base: 'real' } }, 'list 2'],
  ["a contract's before the list's", { ...any(price(1)), customers: { acme: any(price(2)) } }, 'customer 2'],
  ["a project's before the customer's", { customers: { acme: any(price(2)) }, projects: { 'proj-1': any(price(3)) } }, 'project 3'],
  ['an own price with fewer conditions', both(price(5), price(1, H100)), 'list 5'],
  ["an own list price, under a contract's", { ...list(price(5)), customers: { acme: any(price(2)) } }, 'list 5'],
  ['an own price that has ended', both(price(5, ENDED), price(1)), 'list 1'],
  ['an own price that has not begun', both(price(5, { from: '2026-07-01' }), price(1)), 'list 1'],
  ["a contract's own price for other hardware", { ...any(price(1)), customers: { acme: list(price(5, B200)) } }, 'list 1'],
  ['an own list price for other hardware', both(price(5, B200), price(1)), 'The price book has no price for training model base with gpu=H100. It has prices for gpu=B200.'],
  ['other hardware than it is for', any(price(1, B200)), 'The price book has no price for training model base with gpu=H100. It has prices for gpu=B200.'],
])('the price of any model, and %s', (_, book, expected) => {
  expect(chosen(book)).toBe(expected);
});
