/* Which take-back a credit note cancels, when it gives back credit that a negative credit may have taken. */
import { expect, test } from 'vitest';
import { invoiced } from './books.ts';

test('a refund takes used credit off the invoice that asked for it, though the negative credit has been reversed', async () => {
  const books = await invoiced(({ grant }) => grant('gift', '200.00'));
  await books.grant('mistake', '-200.00');
  await books.reconcileAt('2026-03-03');
  await books.reverse('mistake');
  await books.refund();
  expect(await books.accounts()).toEqual({ goodwill_given: '200.00', goodwill_credit: '-200.00' });
});

test('a refund gives back a grant that came after a negative credit, and leaves that to the next invoice', async () => {
  const books = await invoiced(undefined, 'prepaid');
  await books.grant('owed', '-20.00', 'prepaid');
  await books.grant('deposit', '200.00', 'prepaid');
  await books.refund('50.00');
  expect(await books.accounts()).toMatchObject({ prepaid_credit: '-50.00', unbilled: '20.00' });
});

test.each([
  [['acme'], 'acme'],
  [['acme', 'lab'], null],
])('an invoice that only asks for used credit, of a customer with %j, has the project %s', async (project_ids, id) => {
  const books = await invoiced(({ grant }) => grant('gift', '50.00'));
  await books.post('/billing/customers/acme', { project_ids });
  await books.reverse('gift');
  expect(await books.get('/billing/invoices/preview?customer_id=acme')).toMatchObject({ project_id: id });
  await books.reconcileAt('2026-03-03');
  expect(await books.get('/billing/invoices/inv-acme-0002')).toMatchObject({ total: '50.00', project_id: id });
});
