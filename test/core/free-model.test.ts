import { expect, test } from 'vitest';
import { costsNothing } from '../../lib/core/pricing/free-model.ts';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';

const from = '2026-01-01';
const buyer = { projectId: 'proj-1', customerId: 'acme', asOf: Date.parse('2026-06-01') };
const price = (per_hour, fields = {}) => ({ from, per_hour, ...fields });
const list = (...prices) => ({ training: { base: prices } });
const tokens = (when) => ({ meters: { tokens: { per: 1000, prices: [{ from, price: '1', when }] } } });
const off = (percent) => ({ discounts: [{ from, percent }] });
const H100 = { when: { gpu: 'H100' } };

// biome-ignore format: a table
test.each([
  ['a price of zero', list(price('0.00')), undefined, true],
  ['a price of zero for each GPU', list({ from, per_gpu_hour: '0' }), undefined, true],
  ['the smallest price', list(price('0.000001')), undefined, false],
  ['a price of zero for any model', { training: { '*': [price(0)] } }, undefined, true],
  ['its own price, where any other is free', { training: { '*': [price(0)], base: [price(5)] } }, undefined, false],
  ['a full discount on graders alone', { ...list(price(5)), customers: { acme: { discounts: [{ from, percent: 100, applies_to: ['graders'] }] } } }, undefined, false],
  ['no price', {}, undefined, false],
  ['a free offer that has ended', list(price(5), price(0, { from: '2026-02-01', until: '2026-03-01' })), undefined, false],
  ['a price that has been cut to zero', list(price(5), price(0, { from: '2026-02-01' })), undefined, true],
  ['a free contract over a list price', { ...list(price(5), price(9, H100)), customers: { acme: list(price(0)) } }, undefined, true],
  ["another customer's free contract", { ...list(price(5)), customers: { other: list(price(0)) } }, undefined, false],
  ['a full discount', { ...list(price(5)), customers: { acme: off('100.0') } }, undefined, true],
  ['nearly a full discount', { ...list(price(5)), customers: { acme: off('99.99') } }, undefined, false],
  ['a full discount and a price in a contract', { customers: { acme: { ...list(price(5)), ...off(100) } } }, undefined, false],
  ['paid hardware that may yet be chosen', list(price(0), price(9, H100)), { region: 'eu' }, false],
  ['paid hardware that was chosen', list(price(0), price(9, H100)), { gpu: 'H100' }, false],
  ['paid hardware that was not chosen', list(price(0), price(9, H100)), { gpu: 'T4' }, true],
  ['a free price for other hardware only', list(price(0, H100)), { gpu: 'T4' }, false],
  ['a meter that names it', { ...list(price(0)), ...tokens({ model: 'base' }) }, undefined, false],
  ["a meter of the project's that names it", { ...list(price(0)), projects: { 'proj-1': tokens({ model: 'base' }) } }, undefined, false],
  ['a meter that names another model', { ...list(price(0)), ...tokens({ model: 'other' }) }, undefined, true],
])('whether a model with %s costs nothing', (_, written, dimensions, expected) => {
  const book = priceBookSchema.parse({ ...written, aliases: { 'base-2026': 'base' } });
  for (const model of ['base', 'base-2026']) expect(costsNothing(book, buyer, model, dimensions)).toBe(expected);
});
