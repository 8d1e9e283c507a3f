import { expect, test } from 'vitest';
import { aJob, openOffice } from '../invoices/office.ts';
import { assertRollsForward, assertTiesOut, closedMonth } from '../invoices/statements.ts';

/** A new deployment on 15 March, into which `load` puts history while closing is held. Another customer has a job of January's. */
async function withHistory(load) {
  const office = await openOffice({ now: '2026-03-15T00:00:00Z' });
  await office.post('/billing/closing', { hold_seconds: 3600 });
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['acme'] });
  await office.send(aJob('other', '2026-01-10T12:00:00Z'));
  await load(office);
  await office.reconcileAt('2026-03-15T00:05:00Z');
  await office.reconcileAt('2026-03-15T01:05:00Z');
  return office;
}

/** Everyone's statements from January to March. The first two are read before March closes. */
async function statementsOf(office) {
  const found = [];
  for (const month of ['2026-01', '2026-02', '2026-03']) {
    if (month === '2026-03') await office.reconcileAt('2026-04-03');
    const closed = await closedMonth(office.get, month);
    assertRollsForward(closed.statement, found.at(-1));
    assertTiesOut(closed);
    found.push(closed.statement);
  }
  return found;
}

const ALLOWANCE = { project_id: 'acme', starts_on: '2026-01-01', repeat: 'monthly' };
const commit = (office, billed) =>
  office.post('/billing/customers/acme/commitments', {
    ...{ id: 'deal', amount: '1000', starts_on: '2026-01-01', expires_on: '2026-03-01', billed },
  });

test('an allowance that began before any charge is in the statements of its months', async () => {
  const office = await withHistory((office) => office.credit('free', '25', ALLOWANCE));
  for (const { goodwill } of await statementsOf(office))
    expect(goodwill).toMatchObject({ granted: '25.00', expired: '25.00', closing: '0.00' });
});

test('a past commitment in advance is in the statements of its months, though nothing was used', async () => {
  const [january, february] = await statementsOf(await withHistory((office) => commit(office, 'in_advance')));
  expect([january.prepaid.closing, february.prepaid.expired]).toEqual(['1000.00', '1000.00']);
});

test("a past commitment in arrears gets its last month's invoice, though nothing was used", async () => {
  const office = await withHistory((office) => commit(office, 'in_arrears'));
  expect(await office.invoices('acme')).toMatchObject([{ month: '2026-02', total: '1000.00' }]);
  await statementsOf(office);
});

test('a month that has closed for the deployment is refused for a customer that had nothing in it', async () => {
  const office = await withHistory((office) => office.credit('gift', '5', { project_id: 'acme' }));
  await expect(office.credit('free', '25', ALLOWANCE)).rejects.toThrow('which has closed for acme');
});

test('a commitment that began more than three years ago is refused', async () => {
  await withHistory(async ({ post }) => {
    const body = { id: 'typo', amount: '5', starts_on: '2016-01-01', expires_on: '2027-01-01', billed: 'in_advance' };
    await expect(post('/billing/customers/acme/commitments', body)).rejects.toThrow('more than 36 months ago');
  });
});

test("a running job whose reports come after a grant's expiry is charged for the grant's time before the month closes", async () => {
  const office = await openOffice({ now: '2026-01-01T00:00:00Z' });
  await office.credit('trial', '500', { expires_on: '2026-02-01' });
  await office.reconcileAt('2026-02-02T23:00:00Z');
  await office.send(aJob('long', '2026-02-02T22:30:00Z', { steps: 49, running: true }));
  await office.reconcileAt('2026-02-03');
  expect(await office.invoices()).toMatchObject([{ month: '2026-01', credits_applied: '200.00' }]);
});
