import { expect, test } from 'vitest';
import { HOUR_MS } from '../../lib/core/time.ts';
import { aCharge } from '../invoices/office.ts';
import { afterClosing, STATUS } from './after-closing.ts';

const charges = (amounts, currency = 'usd') =>
  amounts.map((amount, i) => aCharge(`j${i}`, '2026-01-10', amount, { currency }));

test('a taxed invoice with credit and a correction goes through, with the right total', async () => {
  const customer = { customer_id: 'cus_A', automatic_tax: true };
  const { office, stripe, deliver } = await afterClosing({
    charges: charges(['20.00', '100.00']).concat(aCharge('j0', '2026-01-11', '-5.00', { sequence: 2, model: 'other' })),
    customer,
    credit: '30.01',
  });
  await deliver();
  const items = [
    { amount: 0, tax_behavior: 'exclusive' },
    { amount: 8499, description: expect.stringContaining('($100.00, less $15.01 of credit and corrections)') },
  ];
  expect([stripe.all(), await office.attention()]).toMatchObject([[{ status: 'open', total: 10_199, items }], []]);
});

test.each([
  ['eur', ['10.01', '0.50'], 1051],
  ['jpy', ['1200', '34'], 1234],
  ['huf', ['1200.45'], 120_045],
  ['cop', ['2000000.00'], 200_000_000],
  ['usd', ['1500000.00'], 150_000_000],
  ['isk', ['1200'], 120_000],
  ['ugx', ['1200'], 120_000],
  ['mga', ['100.60', '100.60'], 201],
  ['kwd', ['1.127', '1.127'], 2250],
])('%s %j is %i in Stripe', async (currency, amounts, total) => {
  const { office, stripe, deliver } = await afterClosing({ charges: charges(amounts, currency) });
  await deliver();
  expect([stripe.all(), await office.attention()]).toMatchObject([[{ status: 'open', total, form: { currency } }], []]);
});

test('a total that no payment holds stays a draft, and is flagged until it is finalized by hand', async () => {
  const { office, stripe, deliver, later } = await afterClosing({ charges: charges(['15000000000.00']) });
  await deliver();
  expect(stripe.all()).toMatchObject([{ status: 'draft' }]);
  expect(await office.attention()).toMatchObject([{ reason: expect.stringContaining('at most $9,999,999,999.99') }]);

  Object.assign(stripe.all()[0], { status: 'open', amount_due: 15e11, amount_remaining: 15e11 });
  await later(HOUR_MS);
  expect([await office.get(STATUS), await office.attention()]).toMatchObject([{ status: 'sent' }, []]);
});

test('a total that is too small to charge is deferred, and not sent', async () => {
  const { office, deliver } = await afterClosing({ charges: charges(['0.30']) });
  await deliver();
  expect(await office.get(STATUS)).toMatchObject({ status: 'deferred' });
});
