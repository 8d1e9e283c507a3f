import { expect, test } from 'vitest';
import { aCharge, openOffice } from './office.ts';

const ID = 'inv-proj-1-0001';
const mark = (office, status, fields, id = ID) => office.post(`/billing/invoices/${id}/payment`, { status, ...fields });
const statusOf = async (office, id = ID) => (await office.get(`/billing/invoices/${id}?payment=true`)).payment.status;

/** January's invoice of $100 was issued on 3 February, and is due on 5 March. */
async function invoiced() {
  const office = await openOffice();
  await office.post('/billing/webhook_endpoints', { url: 'https://hooks.test/', events: ['invoice.status_changed'] });
  await office.book(aCharge('a', '2026-01-10', '100.00'));
  await office.reconcileAt('2026-02-03');
  const told = async () => {
    const stored = await Promise.all(
      office.sent.webhooks.map(({ id }) =>
        office.services.table.get({ pk: 'deliveries#proj-1', sk: `handoff#webhook#${id}` }),
      ),
    );
    return stored
      .map(({ data }) => JSON.parse(JSON.parse(data).work.payload).data.payment.status)
      .filter((_, i) => stored.findIndex(({ sk }) => sk === stored[i].sk) === i);
  };
  return { ...office, told };
}

test('an invoice is open, then overdue, then paid, and a webhook says each once', async () => {
  const office = await invoiced();
  const document = await office.get(`/billing/invoices/${ID}`);
  expect(document).toMatchObject({ issue_date: '2026-02-03', due_date: '2026-03-05' });
  await office.reconcileAt('2026-03-05T23:59:59Z');
  expect([await statusOf(office), await office.told()]).toEqual(['open', []]);
  await office.reconcileAt('2026-03-06');
  await office.reconcileAt('2026-03-07');
  expect([await statusOf(office), await office.told()]).toEqual(['overdue', ['overdue']]);

  await Promise.all([mark(office, 'paid', { note: 'Wire 7' }), mark(office, 'paid', { note: 'Wire 7' })]);
  expect((await mark(office, 'paid')).payment).toMatchObject({
    payments: [{ amount: '100.00', note: 'Wire 7' }],
    status: 'paid',
    changed_on: '2026-03-07',
    source: 'operator',
    note: 'Wire 7',
  });
  expect(await office.told()).toEqual(['overdue', 'paid']);
  expect(await office.get(`/billing/invoices/${ID}`)).toEqual(document);
});

test('who owes what, and for how long', async () => {
  const office = await invoiced();
  await office.post('/billing/customers', { id: 'acme', name: 'Acme Ltd', project_ids: ['x'], days_until_due: 90 });
  await office.book(
    aCharge('b', '2026-02-10', '20.00'),
    aCharge('c', '2026-02-10', '3.00', { project_id: 'x', customer_id: 'acme' }),
  );
  await office.reconcileAt('2026-03-03');
  office.setTime('2026-04-05');
  expect(await office.get('/billing/receivables?limit=1')).toMatchObject({
    data: [{ id: 'acme', name: 'Acme Ltd', not_due: '3.00' }],
    totals: { owed: '123.00', not_due: '3.00', overdue_1_30: '20.00', overdue_31_60: '100.00' },
  });
  await mark(office, 'paid', {}, 'inv-acme-0001');
  await mark(office, 'void', {}, 'inv-proj-1-0002');
  expect((await office.get('/billing/receivables?after=acme')).data).toMatchObject([
    { owed: '100.00', invoices: [{ id: ID, days_overdue: 31 }] },
  ]);
  expect([await statusOf(office, 'inv-acme-0001'), await statusOf(office)]).toEqual(['paid', 'overdue']);
});

test('a payment counts in the month of its date while that is open, and is marked late after', async () => {
  const office = await invoiced();
  await office.book(aCharge('b', '2026-02-10', '20.00'));
  office.setTime('2026-03-02');
  await mark(office, 'paid', { date: '2026-02-27' });
  await mark(office, 'open');
  await office.reconcileAt('2026-03-03');
  await office.reconcileAt('2026-04-03');
  await mark(office, 'paid', { date: '2026-03-20' }, 'inv-proj-1-0002');
  await office.reconcileAt('2026-05-03');
  const owed = async (month) => (await office.get(`/billing/statement?month=${month}`)).owed;
  expect([await owed('2026-02'), await owed('2026-03'), await owed('2026-04')]).toMatchObject([
    { paid: '100.00', closing: '20.00' },
    { paid: '-100.00', closing: '120.00' },
    { paid: '20.00', closing: '100.00' },
  ]);
  expect(await office.get('/billing/export?month=2026-04&report=payments')).toContain(
    ',2026-03-20 00:00:00,2026-03,paid,',
  );
});

test.each([
  [{ status: 'overdue' }, 'status'],
  [{ status: 'paid', date: '2026-02-04' }, 'date'],
  [{ status: 'paid', date: '2026-01-31' }, 'date'],
])('%o is refused by name', async (body, param) => {
  const answer = await (await invoiced()).request('POST', `/billing/invoices/${ID}/payment`, { body });
  expect([answer.status, answer.body.error.param]).toEqual([400, param]);
});
