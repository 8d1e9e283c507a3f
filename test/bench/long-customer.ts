/* A deployment with one customer that has used every way to pay, for the `finance` section. */
import { addMonths } from '../../lib/core/months.ts';
import { aCharge, aJob, openOffice } from '../invoices/office.ts';
import { memoryTable } from '../support/memory-table.ts';

export const OPEN_MONTH = '2031-06';
export const CLOSED_MONTH = '2031-05';
export const ACME = '/billing/customers/acme';
const STORAGE = { unit: 'GB', per: 1, prices: [{ from: '2026-01-01', price: '0.10' }] };

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** Two grants, one of which repeats, two paid top-ups, an invoice and a credit note. Each quarter has a commitment. */
async function liveThrough(office, month, charges) {
  const next = addMonths(month, 1);
  office.setTime(`${month}-20`);
  await office.credit(`trial-${month}`, '20.00', { starts_on: `${month}-01`, expires_on: `${addMonths(month, 2)}-01` });
  if (Number(month.slice(5)) % 3 === 0) {
    const term = { starts_on: `${month}-01`, expires_on: `${addMonths(month, 3)}-01` };
    await office.post(`${ACME}/commitments`, { id: `term-${month}`, amount: '1000', ...term, billed: 'in_arrears' });
  }
  for (const id of times(2, (index) => `order-${month}-${index}`)) {
    const { invoice_id } = await office.post(`${ACME}/top_ups`, { id, amount: '10.00' });
    await office.post(`/billing/invoices/${invoice_id}/payment`, { status: 'paid' });
  }
  const charge = (job, day, amount, fields) =>
    office.book(aCharge(`job-${month}-${job}`, day, amount, { customer_id: 'acme', ...fields }));
  for (let job = 0; job < charges; job++) await charge(job, `${month}-1${job % 10}`, '100.00');
  if (month === OPEN_MONTH) return;
  await office.reconcileAt(`${next}-04`);
  const [invoice] = (await office.get('/billing/invoices?customer_id=acme&lines=false&limit=1')).data;
  await charge(0, `${next}-04`, '-10.00', { sequence: 2, kind: 'refund', reason: 'refund' });
  await office.reconcileAt(`${next}-05`);
  if (month !== CLOSED_MONTH) await office.post(`/billing/invoices/${invoice.id}/payment`, { status: 'paid' });
  return invoice.id;
}

function crashedJob(id, project) {
  const time = `${OPEN_MONTH}-19T12:00:00Z`;
  return [...aJob(id, time, { project, running: true }), { type: 'job.failed', job_id: id, time, checkpoint: null }];
}

/**
 * At size 1, Acme has six months of history, 100 charges in the last closed month and 100 in the open one, and 20 jobs that
 * lost work. Twenty other customers each have one such job, and usage on two days. All these numbers grow with `size`.
 */
export async function longCustomer(size) {
  const table = memoryTable();
  const first = addMonths(OPEN_MONTH, -6 * size);
  const office = await openOffice({ table, now: `${first}-05` });
  await office.post('/billing/prices', { id: 'storage', note: 'Storage', prices: { meters: { storage: STORAGE } } });
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'] });
  await office.credit('free-tier', '5.00', { repeat: 'monthly' });
  let invoiceId = '';
  for (let month = first; month <= OPEN_MONTH; month = addMonths(month, 1))
    invoiceId = (await liveThrough(office, month, month < CLOSED_MONTH ? 4 : 100 * size)) ?? invoiceId;
  await office.post(ACME, { payment: 'prepaid' });

  const projects = times(20 * size, (index) => `other-${index}`);
  const usage = [{ meter: 'storage', quantity: 2 }];
  await office.send([
    ...times(20 * size, (index) => crashedJob(`crashed-${index}`, 'proj-1')).flat(),
    ...projects.flatMap((project) => crashedJob(`crashed-${project}`, project)),
    ...['proj-1', ...projects].flatMap((project_id) =>
      [19, 20].map((day) => ({
        type: 'usage.recorded',
        id: `day-${day}`,
        project_id,
        time: `${OPEN_MONTH}-${day}T00:00:00Z`,
        usage,
      })),
    ),
  ]);
  await office.get(`/billing/lost_work?month=${OPEN_MONTH}`);
  return { office, table, invoiceId };
}
