import { expect, test } from 'vitest';
import { invoiceSchema } from '../../lib/accounts/invoices/schemas.ts';
import { addMonths } from '../../lib/core/months.ts';
import { findDue } from '../../lib/operations/due-work.ts';
import { memoryTable } from '../support/memory-table.ts';
import { aCharge, aJob, openOffice } from './office.ts';

const jobsByMonth = (invoices) => invoices.map(({ month, lines }) => [month, ...lines.map((line) => line.job_id)]);

test('a month closes 48 hours after its end, and not a second sooner', async () => {
  const office = await openOffice();
  await office.send(aJob('a', '2026-01-10T12:00:00Z', { steps: 2 }));

  expect(await office.reconcileAt('2026-02-02T23:59:59Z')).toMatchObject({ invoices_closed: 0 });
  expect(await office.invoices()).toEqual([]);
  expect(await office.reconcileAt('2026-02-03T00:00:00Z')).toMatchObject({ invoices_closed: 1, failed: [] });

  const [invoice] = await office.invoices();
  expect(invoiceSchema.parse(invoice)).toEqual(invoice);
  expect(invoice).toMatchObject({
    id: 'inv-proj-1-0001',
    project_id: 'proj-1',
    month: '2026-01',
    subtotal: '200.00',
    credits_applied: '0.00',
    total: '200.00',
    has_more_lines: false,
    lines: [
      {
        charge_id: 'ch-a-1',
        amount: '200.00',
        description: 'Training, o4-mini-2025-04-16: 2.00 h (7,200 s) at $100.00 an hour',
        statement_url: '/v1/billing/jobs/a/statement',
      },
    ],
  });
  expect(await office.get(`/billing/invoices/${invoice.id}`)).toEqual(invoice);
});

test('the closing period is a setting', async () => {
  const office = await openOffice({ settings: { closeAfterSeconds: 3600 } });
  await office.send(aJob('a', '2026-01-10T12:00:00Z'));
  expect(await office.reconcileAt('2026-02-01T01:00:00Z')).toMatchObject({ invoices_closed: 1 });
});

test("a month's edge is midnight UTC", async () => {
  const office = await openOffice({ now: '2026-02-01T01:00:00Z' });
  await office.send([
    ...aJob('last-moment', '2026-01-31T23:59:59.999Z'),
    ...aJob('paris', '2026-02-01T00:30:00+01:00'),
    ...aJob('midnight', '2026-02-01T00:00:00Z'),
  ]);
  await office.reconcileAt('2026-03-03T00:00:00Z');
  expect(jobsByMonth(await office.invoices())).toEqual([
    ['2026-01', 'last-moment', 'paris'],
    ['2026-02', 'midnight'],
  ]);
});

test.each([
  ['ran all the while', ['2026-03-03T00:00:00Z', '2026-04-03T00:00:00Z']],
  ['did not run in between', []],
])("a January charge made in April is on April's invoice, once, where reconciliation %s", async (_, runs) => {
  const office = await openOffice();
  await office.send(aJob('prompt', '2026-01-10T12:00:00Z'));
  await office.reconcileAt('2026-02-03T00:00:00Z');
  const [january] = await office.invoices();
  for (const time of runs) await office.reconcileAt(time);

  office.setTime('2026-04-10T00:00:00Z');
  await office.send(aJob('late', '2026-01-11T12:00:00Z'));
  for (const time of ['2026-04-10', '2026-05-03', '2026-05-03', '2026-06-03']) await office.reconcileAt(time);

  const invoices = await office.invoices();
  expect(jobsByMonth(invoices)).toEqual([
    ['2026-01', 'prompt'],
    ['2026-04', 'late'],
  ]);
  expect(invoices[0]).toEqual(january);
  expect(invoices.map(({ number }) => number)).toEqual([1, 2]);
});

test('a month with nothing to invoice closes all the same, without an invoice', async () => {
  const office = await openOffice();
  await office.book(aCharge('january', '2026-01-10', '1.00'));
  await office.reconcileAt('2026-02-03');
  expect(await office.reconcileAt('2026-03-03')).toMatchObject({ invoices_closed: 0 });
  await office.book(aCharge('february', '2026-02-10', '1.00'));
  expect(await office.reconcileAt('2026-03-04')).toMatchObject({ invoices_closed: 0 });
  await office.reconcileAt('2026-04-03');
  expect(jobsByMonth(await office.invoices())).toEqual([
    ['2026-01', 'january'],
    ['2026-03', 'february'],
  ]);
});

test('a late charge goes with an overdue month that has yet to close', async () => {
  const office = await openOffice();
  await office.book(aCharge('january', '2026-01-10', '1.00'));
  await office.reconcileAt('2026-02-03');
  office.setTime('2026-04-10');
  await office.book(aCharge('late', '2026-01-11', '1.00'), aCharge('february', '2026-02-11', '1.00'));
  await office.reconcileAt('2026-04-10');
  expect(jobsByMonth(await office.invoices()).at(-1)).toEqual(['2026-02', 'february', 'late']);
});

test('an old log gets an invoice for each of its months, in order, from one reconciliation', async () => {
  const office = await openOffice({ now: '2026-09-15' });
  await office.send(aJob('current', '2026-09-14T12:00:00Z'));
  await office.reconcileAt('2026-09-15');
  await office.credit('welcome', '150.00');
  for (const month of ['04', '01', '02']) await office.send(aJob(`job-${month}`, `2026-${month}-10T12:00:00Z`));

  expect(await office.reconcileAt('2026-09-15')).toMatchObject({ invoices_closed: 3 });
  expect(await office.invoices()).toMatchObject([
    { number: 1, month: '2026-01', total: '0.00' },
    { number: 2, month: '2026-02', total: '50.00' },
    { number: 3, month: '2026-04', total: '100.00' },
  ]);
});

test('a charge that is booked again after its invoice is not billed again', async () => {
  const office = await openOffice();
  const [first, late] = [aCharge('a', '2026-01-10', '1.00'), aCharge('b', '2026-01-11', '2.00')];
  await office.book(first);
  await office.reconcileAt('2026-02-03');
  for (const time of ['2026-03-03', '2026-04-03', '2026-05-03']) {
    await office.book(first, late);
    await office.reconcileAt(time);
  }
  expect((await office.invoices()).map(({ total }) => total)).toEqual(['1.00', '2.00']);
});

test('a clock that goes back reopens nothing', async () => {
  const office = await openOffice();
  await office.book(aCharge('a', '2026-01-10', '1.00'));
  await office.reconcileAt('2026-02-03');
  office.setTime('2026-01-15');
  await office.book(aCharge('b', '2026-01-14', '2.00'));
  expect(await office.get('/billing/invoices/preview?project_id=proj-1')).toMatchObject({
    month: '2026-02',
    total: '2.00',
  });
  await office.reconcileAt('2026-03-03');
  expect(jobsByMonth(await office.invoices())).toEqual([
    ['2026-01', 'a'],
    ['2026-02', 'b'],
  ]);
});

test('closing a month reads no more after three years than after one, but for a total for each year', async () => {
  const table = memoryTable();
  let read = 0;
  const query = async (...asked) => {
    const page = await table.query(...asked);
    read += page.items.length;
    return page;
  };
  const office = await openOffice({ table: { ...table, query } });
  const reads = [];
  for (let i = 0; i < 36; i++) {
    const month = addMonths('2026-01', i);
    await office.book(...['a', 'b', 'c'].map((job) => aCharge(`${job}${i}`, `${month}-10`, '1.00')));
    read = 0;
    expect(await office.reconcileAt(`${addMonths(month, 1)}-03`)).toMatchObject({ invoices_closed: 1 });
    reads.push(read);
  }
  expect(reads.at(-1)).toBe(reads[11] + 2);
});

test.each([
  ['a running job', (office) => office.send(aJob('running', '2026-01-19T23:00:00Z', { running: true }))],
  ['a credit', (office) => office.credit('welcome', '1.00')],
])('January closes for a project that has only %s, so its late charge goes on the next invoice', async (_, begin) => {
  const office = await openOffice();
  await begin(office);
  await office.reconcileAt('2026-01-20');
  expect(await findDue(office.services)).toEqual([]);
  expect(await office.reconcileAt('2026-02-03')).toMatchObject({ invoices_closed: 0 });

  office.setTime('2026-04-10');
  await office.send(aJob('late', '2026-01-11T12:00:00Z'));
  expect(await office.reconcileAt('2026-04-10')).toMatchObject({ invoices_closed: 0 });
  await office.reconcileAt('2026-05-03');
  expect(jobsByMonth(await office.invoices())).toEqual([['2026-04', 'late']]);
});

test('January closes for a project that was first seen, and first charged, on 2 February', async () => {
  const office = await openOffice({ now: '2026-02-02T13:00:00Z' });
  await office.send(aJob('february', '2026-02-02T12:00:00Z'));
  await office.reconcileAt('2026-02-03');
  await office.send(aJob('late', '2026-01-11T12:00:00Z'));
  await office.reconcileAt('2026-03-03');
  expect(jobsByMonth(await office.invoices())).toEqual([['2026-02', 'february', 'late']]);
});

test("a January charge of 5 February is on January's invoice, if no reconciliation has closed January", async () => {
  const office = await openOffice();
  await office.credit('welcome', '1.00');
  await office.reconcileAt('2026-02-02');
  office.setTime('2026-02-05');
  await office.send(aJob('in-time', '2026-01-11T12:00:00Z'));
  await office.reconcileAt('2026-02-05');
  expect(jobsByMonth(await office.invoices())).toEqual([['2026-01', 'in-time']]);
});
