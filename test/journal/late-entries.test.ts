/* While several months are open, an entry must not take from a month what only a later month has. */
import { expect, test } from 'vitest';
import { aCharge } from '../invoices/office.ts';
import { INVOICE, invoiced } from './books.ts';

test('a credit note for a late refund is booked with the write-off that it cancels', async () => {
  const books = await invoiced();
  books.setTime('2026-02-28T23:59:00Z');
  await books.post('/billing/jobs/job/refund', { id: 'refund', amount: '70.00', note: 'Sorry' });
  books.setTime('2026-03-01T00:01:00Z');
  await books.mark('void');
  const [, february, march] = await books.statements('2026-01', '2026-02', '2026-03');
  expect([february.owed, march.owed]).toMatchObject([
    { voided: '0.00', closing: '200.00' },
    { voided: '130.00', closing: '0.00' },
  ]);
});

test('a backdated chargeback is booked with the overpayment that it takes back', async () => {
  const books = await invoiced();
  await books.pay('first', '200.00');
  books.setTime('2026-03-01');
  await books.pay('second', '50.00');
  await books.post(`/billing/invoices/${INVOICE}/payments/first/reverse`, { date: '2026-02-20' });
  const [, february, march] = await books.statements('2026-01', '2026-02', '2026-03');
  expect([february, march]).toMatchObject([
    { prepaid: { closing: '0.00' }, owed: { closing: '0.00' } },
    { prepaid: { closing: '0.00' }, owed: { closing: '150.00' } },
  ]);
});

test('an invoice that closes months late leaves no month between with less than no credit', async () => {
  const books = await invoiced();
  await books.book(aCharge('other', '2026-02-10', '30.00', { project_id: 'acme' }));
  await books.pay('all', '250.00');
  books.setTime('2026-03-10');
  await books.post('/billing/customers/acme/payouts', { id: 'back', amount: '45.00', note: 'Paid too much' });
  books.setTime('2026-04-10');
  await books.pay('again', '40.00');
  const statements = await books.statements('2026-01', '2026-02', '2026-03', '2026-04');
  expect(statements.map(({ prepaid }) => prepaid.closing)).toEqual(['0.00', '45.00', '0.00', '15.00']);
});

test('a clock that is behind at the turn of a month takes no credit from the month before it came', async () => {
  const books = await invoiced();
  books.setTime('2026-03-01T00:00:01Z');
  await books.grant('deposit', '50.00', 'prepaid');
  books.setTime('2026-02-28T23:59:59Z');
  await books.grant('less', '-20.00', 'prepaid');
  await books.post('/billing/customers/acme/payouts', { id: 'back', amount: '10.00', note: 'Not needed' });
  const statements = await books.statements('2026-01', '2026-02', '2026-03');
  expect(statements.map(({ prepaid }) => prepaid.closing)).toEqual(['0.00', '0.00', '20.00']);
});

test('such a clock has no credit pay an invoice in the month before a chargeback made it due', async () => {
  const books = await invoiced(undefined, 'prepaid');
  await books.pay('all', '200.00');
  books.setTime('2026-03-01T00:00:01Z');
  await books.chargeBack('all');
  books.setTime('2026-02-28T23:59:59Z');
  await books.grant('deposit', '50.00', 'prepaid');
  const statements = await books.statements('2026-01', '2026-02', '2026-03');
  expect(statements.map(({ owed }) => owed.closing)).toEqual(['200.00', '0.00', '150.00']);
});
