import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { aJob } from '../invoices/office.ts';
import { startSystem } from '../support/system.ts';
import { beside } from './command.ts';

const system = await startSystem();
const { cli, json } = beside(system);
const INVOICE = 'inv-acme-0001';

/** What the command prints, with one space between its columns. */
async function printed(...args) {
  const { code, stdout, stderr } = await cli(...args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout.replace(/^ +/gm, '').replace(/ +/g, ' ');
}

/** Two customers, each with a January invoice of $200. */
beforeAll(async () => {
  await system.send(
    ['acme', 'bust'].flatMap((project) => aJob(project, '2026-01-05T08:00:00Z', { project, steps: 2 })),
  );
  system.setTime('2026-02-10T00:00:00Z');
  await system.post('/billing/reconcile');
});
afterAll(() => system.stop());

test('a part payment is recorded once, and the invoice, the list and the balance show what is due', async () => {
  const pay = [
    'invoices',
    'pay',
    INVOICE,
    '--id',
    'wire-1',
    '--amount',
    '120',
    '--date',
    '2026-02-05',
    '--note',
    'A\nB',
  ];
  expect(await printed(...pay)).toContain('Total $200.00\nPaid -$120.00\nAmount due $80.00');
  expect((await json(...pay)).payment).toMatchObject({ amount_due: '80.00', payments: { length: 1 } });
  expect(await printed('invoices', 'show', INVOICE)).toMatch(
    /Amount due \$80\.00\n.*wire-1 2026-02-05 \$120\.00 operator A\\u000aB/s,
  );
  expect(await printed('invoices', '--customer', 'acme')).toContain('$200.00 $80.00 2026-03-12 open');
  expect(await printed('balance', 'acme')).toMatch(/Less due on invoices \$80\.00.*Available -\$80\.00/s);
});

test.each([
  [`invoices pay ${INVOICE} --id wire-1 --amount 121`, 'was recorded as $120.00'],
  [`invoices pay ${INVOICE} --id other --amount 0`, 'must be above zero'],
  [`invoices pay ${INVOICE} --amount 5`, "'--id <id>' not specified"],
  [`invoices reverse-payment ${INVOICE} wire-9`, 'There is no payment "wire-9"'],
  ['invoices reissue inv-acme-0009 --id a --note b', 'There is no invoice'],
  ['customers payout acme --id a --amount 1 --note b', 'acme has $0.00 of prepaid credit'],
  ['journal --customer acmee', 'Did you mean "acme"?'],
])('%s is refused with its reason', async (command, reason) => {
  expect(await cli(...command.split(' '))).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(reason),
  });
});

test('a credit note shows its parts, and the prepaid credit that it makes can be paid out', async () => {
  await system.post('/billing/jobs/acme/refund', { id: 'refund', amount: '110.00', note: 'A bad checkpoint' });
  await system.post('/billing/reconcile');
  expect(await printed('invoices', 'show', 'inv-acme-0002')).toContain(
    `$80.00 comes off what was due on ${INVOICE}.\n$30.00 that was paid on ${INVOICE} becomes prepaid credit.`,
  );
  expect(await printed('invoices', 'show', INVOICE)).toContain('Credit note Amount\ninv-acme-0002 $110.00');
  const payout = ['customers', 'payout', 'acme', '--id', 'wire-2', '--amount', '25', '--note', 'Wire 4712'];
  expect(await printed(...payout)).toContain('$25.00 of prepaid credit paid back to acme');
  expect(await json(...payout)).toMatchObject({ object: 'billing.payout', amount: '25.00' });
  expect((await system.get('/billing/credits?customer_id=acme')).prepaid).toBe('5.00');
});

test('marking passes on a warning, a reversed payment is due again, and voiding asks no question', async () => {
  const id = 'inv-bust-0001';
  const [{ payment }] = (await json('invoices', 'mark', 'paid', id)).data;
  expect(await printed('invoices', 'mark', 'void', id, '--yes')).toContain('it is paid, and not void');
  expect(await printed('invoices', 'reverse-payment', id, payment.payments[0].id)).toMatch(
    /Amount due \$200\.00.*\$200\.00 on 2026-02-10/s,
  );
  expect(await printed('invoices', 'mark', 'void', id)).toContain('Written off -$200.00\nAmount due $0.00');
});

test("a corrected copy has the seller's present details, and the original names it", async () => {
  expect(await printed('seller', 'set', '--name', 'Tuning', '--tax-note', 'Reverse charge')).toContain(
    'Tax note Reverse charge',
  );
  const reissue = ['invoices', 'reissue', INVOICE, '--id', 'ticket-1', '--note', 'It named no seller'];
  expect(await printed(...reissue)).toContain(`${INVOICE}-r1 is a corrected copy of ${INVOICE}, from Tuning to acme.`);
  expect(await json(...reissue)).toMatchObject({ id: `${INVOICE}-r1`, seller: { tax_note: 'Reverse charge' } });
  expect(await printed('invoices', 'show', INVOICE)).toContain(`${INVOICE}-r1 of 2026-02-10 replaces this one`);
  expect(await json('seller', 'set', '--tax-note', '')).toMatchObject({ name: 'Tuning', tax_note: null });
});

test('the journal has a column for debits and one for credits, on the screen and in its file', async () => {
  const [heading, ...rows] = (await cli('journal', '--customer', 'bust')).stdout.split('\n');
  const under = (name) =>
    rows.slice(0, 2).map((row) =>
      row
        .slice(0, heading.indexOf(name) + name.length)
        .slice(-7)
        .trim(),
    );
  expect(rows[0]).toMatch(/^2026-01-31 +2026-01 +unbilled .* Charges of 2026-01$/);
  expect([under('Debit'), under('Credit')]).toEqual([
    ['$200.00', ''],
    ['', '$200.00'],
  ]);
  expect((await json('journal', '--customer', 'bust')).data.map(({ type }) => type)).toEqual([
    'charges',
    'invoice',
    'payment',
    'payment_reversal',
    'write_off',
  ]);
  const file = await cli('export', '--month', '2026-01', '--report', 'journal', '--customer', 'bust');
  expect(
    parse(file.stdout, { bom: true, columns: true }).map(({ account, debit, credit }) => [account, debit, credit]),
  ).toEqual([
    ['unbilled', '200.00', ''],
    ['revenue', '', '200.00'],
    ['receivable', '200.00', ''],
    ['unbilled', '', '200.00'],
  ]);
});
