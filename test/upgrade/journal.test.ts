import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { readHead } from '../../lib/accounts/journal/journal.ts';
import { addMonths, monthAt } from '../../lib/core/months.ts';
import { openOffice } from '../invoices/office.ts';
import { assertRollsForward, assertTiesOut, closedMonth } from '../invoices/statements.ts';
import { formatCents, toCents } from '../support/dollars.ts';
import { fixture } from './released.ts';

const money = fixture('format-2-money');

/** The system as someone in finance uses it, who also fetches files. */
const officeOf = ({ services }) => openOffice({ table: services.table, now: new Date(services.now()).toISOString() });

async function customersOf(system) {
  return (await system.all('/billing/customers?limit=100')).map(({ id }) => id);
}

/** Every month up to `last` opens as the one before it closed and agrees with the journal, and so do the balances now. */
async function expectBooksAgree(system, last) {
  const office = await officeOf(system);
  for (const id of await customersOf(system)) {
    let before = null;
    for (let month = '2026-01'; month <= last; month = addMonths(month, 1)) {
      if (!before && !(await office.get(`/billing/statement?month=${month}&customer_id=${id}`)).closed) continue;
      const closed = await closedMonth(office.get, month, `&customer_id=${id}`);
      assertRollsForward(closed.statement, before);
      assertTiesOut(closed);
      before = closed.statement;
    }
    const postings = (await system.all(`/billing/journal?customer_id=${id}&limit=100`)).flatMap(
      (entry) => entry.postings,
    );
    const sumOf = (name) =>
      postings.reduce((sum, { account, amount }) => sum + (account === name ? toCents(amount) : 0n), 0n);
    expect(await system.get(`/billing/customers/${id}/balance`)).toMatchObject({
      goodwill: formatCents(-sumOf('goodwill_credit')),
      prepaid: formatCents(-sumOf('prepaid_credit')),
      uninvoiced: formatCents(sumOf('unbilled')),
    });
    expect((await system.get(`/billing/receivables?customer_id=${id}`)).totals.owed).toBe(
      formatCents(sumOf('receivable')),
    );
  }
}

test('format 2 opens with the same balances, invoices and statements, and its months go on from there', async () => {
  const { deployment, released, justUpgraded } = money;
  const system = await justUpgraded();
  // The first reading of a balance comes before its journal is opened, and the second after.
  for (const _ of ['before', 'after']) await system.expectAnswers(released('answers'));

  await system.emptyQueues();
  await system.reconcileAt(deployment.now);
  await system.reconcileAt(new Date(Date.parse(deployment.now) + 9 * 3_600_000).toISOString());
  await system.expectAnswers(released('answers').filter(({ path }) => path.startsWith('/billing/statement')));
  const next = addMonths(monthAt(system.services.now()), 1);
  await system.reconcileAt(`${next}-03`);
  await expectBooksAgree(system, addMonths(next, -1));
  expect(system.errors).toEqual([]);
});

test.each(['0.1.0', 'format-2'])('the months of %s agree with the journal that it opens', async (folder) => {
  const system = await fixture(folder).justUpgraded();
  await system.emptyQueues();
  await system.reconcileAt('2026-04-03T01:00:00Z');
  await expectBooksAgree(system, '2026-03');
});

test('what format 2 had not announced of invoices and payments is sent under its own id, and nothing is sent again', async () => {
  const { deployment, justUpgraded } = money;
  const system = await justUpgraded();
  await system.reconcileAt(deployment.now);
  const ids = system.webhooks.map(
    ({ body, headers }) => new Webhook(deployment.webhookSecret).verify(body, headers).id,
  );
  expect(ids).toEqual(expect.arrayContaining(deployment.undelivered));
  expect(ids.filter((id) => deployment.delivered.includes(id))).toEqual([]);
});

test('an opening that dies at any write is finished by the next, with the same journal', async () => {
  const journalIn = ({ services }) =>
    services.table.items().filter(({ pk, sk }) => pk === 'journal#customer-1' && sk.startsWith('commit#'));
  const whole = await money.justUpgraded();
  await readHead(whole.services, 'customer-1');
  let writes = 0;
  for (let isDone = false; !isDone; writes++) {
    const system = await money.justUpgraded();
    const { table } = system.services;
    let left = writes;
    const put = (...given) => (left-- > 0 ? table.put(...given) : Promise.reject(new Error('It died.')));
    isDone = await readHead({ ...system.services, table: { ...table, put } }, 'customer-1').catch(() => false);
    await Promise.all([1, 2].map(() => readHead(system.services, 'customer-1')));
    expect(journalIn(system)).toEqual(journalIn(whole));
  }
  expect(writes).toBeGreaterThan(8);
});

test('an opened journal leaves the earlier version no place to add a credit or a payment', async () => {
  const { services } = await money.justUpgraded();
  await readHead(services, 'customer-1');
  const lastIn = (partition, prefix) =>
    services.table.items().findLast(({ pk, sk }) => pk === `${partition}#customer-1` && sk.startsWith(prefix)).format;
  // That version reads each of these before it writes, and refuses a later format.
  expect([lastIn('credits', ''), lastIn('payments', 'receivables'), lastIn('books', 'books')]).toEqual(['3', '3', '3']);
});

test('a negative balance from before the upgrade is never invoiced, and later credit makes it up', async () => {
  const system = await fixture('format-2').justUpgraded();
  await system.post('/billing/credits', {
    id: 'new',
    customer_id: 'reversed',
    amount: '50.00',
    kind: 'prepaid',
    note: '',
  });
  await system.reconcileAt('2026-04-03T01:00:00Z');
  expect((await system.get('/billing/invoices?customer_id=reversed')).data).toHaveLength(1);
  expect((await system.get('/billing/credits?customer_id=reversed')).balance).toBe('-150.00');
});

test('an unpaid invoice from before the upgrade does not lower the balance, and new credit does not pay it', async () => {
  const system = await fixture('format-2').justUpgraded();
  await system.post('/billing/credits', {
    id: 'new',
    customer_id: 'overdrawn',
    amount: '5.00',
    kind: 'prepaid',
    note: '',
  });
  expect(await system.get('/billing/customers/overdrawn/balance')).toMatchObject({ available: '55.00', due: '0.00' });
  expect((await system.get('/billing/receivables?customer_id=overdrawn')).totals.owed).toBe('190.00');
});

test.each([
  ['paid-refunded', 200],
  ['voided-refunded', 400],
  ['unpaid-refunded', 400],
  ['goodwill-refunded', 400],
])('the credit that format 2 gave %s is paid out only if it was paid for', async (customer, status) => {
  const system = await fixture('format-2').justUpgraded();
  const body = { id: 'back', amount: '40.00', note: '' };
  expect((await system.request('POST', `/billing/customers/${customer}/payouts`, { body })).status).toBe(status);
});
