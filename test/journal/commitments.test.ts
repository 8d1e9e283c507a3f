import { expect, test } from 'vitest';
import { aJob } from '../invoices/office.ts';
import { newCustomer } from './customer.ts';

const [ADVANCE, ARREARS] = [{ billed: 'in_advance' }, { billed: 'in_arrears' }];
const PATH = '/billing/customers/acme/commitments';

test('a commitment in advance is invoiced at once, pays its term, and leaves the rest as revenue', async () => {
  const acme = await newCustomer();
  await acme.grant('gift', '50');
  expect(await acme.commit(ADVANCE)).toMatchObject({ invoice_id: 'inv-acme-0001', remaining: '1000.00' });
  await acme.commit(ADVANCE);
  expect(await acme.invoice(1)).toMatchObject({
    sale: { kind: 'commitment', id: 'deal' },
    lines: [{ kind: 'commitment_in_advance', amount: '1000.00' }],
    credits_applied: '0.00',
    payment: { status: 'open', amount_due: '1000.00' },
  });
  await acme.post('/billing/invoices/inv-acme-0001/payments', { id: 'wire', amount: '1000', date: '2026-01-01' });
  await acme.runs('inside', '2026-02-10', 300);
  await acme.runs('after', '2026-03-02', 100);
  const [january, february] = await acme.closeThrough('2026-03');
  expect(january).toMatchObject({ charges: { invoiced: '0.00' }, owed: { invoiced: '1000.00', paid: '1000.00' } });
  expect(february.prepaid).toMatchObject({ applied: '300.00', expired: '700.00', closing: '0.00' });
  expect(await acme.accounts()).toEqual({
    cash: '1000.00',
    revenue: '-1100.00',
    goodwill_given: '50.00',
    receivable: '50.00',
  });
});

test("a prepaid customer's credit never pays a commitment, and can spend or get back only the part that is paid", async () => {
  const acme = await newCustomer('prepaid');
  await acme.commit(ADVANCE);
  await acme.commit({ ...ADVANCE, id: 'next', starts_on: '2026-03-01', expires_on: '2026-06-01' });
  await acme.grant('cash', '100', { kind: 'prepaid' });
  await acme.pay(1, '400');
  expect(await acme.balance()).toMatchObject({ available: '500.00', due: '1600.00' });
  const payout = await acme.refusal('/billing/customers/acme/payouts', { id: 'back', amount: '501', note: '' });
  expect(payout.message).toContain('has $500.00 of prepaid credit that it has paid for');
});

test('voiding takes back the unpaid credit, and the next invoice asks for what was used of that', async () => {
  const acme = await newCustomer();
  await acme.commit(ADVANCE);
  await acme.pay(1, '200');
  await acme.runs('job', '2026-01-10', 300);
  await acme.closeThrough('2026-01');
  await acme.mark(1, 'void');
  expect(await acme.accounts()).toEqual({ cash: '200.00', revenue: '-300.00', unbilled: '100.00' });
  await acme.mark(1, 'open');
  expect(await acme.accounts()).toEqual({ revenue: '-300.00', receivable: '1000.00', prepaid_credit: '-700.00' });
  await acme.post('/billing/invoices/inv-acme-0001/payments', { id: 'again', amount: '200' });
  await acme.mark(1, 'void');
  const [, february] = await acme.closeThrough('2026-02');
  expect(february.owed).toMatchObject({ voided: '800.00', closing: '100.00' });
  expect((await acme.invoice(3)).lines).toMatchObject([{ kind: 'credit_taken_back', amount: '100.00' }]);
});

test('voiding after the term takes the expired credit out of revenue again', async () => {
  const acme = await newCustomer();
  await acme.commit(ADVANCE);
  await acme.runs('job', '2026-01-10', 300);
  await acme.closeThrough('2026-02');
  await acme.mark(1, 'void');
  expect(await acme.accounts()).toEqual({ revenue: '-300.00', unbilled: '300.00' });
  await acme.mark(1, 'paid');
  expect(await acme.accounts()).toEqual({ revenue: '-1000.00', cash: '1000.00' });
  await acme.closeThrough('2026-03');
});

test("in arrears, the last month's invoice has the shortfall, before credit and refunds", async () => {
  const acme = await newCustomer();
  await acme.commit(ARREARS);
  await acme.grant('gift', '50');
  await acme.runs('first', '2026-01-10', 300);
  await acme.refund('first', '20');
  await acme.runs('second', '2026-02-10', 100);
  const shortfall = { kind: 'commitment', commitment_id: 'deal', amount: '600.00', job_id: null };
  expect((await acme.get('/billing/invoices/preview?customer_id=acme')).lines).toMatchObject([shortfall, {}]);
  await acme.runs('after', '2026-03-02', 100);
  await acme.closeThrough('2026-02');
  expect(await acme.invoice(2)).toMatchObject({ lines: [shortfall, { job_id: 'second' }], total: '700.00' });
  expect((await acme.invoice(2)).lines[0].description).toContain('come to $400.00, against a commitment of $1,000.00');
  expect((await acme.get(PATH)).data).toMatchObject([{ term_charges: '400.00', shortfall_charged: '600.00' }]);
  expect((await acme.request('GET', '/billing/invoices/inv-acme-0002/pdf')).status).toBe(200);
});

test('a term with no usage gets an invoice for all of it, and one that is met gets no line', async () => {
  const acme = await newCustomer();
  await acme.commit(ARREARS);
  await acme.commit({ ...ARREARS, id: 'met', amount: '100', starts_on: '2026-03-01', expires_on: '2026-04-01' });
  await acme.runs('job', '2026-03-02', 100);
  await acme.closeThrough('2026-03');
  expect(await acme.invoices('acme')).toMatchObject([
    { month: '2026-02', total: '1000.00' },
    { month: '2026-03', line_count: 1 },
  ]);
});

test("a later correction of the term's work adjusts the shortfall, in either direction", async () => {
  const acme = await newCustomer();
  await acme.commit(ARREARS);
  await acme.runs('job', '2026-02-10', 300);
  await acme.closeThrough('2026-02');
  const [, step] = aJob('job', '2026-02-10T12:00:00Z', { steps: 3, project: 'acme' });
  await acme.send([{ ...step, revision: 1, duration_ms: 1_800_000 }]);
  await acme.reconcile();
  await acme.closeThrough('2026-03');
  expect((await acme.invoice(3)).lines).toMatchObject([{ kind: 'commitment', amount: '50.00', belongs_to: '2026-02' }]);
  await acme.send(aJob('late', '2026-01-20T12:00:00Z', { project: 'acme' }));
  await acme.closeThrough('2026-04');
  expect(await acme.invoice(5)).toMatchObject({ credit_note: true, subtotal: '-100.00' });
  expect(await acme.accounts()).toEqual({ receivable: '1000.00', revenue: '-1000.00' });
});

test('cancelling a commitment gives its shortfall back', async () => {
  const acme = await newCustomer();
  await acme.commit(ARREARS);
  await acme.closeThrough('2026-02');
  expect(await acme.post(`${PATH}/deal/cancel`)).toMatchObject({ shortfall_charged: '0.00' });
  await acme.reconcile();
  expect((await acme.invoice(1)).payment.status).toBe('credited');
  expect(await acme.accounts()).toEqual({});
});

test.each([
  [{ starts_on: '2026-04-15' }, 400, 'must be the first of a month'],
  [{ starts_on: '2026-06-01' }, 400, 'must be later than starts_on'],
  [{ starts_on: '2026-01-01' }, 400, 'which has closed for acme'],
  [{ amount: '0' }, 400, 'must be above zero'],
  [{ starts_on: '2026-02-01' }, 409, 'overlaps that of the commitment deal'],
  [{ id: 'deal' }, 409, 'exists with another'],
])('%j is refused', async (fields, status, cause) => {
  const acme = await newCustomer();
  await acme.commit(ARREARS);
  await acme.closeThrough('2026-01');
  const body = { id: 'new', amount: '5', starts_on: '2026-04-01', expires_on: '2026-05-01', ...ARREARS, ...fields };
  expect(await acme.refusal(PATH, body)).toMatchObject({ status, message: expect.stringContaining(cause) });
  expect((await acme.get(PATH)).data).toHaveLength(1);
});

test('paying a voided commitment after all gives back what another invoice has asked for its used credit', async () => {
  const acme = await newCustomer();
  await acme.commit(ADVANCE);
  await acme.runs('job', '2026-01-10', 300);
  await acme.closeThrough('2026-02');
  await acme.mark(1, 'void');
  await acme.closeThrough('2026-03');
  await acme.pay(3, '300');
  for (const status of ['open', 'void', 'paid']) await acme.mark(1, status);
  const paidTwice = { revenue: '-1000.00', cash: '1300.00', prepaid_credit: '-300.00' };
  expect(await acme.accounts()).toEqual(paidTwice);
  // The commitment has paid for the job, and has expired.
  await acme.refund('job', '300');
  expect(await acme.accounts()).toEqual(paidTwice);
  await acme.post('/billing/customers/acme/payouts', { id: 'back', amount: '300', note: '' });
  await acme.closeThrough('2026-04');
});

/** A job that has been charged $200 in January's term and $300 in February's. Other work comes to $400 in each. */
async function acrossRenewal() {
  const acme = await newCustomer();
  await acme.commit({ ...ARREARS, expires_on: '2026-02-01' });
  await acme.commit({ ...ARREARS, id: 'next', starts_on: '2026-02-01' });
  await acme.runs('january', '2026-01-10', 400);
  acme.setTime('2026-02-01T03:00:00Z');
  await acme.send(aJob('long', '2026-02-01T02:30:00Z', { steps: 5, project: 'acme', running: true }));
  await acme.reconcile();
  await acme.runs('february', '2026-02-10', 400);
  await acme.closeThrough('2026-02');
  async function terms() {
    await acme.reconcile();
    return (await acme.get(PATH)).data.reverse().map((each) => [each.term_charges, each.shortfall_charged]);
  }
  expect(await terms()).toEqual([
    ['600.00', '400.00'],
    ['700.00', '300.00'],
  ]);
  return { acme, terms };
}

test('work that is lost comes off each term that had counted it', async () => {
  const { acme, terms } = await acrossRenewal();
  const checkpoint = { attempt: 1, step: 1 };
  await acme.send([{ type: 'job.failed', job_id: 'long', time: '2026-03-03T00:00:00Z', checkpoint }]);
  expect(await terms()).toEqual([
    ['500.00', '500.00'],
    ['400.00', '600.00'],
  ]);
});

test('a job that moves to another customer leaves each term that had counted it, and returns to each', async () => {
  const { acme, terms } = await acrossRenewal();
  await acme.post('/billing/jobs/long/rebill', { id: 'move', project_id: 'other', note: 'Wrong project' });
  expect(await terms()).toEqual([
    ['400.00', '600.00'],
    ['400.00', '600.00'],
  ]);
  await acme.post('/billing/jobs/long/rebill', { id: 'back', project_id: 'acme', note: 'It was right' });
  await acme.closeThrough('2026-03');
  expect(await terms()).toEqual([
    ['600.00', '400.00'],
    ['700.00', '300.00'],
  ]);
});

test("a preview leaves out the credit that an earlier month's shortfall will draw", async () => {
  const acme = await newCustomer();
  await acme.commit(ARREARS);
  await acme.grant('gift', '50');
  await acme.closeThrough('2026-01');
  await acme.runs('after', '2026-03-02', 100);
  const preview = await acme.get('/billing/invoices/preview?customer_id=acme&month=2026-03');
  await acme.closeThrough('2026-03');
  expect([preview.total, (await acme.invoice(2)).total]).toEqual(['100.00', '100.00']);
});
