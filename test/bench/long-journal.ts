/* What reading and adding to a customer's journal costs after one month, and after five years. */
import { readPosition } from '../../lib/accounts/journal/position.ts';
import { addMonths } from '../../lib/core/months.ts';
import { aCharge, openOffice } from '../invoices/office.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { memoryTable } from '../support/memory-table.ts';
import { median, millisecondsOf } from './figures.ts';

const LAST_MONTH = '2031-05';
const JOBS_A_MONTH = 4;
const ROUNDS = 5;

/**
 * Each month has a grant of $20, four jobs of $100, an invoice, a credit note for a refund of $10 and, if `pays`, a payment
 * of the rest. The history ends on the same day whatever its length.
 */
async function customerOf(months, pays) {
  const meter = capacityMeter();
  const first = addMonths(LAST_MONTH, 1 - months);
  const office = await openOffice({ table: metered(memoryTable(), meter), now: `${first}-05` });
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'] });
  let invoiceId = '';
  for (let month = first; month <= LAST_MONTH; month = addMonths(month, 1)) {
    const next = addMonths(month, 1);
    office.setTime(`${month}-20`);
    await office.credit(`cr-${month}`, '20.00');
    for (let job = 0; job < JOBS_A_MONTH; job++)
      await office.book(aCharge(`job-${month}-${job}`, `${month}-1${job}`, '100.00', { customer_id: 'acme' }));
    await office.reconcileAt(`${next}-04`);
    invoiceId = (await office.get('/billing/invoices?customer_id=acme&lines=false&limit=1')).data[0].id;
    const refund = { customer_id: 'acme', sequence: 2, kind: 'refund', reason: 'refund' };
    await office.book(aCharge(`job-${month}-0`, `${next}-04`, '-10.00', refund));
    await office.reconcileAt(`${next}-05`);
    if (pays) await office.post(`/billing/invoices/${invoiceId}/payments`, { id: 'wire', amount: '370.00' });
  }
  const { totals } = await office.get('/billing/receivables');
  if (totals.owed !== `${pays ? 0 : 370 * months}.00`)
    throw new Error(`After ${months} months, ${totals.owed} is owed.`);
  return { office, meter, invoiceId };
}

/** The median of five calls of each request. */
async function costsOf(months, pays) {
  const { office, meter, invoiceId } = await customerOf(months, pays);
  const [{ id: lastEntry }] = (await office.everyPage('/billing/journal?customer_id=acme')).slice(-6);
  const change = (path, fields) => (id) => office.post(path, { id, ...fields });
  const requests = {
    'GET balance': () => office.get('/billing/customers/acme/balance'),
    "settling's read": () => readPosition(office.services, 'acme'),
    'GET journal, first 5': () => office.get('/billing/journal?customer_id=acme&limit=5'),
    'GET journal, last 5': () => office.get(`/billing/journal?customer_id=acme&limit=5&after=${lastEntry}`),
    'export of a month': () => office.get(`/billing/export?customer_id=acme&month=${LAST_MONTH}&report=journal`),
    payment: change(`/billing/invoices/${invoiceId}/payments`, { amount: '200.00' }),
    reissue: change(`/billing/invoices/${invoiceId}/reissue`, { note: 'A new address' }),
    payout: change('/billing/customers/acme/payouts', { amount: '1.00', note: 'Paid twice' }),
  };
  const costs = {};
  for (const [name, request] of Object.entries(requests)) {
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      meter.takePer(1);
      rounds.push({ ms: await millisecondsOf(() => request(`round-${round}`)), ...meter.takePer(1) });
    }
    const figures = ['requests', 'readUnits', 'writeUnits', 'ms'];
    costs[name] = Object.fromEntries(figures.map((figure) => [figure, median(rounds.map((each) => each[figure]))]));
  }
  return costs;
}

/** For each request, its costs after a month and after `months`. `pays` is false where no invoice was ever marked paid. */
export async function journalCosts(months, pays) {
  const [short, long] = [await costsOf(1, pays), await costsOf(months, pays)];
  return Object.fromEntries(Object.keys(short).map((name) => [name, [short[name], long[name]]]));
}

export async function longJournal() {
  const rows = {};
  for (const pays of [true, false]) {
    for (const [name, [short, long]] of Object.entries(await journalCosts(60, pays))) {
      const both = (figure) => `${Number(short[figure].toFixed(1))}, ${Number(long[figure].toFixed(1))}`;
      rows[pays ? name : `${name}, never paid`] = Object.fromEntries(
        Object.keys(short).map((each) => [each, both(each)]),
      );
    }
  }
  return rows;
}
