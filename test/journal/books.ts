import { expect } from 'vitest';
import { addMonths } from '../../lib/core/months.ts';
import { aJob, openOffice } from '../invoices/office.ts';
import { assertRollsForward, assertTiesOut, closedMonth } from '../invoices/statements.ts';
import { formatCents, toCents } from '../support/dollars.ts';

export const INVOICE = 'inv-acme-0001';
export const JOB = aJob('job', '2026-01-10T12:00:00Z', { steps: 2, project: 'acme' });

/** An office in which the customer `acme` has run a $200 job in January. `before` runs ahead of January's closing. */
export async function invoiced(before = async (_books) => {}, payment = 'postpaid') {
  const office = await openOffice();
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['acme'], payment });
  const journal = (customer = 'acme') => office.everyPage(`/billing/journal?customer_id=${customer}`, 7);
  const books = {
    ...office,
    journal,
    reconcile: () => office.post('/billing/reconcile'),
    grant: (id, amount, kind = 'goodwill') => office.credit(id, amount, { project_id: 'acme', kind }),
    reverse: (id) => office.post(`/billing/credits/${id}/reverse`),
    pay: (id, amount, fields, invoice = INVOICE) =>
      office.post(`/billing/invoices/${invoice}/payments`, { id, amount, ...fields }),
    chargeBack: (id) => office.post(`/billing/invoices/${INVOICE}/payments/${id}/reverse`),
    mark: (status, fields, invoice = INVOICE) =>
      office.post(`/billing/invoices/${invoice}/payment`, { status, ...fields }),
    payment: async (invoice = INVOICE) => (await office.get(`/billing/invoices/${invoice}?payment=true`)).payment,
    async refund(amount, id = 'refund') {
      await office.post('/billing/jobs/job/refund', { id, amount, note: 'Sorry' });
      await books.reconcile();
    },
    refusal: async (path, body) => {
      const { status, body: answer } = await office.request('POST', path, { body });
      return { status, ...answer.error };
    },

    /** The accounts that are not zero. The balance, the credit and what is owed must agree with them. */
    async accounts(customer = 'acme') {
      const sums = {};
      for (const { postings } of await journal(customer)) {
        expect(postings.reduce((sum, { amount }) => sum + toCents(amount), 0n)).toBe(0n);
        for (const { account, amount } of postings) sums[account] = (sums[account] ?? 0n) + toCents(amount);
      }
      const of = (account, sign = 1n) => formatCents(sign * (sums[account] ?? 0n));
      const credit = { goodwill: of('goodwill_credit', -1n), prepaid: of('prepaid_credit', -1n) };
      expect(await office.get(`/billing/customers/${customer}/balance`)).toMatchObject({
        ...credit,
        due: of('receivable'),
        uninvoiced: of('unbilled'),
      });
      expect(await office.get(`/billing/credits?customer_id=${customer}`)).toMatchObject(credit);
      expect((await office.get(`/billing/receivables?customer_id=${customer}`)).totals.owed).toBe(of('receivable'));
      return Object.fromEntries(
        Object.keys(sums).flatMap((account) => (sums[account] ? [[account, of(account)]] : [])),
      );
    },

    /** Closes these months, and gives their statements, each checked against its files and its part of the journal. */
    async statements(...months) {
      const found = [];
      await office.reconcileAt(`${addMonths(months.at(-1), 1)}-03`);
      for (const month of months) {
        const closed = await closedMonth(office.get, month, '&customer_id=acme');
        assertRollsForward(closed.statement, found.at(-1));
        assertTiesOut(closed);
        found.push(closed.statement);
      }
      return found;
    },
  };
  await office.send(JOB);
  await before(books);
  await office.reconcileAt('2026-02-03');
  office.setTime('2026-02-10');
  return books;
}
