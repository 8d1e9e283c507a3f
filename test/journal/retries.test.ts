/* Work that is repeated, or whose answer was lost, leaves the books at rest. */
import { expect, test } from 'vitest';
import { markReduction } from '../../lib/accounts/ledger/reductions.ts';
import { dueIndexOf, totalKey } from '../../lib/accounts/ledger/stale-totals.ts';
import { findDue } from '../../lib/operations/due-work.ts';
import { amendDocument } from '../../lib/platform/table/documents.ts';
import { INVOICE, invoiced } from './books.ts';

test.each(['void', 'open'])('marking an invoice %s with a date can be retried after a credit note', async (status) => {
  const books = await invoiced();
  await books.pay('part', '50.00', { date: '2026-02-04' });
  await books.mark(status, { date: '2026-02-05' });
  await books.refund('10.00');
  const before = await books.journal();
  await books.mark(status, { date: '2026-02-05' });
  expect(await books.journal()).toEqual(before);
  const refusal = await books.refusal(`/billing/invoices/${INVOICE}/payment`, { status, date: '2026-02-06' });
  expect(refusal).toMatchObject({ status: 409, code: 'date_not_stored' });
});

test('a worker that begins to post a credited refund again, and then dies, leaves nothing due', async () => {
  const books = await invoiced();
  await books.refund('70.00');
  await books.reconcileAt('2026-03-03');
  const refund = (await books.charges('job')).at(-1);
  await markReduction(books.services.table, refund, [refund]);
  await books.reconcile();
  expect(await findDue(books.services)).toEqual([]);
});

test.each(['counting', 'stale'])("reconciliation sums a day that was left %s under its month's total", async (left) => {
  const books = await invoiced();
  const [{ table }, day] = [books.services, '2026-01-10'];
  await amendDocument(
    table,
    totalKey('acme', day),
    () => left,
    () => dueIndexOf('acme', day),
  );
  expect(await findDue(books.services)).toEqual([{ kind: 'books', id: 'acme' }]);
  expect((await books.reconcile()).failed).toEqual([]);
  expect(await findDue(books.services)).toEqual([]);
});

test('a payment and its reversal can be retried on a clock that is still in the day before', async () => {
  const books = await invoiced();
  const date = '2026-02-10';
  const payAndReverse = async () => {
    await books.pay('part', '50.00', { date });
    await books.post(`/billing/invoices/${INVOICE}/payments/part/reverse`, { date });
    return books.journal();
  };
  const first = await payAndReverse();
  books.setTime('2026-02-09T23:59:59Z');
  expect(await payAndReverse()).toEqual(first);
});
