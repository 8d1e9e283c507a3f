/* A month that has ended and has not closed: its statement, its accruals and its part of the journal agree. */
import { expect, test } from 'vitest';
import { aCharge, aJob } from '../invoices/office.ts';
import { formatCents, sumCents } from '../support/dollars.ts';
import { invoiced } from './books.ts';

async function unbilledAt(books, month) {
  const entries = (await books.journal()).filter((entry) => entry.month <= month);
  const postings = entries.flatMap((entry) => entry.postings).filter(({ account }) => account === 'unbilled');
  const { charges } = await books.get(`/billing/statement?customer_id=acme&month=${month}`);
  return { journal: formatCents(sumCents(postings)), statement: charges.closing };
}

test("a charge that is on the next month's credit note counts in that month", async () => {
  const books = await invoiced();
  await books.send(aJob('other', '2026-02-09T12:00:00Z', { project: 'acme' }));
  books.setTime('2026-02-28T23:59:00Z');
  await books.post('/billing/jobs/job/refund', { id: 'first', amount: '30.00', note: 'Sorry' });
  books.setTime('2026-03-01T00:01:00Z');
  await books.refund('40.00');

  expect(await unbilledAt(books, '2026-02')).toEqual({ journal: '100.00', statement: '100.00' });
  expect(await unbilledAt(books, '2026-03')).toEqual({ journal: '100.00', statement: '100.00' });
  const [, february, march] = await books.statements('2026-01', '2026-02', '2026-03');
  expect([february.charges.charged, march.charges.charged]).toEqual(['100.00', '-70.00']);
});

test('a late charge that comes while closing is held counts in the month of the invoice that it is bound for', async () => {
  const books = await invoiced();
  await books.pay('wire', '200.00');
  await books.post('/billing/closing', { hold_seconds: 30 * 86_400 });
  await books.reconcileAt('2026-03-05');
  await books.book(aCharge('late', '2026-01-20', '25.00', { project_id: 'acme' }));

  expect(await unbilledAt(books, '2026-02')).toEqual({ journal: '0.00', statement: '0.00' });
  expect(await unbilledAt(books, '2026-03')).toEqual({ journal: '25.00', statement: '25.00' });
  const [, february, march] = await books.statements('2026-01', '2026-02', '2026-03');
  expect([february.charges.charged, march.charges.charged]).toEqual(['0.00', '25.00']);
});

test("the accruals list a customer's only job, though it has moved away since the month's end", async () => {
  await invoiced(async (books) => {
    books.setTime('2026-02-01');
    await books.post('/billing/customers', { id: 'bolt', name: 'Bolt', project_ids: ['bolt'] });
    await books.post('/billing/jobs/job/rebill', { id: 'move', project_id: 'bolt', note: 'Wrong customer' });

    const { work } = await books.get('/billing/statement?customer_id=acme&month=2026-01');
    expect(work.closing).toBe('-200.00');
    const { data } = await books.get('/billing/accruals?customer_id=acme&month=2026-01');
    expect(data).toMatchObject([{ job_id: 'job', accrued: '-200.00' }]);
  });
});
