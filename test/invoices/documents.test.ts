import { expect, test } from 'vitest';
import { realisticCharges } from '../bench/month.ts';
import { formatCents, sumCents } from '../support/dollars.ts';
import { aCharge, aJob, openOffice } from './office.ts';
import { textOf } from './pdf-text.ts';
import { rowsOf } from './statements.ts';

const pdfOf = (office, id = 'inv-proj-1-0001') => office.get(`/billing/invoices/${id}/pdf`);
const SELLER = {
  name: 'Łódź Tuning',
  address: { city: 'Berlin', country: 'DE' },
  tax_id: 'DE1',
  payment_instructions: 'IBAN DE89\nBIC COBA',
};

test("a customer's projects share one invoice and one balance, with both parties as they stood at closing", async () => {
  const office = await openOffice();
  await office.post('/billing/seller', SELLER);
  const details = { name: '株式会社サクラ', tax_id: 'T123', purchase_order: 'PO-7', days_until_due: 10 };
  await office.post('/billing/customers', { id: 'acme', project_ids: ['ads', 'search'], ...details });
  await office.send([
    ...aJob('a', '2026-01-10T00:00:00Z', { project: 'search' }),
    ...aJob('b', '2026-01-10T00:00:00Z', { project: 'ads' }),
  ]);
  await office.credit('c', '50.00', { project_id: 'ads' });
  await office.reconcileAt('2026-02-03');
  const [pdf, invoice] = [await pdfOf(office, 'inv-acme-0001'), await office.get('/billing/invoices/inv-acme-0001')];
  expect(invoice).toMatchObject({
    customer_id: 'acme',
    project_id: null,
    seller: SELLER,
    customer: { name: '株式会社サクラ' },
    purchase_order: 'PO-7',
    due_date: '2026-02-13',
    total: '150.00',
  });
  const text = await textOf(pdf);
  for (const shown of [
    'Łódź Tuning',
    'Germany',
    '株式会社サクラ',
    'PO-7',
    '2026-02-13',
    'IBAN DE89\nBIC COBA',
    '-$50.00',
    '$150.00',
  ])
    expect(text).toContain(shown);
  expect(text).toMatch(/Project ads.*\bb Training.*Project search.*\ba Training/s);

  await office.post('/billing/seller', { name: 'Renamed' });
  await office.post('/billing/customers/acme', { name: 'Renamed', remove_project_ids: ['ads'] });
  expect((await pdfOf(office, 'inv-acme-0001')).equals(pdf)).toBe(true);
  expect((await office.get('/billing/invoices?customer_id=acme')).data).toEqual([invoice]);
  expect(await office.get('/billing/costs?customer_id=acme&group_by=project')).toMatchObject({
    total: '200.00',
    data: { length: 2 },
  });
  expect(await office.get('/billing/costs?project_id=ads')).toMatchObject({ total: '100.00' });
});

test("an assigned project's key sees its costs, and nothing of its customer's money", async () => {
  const office = await openOffice();
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['ads', 'search'] });
  await office.send(['ads', 'search'].flatMap((project) => aJob(project, '2026-01-10T00:00:00Z', { project })));
  await office.credit('c', '50.00', { project_id: undefined, customer_id: 'acme' });
  const key = await office.makeKey('ads');
  expect(await office.get('/billing/costs?group_by=job', key)).toMatchObject({
    total: '100.00',
    credit_balance: null,
    data: [{ key: 'ads' }],
  });
  for (const path of ['credits', 'statement?month=2026-01', 'costs?group_by=invoice'])
    expect((await office.request('GET', `/billing/${path}`, { key })).status).toBe(403);
});

test.each([
  'Ελληνικά Кириллица Tiếng Việt',
  '한국어 주식회사',
  '北京简体 繁體',
  'חברת אור',
  'شركة النور',
  'กรุงเทพ',
  'भारत',
])('the name %s is in the PDF', async (name) => {
  const office = await openOffice();
  await office.post('/billing/seller', { name: `${name} 😀` });
  await office.book(aCharge('a', '2026-01-10', '1.00'));
  await office.reconcileAt('2026-02-03');
  const text = await textOf(await pdfOf(office));
  for (const word of [...name.split(' '), 'U+1F600']) expect(text).toContain(word);
});

test('a negative subtotal prints as a credit note, and an invoice with no seller takes the first that is set', async () => {
  const office = await openOffice();
  await office.book(aCharge('a', '2026-01-10', '-40.00'));
  await office.reconcileAt('2026-02-03');
  expect((await office.request('GET', '/billing/invoices/inv-proj-1-0001/pdf')).headers['x-warning']).toContain(
    'no seller',
  );
  for (const name of ['First', 'Second']) await office.post('/billing/seller', { ...SELLER, name });
  const text = await textOf(await pdfOf(office));
  expect(text).toMatch(/^Credit note.*First.*Added to your credit \$40\.00/s);
  expect(text).not.toMatch(/How to pay|Due /);
});

test('a long invoice is summed by job, and the rows add up to it', async () => {
  const office = await openOffice();
  const charges = realisticCharges(600, 'proj-1');
  await office.book(...charges);
  await office.reconcileAt('2026-02-03');
  const rows = [...(await textOf(await pdfOf(office))).matchAll(/^ftjob-\w+ 2 [\d.]+ \$([\d,.]+)$/gm)];
  expect(rows).toHaveLength(300);
  expect(formatCents(sumCents(rows.map(([, amount]) => ({ amount: amount.replace(',', '') }))))).toBe(
    formatCents(sumCents(charges)),
  );
});

test("an invoice's CSV reaches the amount due", async () => {
  const office = await openOffice();
  await office.credit('c', '50.00');
  await office.book(aCharge('a', '2026-01-10', '311.20'));
  await office.reconcileAt('2026-02-03');
  expect(
    rowsOf(await office.get('/billing/invoices/inv-proj-1-0001/csv')).map(({ kind, amount }) => `${kind} ${amount}`),
  ).toEqual([
    'compute 311.20',
    'subtotal 311.20',
    'credits_applied -50.00',
    'carried_forward 0.00',
    'amount_due 261.20',
  ]);
});
