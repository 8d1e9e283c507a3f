import { expect, test } from 'vitest';
import { aJob } from '../invoices/office.ts';
import { INVOICE, invoiced, JOB } from './books.ts';

const REDUCTIONS = {
  refunded: (books) => books.post('/billing/jobs/job/refund', { id: 'r', note: 'Sorry' }),
  'corrected to nothing': (books) => books.send([1, 2].map((step) => ({ ...JOB[step], duration_ms: 0, revision: 1 }))),
  'rolled back': (books) => books.send([{ ...JOB[3], type: 'job.failed', checkpoint: null, revision: 1 }]),
  'moved to the right customer': (books) =>
    books.post('/billing/jobs/job/rebill', { id: 'r', project_id: 'other', note: 'Wrong project' }),
};

test.each(Object.keys(REDUCTIONS))('a job that is %s after its invoice was voided earns no credit', async (name) => {
  const books = await invoiced(undefined, 'prepaid');
  await books.mark('void');
  await REDUCTIONS[name](books);
  // Not even for the minutes until its credit note is issued.
  expect((await books.get('/billing/customers/acme/balance')).available).toBe('0.00');
  await books.reconcile();
  expect(await books.accounts()).toEqual({});
  expect(await books.payment()).toMatchObject({
    status: 'void',
    amount_written_off: '0.00',
    amount_credited: '200.00',
  });
  await books.statements('2026-01', '2026-02');
});

test('a refund of an unpaid invoice leaves nothing owed and no credit', async () => {
  const books = await invoiced();
  await books.refund();
  expect(await books.accounts()).toEqual({});
  expect(await books.payment()).toMatchObject({
    status: 'credited',
    amount_due: '0.00',
    amount_paid: '0.00',
    credit_notes: [{ id: 'inv-acme-0002', amount: '200.00' }],
  });
  expect(await books.get('/billing/invoices/inv-acme-0002')).toMatchObject({
    credit_note: true,
    month: '2026-02',
    issue_date: '2026-02-10',
    subtotal: '-200.00',
    total: '0.00',
    credit_balance: '0.00',
    lines: [{ kind: 'refund', amount: '-200.00' }],
  });
  const [, february] = await books.statements('2026-01', '2026-02');
  expect(february).toMatchObject({ invoice_count: 1, owed: { invoiced: '-200.00', paid: '0.00', closing: '0.00' } });
});

test('goodwill that paid the invoice is goodwill again after a refund', async () => {
  const books = await invoiced(({ grant }) => grant('sorry', '200.00'));
  await books.refund();
  expect(await books.accounts()).toEqual({ goodwill_given: '200.00', goodwill_credit: '-200.00' });
});

test('a credit note comes off what is due, then what was paid, and then the grants', async () => {
  const books = await invoiced(({ grant }) => grant('ticket-7', '50.00'));
  await books.pay('wire', '100.00');
  await books.refund('170.00');
  expect((await books.get('/billing/invoices/inv-acme-0002')).set_against).toMatchObject([
    { invoice_id: INVOICE, part: 'due', amount: '50.00' },
    { invoice_id: INVOICE, part: 'paid', amount: '100.00' },
    { invoice_id: INVOICE, part: 'credit', amount: '20.00', credit_id: 'ticket-7' },
  ]);
  expect(await books.accounts()).toEqual({
    cash: '100.00',
    goodwill_given: '50.00',
    revenue: '-30.00',
    goodwill_credit: '-20.00',
    prepaid_credit: '-100.00',
  });

  await books.chargeBack('wire');
  expect(await books.accounts()).toEqual({ goodwill_given: '50.00', revenue: '-30.00', goodwill_credit: '-20.00' });
  await books.statements('2026-01', '2026-02');
});

test('the grant that was drawn last gets its part back first', async () => {
  const books = await invoiced(async ({ grant }) => {
    await grant('paid', '150.00', 'prepaid');
    await grant('gift', '50.00');
  });
  await books.refund('160.00');
  expect(await books.accounts()).toMatchObject({ prepaid_credit: '-150.00', goodwill_credit: '-10.00' });
});

test("it is set against the job's newest invoice first, and against each for no more than the job has on it", async () => {
  const books = await invoiced();
  await books.mark('paid');
  await books.send([
    {
      ...JOB[2],
      duration_ms: 3_600_000,
      graders: [{ model: 'gpt-4o', prompt_tokens: 4_000_000, completion_tokens: 0 }],
      revision: 1,
    },
    ...aJob('another', '2026-02-05T12:00:00Z', { project: 'acme' }),
  ]);
  await books.reconcileAt('2026-03-03');
  await books.refund('4.00', 'first');
  await books.refund('30.00', 'second');
  expect((await books.get('/billing/invoices/inv-acme-0004')).set_against).toMatchObject([
    { invoice_id: 'inv-acme-0002', part: 'due', amount: '6.00' },
    { invoice_id: INVOICE, part: 'paid', amount: '24.00' },
  ]);
  expect((await books.payment('inv-acme-0002')).amount_due).toBe('100.00');
});

test("a refund between a month's end and its closing gets its credit note with that closing", async () => {
  const books = await invoiced(async (office) => {
    office.setTime('2026-02-01T12:00:00Z');
    await office.refund('40.00');
    expect(await office.invoices('acme')).toEqual([]);
  });
  expect((await books.invoices('acme')).map(({ month, subtotal }) => `${month} ${subtotal}`)).toEqual([
    '2026-01 200.00',
    '2026-02 -40.00',
  ]);
  expect((await books.payment()).amount_due).toBe('160.00');
  await books.statements('2026-01', '2026-02');
});

test('a job that is priced anew gets no credit note for its reversal alone', async () => {
  const books = await invoiced();
  await books.mark('void');
  await books.post('/billing/jobs/job/rebill', { id: 'r', reprice: true, note: 'New prices' });
  await books.statements('2026-01', '2026-02');
  expect((await books.invoices('acme')).map(({ subtotal }) => subtotal)).toEqual(['200.00', '0.00']);
  expect(await books.accounts()).toEqual({ revenue: '-200.00', written_off: '200.00' });
});

test('many jobs that are reduced at once share a credit note', async () => {
  const ids = Array.from({ length: 12 }, (_, index) => `many-${index}`);
  const books = await invoiced(({ send }) =>
    send(ids.flatMap((id) => aJob(id, '2026-01-11T12:00:00Z', { project: 'acme' }))),
  );
  for (const id of ids) await books.post(`/billing/jobs/${id}/refund`, { id: 'r', amount: '1.00', note: 'Outage' });
  await books.reconcile();
  expect(await books.payment()).toMatchObject({ amount_due: '1388.00', credit_notes: [{ amount: '12.00' }] });
});
