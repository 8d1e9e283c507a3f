import { expect, test } from 'vitest';
import { chargeSchema } from '../../lib/core/settlement/charge.ts';
import { billEvents } from '../../lib/exports/core.ts';
import { aShop, METERS, used } from './shop.ts';

test('a day is charged once it has ended, with one charge for each price', async () => {
  const shop = await aShop();
  await shop.send([used('a', '2026-03-04T10', { calls: 2, storage: 250 }), used('b', '2026-03-04T11', { calls: 3 })]);
  await shop.reconcileOn('2026-03-04T23:59:59Z');
  expect(await shop.ledger()).toEqual([]);
  expect((await shop.get('/billing/usage')).data).toMatchObject([
    { day: '2026-03-04', meter: 'calls', quantity: 5, amount: '5.00' },
    { day: '2026-03-04', meter: 'storage', quantity: 250, amount: '1.00' },
  ]);
  expect(await shop.get('/billing/costs')).toMatchObject({ total: '0.00', accrued: '6.00' });

  await shop.reconcileOn('2026-03-05T00:00:00Z');
  const charges = await shop.ledger();
  expect(charges.map((charge) => chargeSchema.parse(charge))).toEqual(charges);
  expect(charges).toMatchObject([
    { id: 'ch-usage!proj-1-1', kind: 'metered', job_id: null, model: null, quantity: 5, amount: '5.00' },
    { id: 'ch-usage!proj-1-2', created_at: Date.parse('2026-03-04T23:59:59Z') / 1000, amount: '1.00' },
  ]);
  expect(await shop.get('/billing/costs?group_by=job')).toMatchObject({
    total: '6.00',
    accrued: '0.00',
    data: [{ key: 'usage!proj-1', metered: '6.00' }],
  });
  expect((await shop.get('/fine_tuning/jobs')).data).toEqual([]);
});

test("days are rounded on the month's running total, and `bill` gives the same charges", async () => {
  const events = ['03-28', '03-29', '03-30', '03-31', '04-01'].map((day) =>
    used(day, `2026-${day}T10`, { storage: 1 }),
  );
  const shop = await aShop();
  for (const event of events) {
    await shop.reconcileOn(event.time);
    await shop.send([event]);
  }
  await shop.reconcileOn('2026-04-02');
  expect((await shop.ledger()).map(({ amount }) => amount)).toEqual(['0.00', '0.01', '0.00', '0.01', '0.00']);
  expect(billEvents(events.toReversed(), { priceBook: { meters: METERS } }).usage_charges).toEqual(await shop.ledger());
});

test("an event takes the price in force at its time, its model's price, and the customer's discount", async () => {
  const shop = await aShop(
    { now: '2026-03-21' },
    { customers: { 'proj-1': { discounts: [{ from: '2026-03-20T12:30:00Z', percent: '10' }] } } },
  );
  await shop.send([
    used('a', '2026-03-20T11', { calls: 1 }),
    used('b', '2026-03-20T11', { calls: 1 }, { model: 'small' }),
    used('c', '2026-03-20T11', { calls: 1 }, { model: 'big' }),
    used('d', '2026-03-20T12', { calls: 10 }),
    used('e', '2026-03-20T13', { calls: 10 }),
  ]);
  await shop.reconcile();
  const lines = (await shop.ledger()).map(({ model, quantity, amount }) => `${model} ${quantity} ${amount}`);
  expect(lines.sort()).toEqual(['big 1 5.00', 'null 10 18.00', 'null 10 20.00', 'null 2 2.00']);
});

test('a correction after the invoice goes on a credit note, and late usage on the next invoice', async () => {
  const shop = await aShop();
  await shop.send([used('a', '2026-03-04T10', { calls: 10 })]);
  await shop.reconcileOn('2026-04-05');
  await shop.send([used('a', '2026-04-04T10', { calls: 4 }, { revision: 1 })]);
  await shop.reconcileOn('2026-04-06');
  await shop.send([used('b', '2026-03-04T11', { calls: 1 }), used('c', '2026-04-05T11', { calls: 1 })]);
  await shop.reconcileOn('2026-05-05');

  const invoices = await Promise.all([1, 2, 3].map((n) => shop.get(`/billing/invoices/inv-proj-1-000${n}`)));
  expect(invoices).toMatchObject([
    {
      month: '2026-03',
      total: '10.00',
      lines: [{ description: 'calls: 10 calls at $1.00 each', statement_url: null }],
    },
    { credit_note: true, subtotal: '-6.00', set_against: [{ invoice_id: 'inv-proj-1-0001', part: 'due' }] },
    {
      total: '3.00',
      lines: [
        {
          reason: 'adjustment',
          corrects: ['ch-usage!proj-1-1'],
          belongs_to: '2026-03',
          corrects_invoices: ['inv-proj-1-0001'],
        },
        { reason: 'period_end', belongs_to: '2026-04', amount: '2.00' },
      ],
    },
  ]);
  const page = await shop.get('/billing/invoices/inv-proj-1-0003/lines?after=ch-usage!proj-1-3');
  expect(page.data.map(({ id }) => id)).toEqual(['ch-usage!proj-1-4']);
  expect(await shop.balance()).toMatchObject({ due: '7.00', uninvoiced: '0.00', accrued: '0.00' });
});

test("the record forgets old months, and very late usage is still rounded on its month's total", async () => {
  const shop = await aShop();
  await shop.send([used('a', '2026-03-03T10', { storage: 1 })]);
  for (const month of ['04', '05', '06', '07']) {
    await shop.reconcileOn(`2026-${month}-10`);
    await shop.send([used(month, `2026-${month}-09T10`, { calls: 1 })]);
  }
  await shop.reconcileOn('2026-07-11');
  const { totals } = JSON.parse(shop.services.table.peek({ pk: 'usage#proj-1', sk: 'record' }).data);
  expect(totals.map(({ month }) => month)).toEqual(['2026-06', '2026-07']);
  await shop.send([used('b', '2026-03-04T10', { storage: 1 })]);
  await shop.reconcileOn('2026-07-12');
  expect((await shop.charged()).slice(0, 2)).toEqual(['03-03 period_end 0.00', '03-04 period_end 0.01']);
});

test('usage stays with the customer that had the project at its time', async () => {
  const shop = await aShop();
  await shop.post('/billing/customers', { id: 'north', name: 'North', project_ids: ['proj-1'] });
  shop.goTo('2026-03-05T12:00:00Z');
  await shop.post('/billing/customers', { id: 'south', name: 'South', project_ids: ['proj-1'], move_from: 'north' });
  shop.goTo('2026-03-05T20:00:00Z');
  await shop.send([
    used('a', '2026-03-01T10', { calls: 1 }),
    used('b', '2026-03-05T11', { calls: 2 }),
    used('c', '2026-03-05T13', { calls: 4 }),
  ]);
  await shop.reconcileOn('2026-03-06');
  // A revision that changes only the time moves the usage.
  await shop.send([used('b', '2026-03-05T14', { calls: 2 }, { revision: 1 })]);
  await shop.reconcile();
  expect(await shop.charged('north')).toEqual([
    '03-01 period_end 1.00',
    '03-05 period_end 2.00',
    '03-05 adjustment -2.00',
  ]);
  expect(await shop.charged('south')).toEqual(['03-05 period_end 4.00', '03-05 adjustment 2.00']);
  expect((await shop.get('/billing/projects/proj-1/spend_limit')).spend).toBe('7.00');
});

test('a long history of many prices is charged in full', async () => {
  const meters = Object.fromEntries(Array.from({ length: 32 }, (_, n) => [`m${n}`, METERS.storage]));
  const shop = await aShop({ now: '2026-07-25', settings: {} }, { meters });
  shop.services.settings = { ...shop.services.settings, closeAfterSeconds: 400 * 86_400 };
  const quantities = Object.fromEntries(Object.keys(meters).map((meter) => [meter, 250]));
  const days = Array.from({ length: 201 }, (_, n) => new Date(Date.UTC(2026, 0, 1 + n)).toISOString().slice(0, 10));
  await shop.send(days.map((day) => used(day, `${day}T10`, quantities)));
  await shop.reconcile();
  expect(await shop.balance()).toMatchObject({ uninvoiced: `${201 * 32}.00`, accrued: '0.00' });
}, 120_000);

test('totals past 2^53 lose no digit', async () => {
  const shop = await aShop();
  await shop.send(Array.from({ length: 1001 }, (_, n) => used(`e${n}`, '2026-03-03T10', { calls: 10 ** 13 - 1 })));
  await shop.reconcile();
  expect(await shop.ledger()).toMatchObject([{ quantity: '10009999999998999', amount: '10009999999998999.00' }]);
});

test('a project that paid for itself between two customers keeps the usage of that time', async () => {
  const shop = await aShop();
  await shop.post('/billing/customers', { id: 'north', name: 'North', project_ids: ['proj-1'] });
  shop.goTo('2026-03-05');
  await shop.post('/billing/customers/north', { remove_project_ids: ['proj-1'] });
  shop.goTo('2026-03-06');
  await shop.send([used('a', '2026-03-05T10', { calls: 1 })]);
  await shop.post('/billing/customers', { id: 'south', name: 'South', project_ids: ['proj-1'] });
  await shop.send([
    used('a', '2026-03-05T10', { calls: 2 }, { revision: 1 }),
    used('b', '2026-03-05T11', { calls: 4 }),
    used('c', '2026-03-01T11', { calls: 8 }),
  ]);
  await shop.reconcileOn('2026-03-07');
  expect(await Promise.all(['north', 'proj-1', 'south'].map(shop.charged))).toEqual([
    ['03-01 period_end 8.00'],
    ['03-05 period_end 6.00'],
    [],
  ]);
});
