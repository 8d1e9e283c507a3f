import { expect, test } from 'vitest';
import { text } from '../../lib/accounts/csv/cells.ts';
import { fetchParts, gatewayOf, realisticCharges } from '../bench/month.ts';
import { formatCents, sumCents } from '../support/dollars.ts';
import { aCharge, openOffice } from './office.ts';
import { rowsOf } from './statements.ts';

test("the export adds up to the month's invoices, late charges included, and negative amounts stay numbers", async () => {
  const office = await openOffice({ now: '2026-01-02' });
  await office.book(aCharge('december', '2025-12-10', '1.00'));
  await office.reconcileAt('2026-01-03');
  await office.credit('c', '3.00');
  await office.book(
    aCharge('late', '2025-12-31T23:00:00Z', '20.00'),
    aCharge('late', '2026-01-10', '-5.00', { sequence: 2, seconds: -180, hours: '-0.05' }),
    aCharge('theirs', '2026-01-10', '300.00', { project_id: 'other' }),
    aCharge('february', '2026-02-01', '4000.00'),
  );
  await office.reconcileAt('2026-02-03');

  const { headers, body } = await office.request('GET', '/billing/export?month=2026-01');
  expect(headers['content-type']).toBe('text/csv; charset=utf-8');
  expect(body).toMatch(/^\ufeffmonth,.*\r\n/);
  expect(rowsOf(body)).toMatchObject([
    { invoice_id: 'inv-other-0001', amount: '300.00' },
    { invoice_id: 'inv-proj-1-0002', charge_id: 'ch-late-1', created_at: '2025-12-31 23:00:00', amount: '20.00' },
    { seconds: '-180', hours: '-0.05', amount: '-5.00' },
  ]);
  expect(rowsOf(await office.get('/billing/export?month=2026-01&project_id=other'))).toHaveLength(1);
  expect(rowsOf(await office.get('/billing/export?month=2026-01&report=invoices'))).toMatchObject([
    { subtotal: '300.00', total: '300.00' },
    { subtotal: '15.00', credits_applied: '3.00', total: '12.00' },
  ]);
});

test('a note or a name that looks like a formula is one cell, and still text', async () => {
  const office = await openOffice();
  await office.credit('a', '1.00', { note: '=1+1,"b"\nsecond line' });
  await office.credit('b', '-0.50', { note: 'für Zoë\nplain' });
  await office.book(aCharge('007', '2026-01-10', '1.00', { model: '@SUM(A1),"x"' }));
  await office.reconcileAt('2026-02-03');

  const credits = await office.get('/billing/export?month=2026-01&report=credits');
  expect(rowsOf(credits)).toMatchObject([
    { note: `'=1+1,"b"\nsecond line`, amount: '1.00' },
    { amount: '-0.50', balance: '0.50' },
    { kind: 'applied', balance: '0.00' },
  ]);
  expect(credits).toContain(',"für Zoë\nplain",');
  expect(rowsOf(await office.get('/billing/export?month=2026-01'))).toMatchObject([
    { job_id: "'007", model: `'@SUM(A1),"x"` },
  ]);
  expect(await office.get('/billing/export?month=2026-01&report=credits&part=proj-1~000000001')).toMatch(
    /^2026-01-20 00:00:00,b,/,
  );
});

test.each([
  '+1',
  '-x',
  ' =1',
  '\tx',
  '＝1',
  '1e5',
  '12345678901234567890',
  '1-2',
  '12:30',
  '1.10',
  'TRUE',
  'MAR-26',
  'dec1',
  '1-March',
  '$100',
  '(100)',
  '9 pm',
])('a spreadsheet is kept from reinterpreting %j', (value) => expect(text(value)).toBe(`'${value}`));

test.each(['ftjob-1', '42', 'o4-mini-2025-04-16', '3f2a-9e1', 'a=b', 'may', 'marketing-2'])(
  '%j is left as it is',
  (value) => expect(text(value)).toBe(value),
);

test("a month past Lambda's limit comes whole when compressed, in parts when asked, and never cut short", async () => {
  const office = await openOffice();
  // Long ids, so that few lines make a large file.
  const project = 'p'.repeat(120);
  const charges = [...realisticCharges(9000, `${project}1`), ...realisticCharges(9000, `${project}2`)];
  await office.book(...charges);
  await office.reconcileAt('2026-02-03');
  const { get, stop } = await gatewayOf(office);
  try {
    const whole = Buffer.from(await (await get('month=2026-01')).arrayBuffer());
    const rows = rowsOf(whole);
    expect(whole.length).toBeGreaterThan(6 * 1024 * 1024);
    expect(new Set(rows.map((row) => row.charge_id)).size).toBe(charges.length);
    expect(formatCents(sumCents(rows))).toBe(formatCents(sumCents(charges)));

    for (const encoding of ['identity', 'gzip;q=0']) {
      const refused = await get('month=2026-01', { 'accept-encoding': encoding });
      expect(refused.status).toBe(400);
      expect((await refused.json()).error).toMatchObject({
        code: 'export_too_large',
        message: expect.stringContaining('part=first'),
      });
    }

    const parts = await fetchParts(get, 'month=2026-01');
    expect(parts.length).toBeGreaterThan(1);
    expect(Buffer.concat(parts).equals(whole)).toBe(true);
  } finally {
    await stop();
  }
});
