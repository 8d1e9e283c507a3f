import { expect, test } from 'vitest';
import { invoicePreviewSchema } from '../../lib/accounts/invoices/schemas.ts';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { formatCents, sumCents } from '../support/dollars.ts';
import { seeded } from '../support/random.ts';
import { aCharge, aJob, openOffice } from './office.ts';

const manyCharges = (count, project_id = 'proj-1') =>
  Array.from({ length: count }, (_, i) =>
    aCharge(`${project_id}.${i % 97}`, '2026-01-10', '1.00', { project_id, sequence: Math.floor(i / 97) + 1 }),
  );

test('grader tokens are a line of their own, and a tiny unit price prints in full', async () => {
  const office = await openOffice();
  office.services.book = priceBookSchema.parse({
    training: { 'o4-mini-2025-04-16': [{ from: '2025-01-01', per_hour: '100' }] },
    graders: { nano: [{ from: '2025-01-01', prompt: '0.10', cached: '0.025', completion: '0.40' }] },
  });
  const graders = [{ model: 'nano', prompt_tokens: 3_000_000, cached_tokens: 2_000_000, completion_tokens: 500_000 }];
  await office.send(aJob('a', '2026-01-10T12:00:00Z', { graders }));
  await office.reconcileAt('2026-02-03');

  const [{ lines }] = await office.invoices();
  expect(lines).toMatchObject([
    { kind: 'compute', seconds: 3600, hours: '1.00' },
    {
      kind: 'grader_tokens',
      amount: '0.35',
      unit_prices: { cached: '0.025' },
      description:
        'Grader tokens, nano: 1,000,000 uncached prompt at $0.10 a million, 2,000,000 cached prompt at $0.025 a million, 500,000 completion at $0.40 a million',
    },
  ]);
  expect(await office.get('/billing/export?month=2026-01')).toContain(',0.10,0.025,0.40,0.35,');
});

test('three charges in one second are each paged once, and the total covers them all', async () => {
  const office = await openOffice();
  await office.book(...['a', 'b', 'c'].map((job) => aCharge(job, '2026-01-10', '1.00')));
  await office.reconcileAt('2026-02-03');
  const [{ id, total }] = await office.invoices();
  expect(total).toBe('3.00');
  expect((await office.everyPage(`/billing/invoices/${id}/lines`, 2)).map((line) => line.job_id)).toEqual([
    'a',
    'b',
    'c',
  ]);
});

test('a long invoice shows 1,000 lines, and pages through all', async () => {
  const office = await openOffice();
  const charges = manyCharges(1234);
  await office.book(...charges);
  await office.reconcileAt('2026-02-03');

  const invoice = await office.get('/billing/invoices/inv-proj-1-0001');
  const lines = await office.everyPage(`/billing/invoices/${invoice.id}/lines`);
  expect(invoice).toMatchObject({ has_more_lines: true, line_count: 1234, lines: lines.slice(0, 1000) });
  expect(lines.map((line) => line.charge_id).sort()).toEqual(charges.map(({ id }) => id).sort());
  expect(formatCents(sumCents(lines))).toBe(invoice.subtotal);
});

test('lines with the longest ids and names fit in the table and in an answer', async () => {
  const office = await openOffice();
  const { int } = seeded(7);
  const name = () => String.fromCodePoint(...Array.from({ length: 256 }, () => int(0x10000, 0x10fff0)));
  const id = () => Array.from({ length: 128 }, () => int(0, 35).toString(36)).join('');
  const project_id = id();
  await office.book(
    ...Array.from({ length: 1000 }, () => aCharge(id(), '2026-01-10', '1.00', { project_id, model: name() })),
  );
  await office.reconcileAt('2026-02-03');
  const [invoice] = await office.invoices(project_id);
  expect(invoice.lines).toHaveLength(1000);
  expect(Buffer.byteLength(JSON.stringify(JSON.stringify(invoice)))).toBeLessThan(6_000_000);
});

test('a page of long invoices is cut short to fit in an answer, and paging goes on from it', async () => {
  const office = await openOffice();
  for (let i = 0; i < 12; i++) await office.book(...manyCharges(1000, `p${i}`));
  await office.reconcileAt('2026-02-03');

  const page = await office.get('/billing/invoices');
  expect(page.has_more).toBe(true);
  expect(Buffer.byteLength(JSON.stringify(JSON.stringify(page)))).toBeLessThan(6_000_000);
  expect((await office.everyPage('/billing/invoices')).map(({ lines }) => lines.length)).toEqual(Array(12).fill(1000));
  expect(await office.get('/billing/invoices?lines=false')).toMatchObject({ has_more: false, data: { length: 12 } });
});

test("an operator lists every project's invoices, newest month first, each once", async () => {
  const office = await openOffice();
  const projects = Array.from({ length: 1800 }, (_, i) => `p${i}`).sort();
  for (const project_id of projects) {
    for (const month of ['01', '02'])
      await office.book(aCharge(project_id + month, `2026-${month}-10`, '1.00', { project_id }));
  }
  await office.reconcileAt('2026-03-03');
  const inMonth = (number) => projects.map((project) => `inv-${project}-000${number}`);
  const ids = async (query) => (await office.everyPage(`/billing/invoices?lines=false${query}`)).map(({ id }) => id);

  expect(await ids('')).toEqual([...inMonth(2), ...inMonth(1)]);
  expect(await ids('&month=2026-02')).toEqual(inMonth(2));
  expect(await ids('&month=2026-01&project_id=p7')).toEqual(['inv-p7-0001']);
});

test("a project sees its own invoices, and nothing of another's", async () => {
  const office = await openOffice();
  await office.book(
    aCharge('ours', '2026-01-10', '1.00'),
    aCharge('theirs', '2026-01-10', '2.00', { project_id: 'other' }),
  );
  await office.reconcileAt('2026-02-03');
  const key = await office.makeKey('proj-1');
  const statusOf = async (path) => (await office.request('GET', `/billing/${path}`, { key })).status;

  expect((await office.get('/billing/invoices', key)).data).toMatchObject([{ total: '1.00' }]);
  expect(await office.get('/billing/export?month=2026-01', key)).not.toContain('theirs');
  for (const path of [
    'invoices/inv-other-0001',
    'invoices/inv-other-0001/lines',
    'invoices?project_id=other',
    'invoices/preview?project_id=other',
    'credits?project_id=other',
    'accruals?month=2026-01&project_id=other',
    'export?month=2026-01&project_id=other',
  ])
    expect(await statusOf(path), path).toBe(404);
  for (const path of [
    'invoices?after=inv-other-0001',
    'invoices/inv-proj-1-0001/lines?after=ch-theirs-1',
    'export?month=2026-01&part=inv-other-0001~ch-theirs-1',
    'export?month=2026-01&report=invoices&part=inv-other-0001',
    'export?month=2026-01&report=credits&part=other~x',
  ])
    expect(await statusOf(path), path).toBe(400);
});

test.each(['2026-1', '2026-13', '01/2026', '2026-01-01'])('the month %s is refused by name', async (month) => {
  const { status, body } = await (await openOffice()).request('GET', `/billing/export?month=${month}`);
  expect([status, body.error.param]).toEqual([400, 'month']);
  expect(body.error.message).toContain('written like 2026-01');
});

test('a preview is the invoice that the month then gets, with credit going to the earlier month first', async () => {
  const office = await openOffice({ now: '2026-01-02' });
  await office.book(aCharge('december', '2025-12-10', '1.00'));
  await office.reconcileAt('2026-01-03');
  office.setTime('2026-02-02');
  await office.credit('c', '35.00');
  await office.book(
    aCharge('late', '2025-12-11', '10.00'),
    aCharge('january', '2026-01-10', '20.00'),
    aCharge('february', '2026-02-01', '40.00'),
  );
  const preview = (query = '') => office.get(`/billing/invoices/preview?project_id=proj-1${query}`);
  const previews = [await preview('&month=2026-01'), await preview()];
  expect(invoicePreviewSchema.parse(previews[1])).toMatchObject({
    month: '2026-02',
    open_months: ['2026-01', '2026-02'],
    closes_at: Date.parse('2026-03-03') / 1000,
    total: '35.00',
  });

  await office.reconcileAt('2026-03-03');
  const comparable = previews.map(({ object: _, closes_at: __, open_months: ___, ...rest }) => rest);
  expect((await office.invoices()).slice(1)).toMatchObject(comparable);
  expect(await preview()).toMatchObject({ month: '2026-03', lines: [], total: '0.00' });
  await expect(preview('&month=2026-01')).rejects.toThrow('has closed');
});
