import { addMonths } from '../../lib/core/months.ts';
import { aJob, openOffice } from '../invoices/office.ts';
import { assertRollsForward, assertTiesOut, closedMonth } from '../invoices/statements.ts';
import { formatCents, toCents } from '../support/dollars.ts';

/** An office on 1 January, with the customer `acme` and nothing else. */
export async function newCustomer(payment = 'postpaid') {
  const office = await openOffice({ now: '2026-01-01T00:00:00Z' });
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['acme'], payment });
  const acme = {
    ...office,
    reconcile: () => office.post('/billing/reconcile'),
    grant: (id, amount, fields) => office.credit(id, amount, { project_id: 'acme', ...fields }),
    commit: (fields) =>
      office.post('/billing/customers/acme/commitments', {
        ...{ id: 'deal', amount: '1000', starts_on: '2026-01-01', expires_on: '2026-03-01' },
        ...fields,
      }),
    /** Goes to noon of `day`, when a job ends that cost `dollars`, in hundreds. */
    async runs(jobId, day, dollars) {
      office.setTime(`${day}T12:00:00Z`);
      await office.send(aJob(jobId, `${day}T12:00:00Z`, { steps: dollars / 100, project: 'acme' }));
    },
    async refund(jobId, amount) {
      await office.post(`/billing/jobs/${jobId}/refund`, { id: `refund-${jobId}-${amount}`, amount, note: 'Sorry' });
      await acme.reconcile();
    },
    balance: () => office.get('/billing/customers/acme/balance'),
    invoice: (number) => office.get(`/billing/invoices/inv-acme-000${number}?payment=true`),
    mark: (number, status) => office.post(`/billing/invoices/inv-acme-000${number}/payment`, { status }),
    pay: (number, amount) => office.post(`/billing/invoices/inv-acme-000${number}/payments`, { id: 'wire', amount }),
    async refusal(path, body) {
      const { status, body: answer } = await office.request('POST', path, { body });
      return { status, ...answer.error };
    },
    /** The accounts that are not zero. */
    async accounts() {
      const entries = await office.everyPage('/billing/journal?customer_id=acme');
      const byAccount = Map.groupBy(
        entries.flatMap(({ postings }) => postings),
        ({ account }) => account,
      );
      const sums = [...byAccount].map(([name, own]) => [
        name,
        own.reduce((sum, each) => sum + toCents(each.amount), 0n),
      ]);
      return Object.fromEntries(sums.flatMap(([name, cents]) => (cents ? [[name, formatCents(cents)]] : [])));
    },
    /** Closes the months from January to `last`, and gives their statements, each checked against its files. */
    async closeThrough(last) {
      await office.reconcileAt(`${addMonths(last, 1)}-03`);
      const found = [];
      for (let month = '2026-01'; month <= last; month = addMonths(month, 1)) {
        const closed = await closedMonth(office.get, month, '&customer_id=acme');
        assertRollsForward(closed.statement, found.at(-1));
        assertTiesOut(closed);
        found.push(closed.statement);
      }
      return found;
    },
  };
  return acme;
}
