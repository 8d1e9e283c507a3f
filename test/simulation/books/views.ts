/* Everything that shows a customer's money must agree with sums over its journal. */
import assert from 'node:assert/strict';
import { addMonths, monthAt } from '../../../lib/core/months.ts';
import { assertRollsForward, assertTiesOut, closedMonth, rowsOf } from '../../invoices/statements.ts';
import { formatCents, sumCents, toCents } from '../../support/dollars.ts';
import { ledgerOf } from '../invariants.ts';
import { balanceOf, creditIn, ofType } from './sums.ts';

/** No job is reported so late that it has a charge before this month. */
const FIRST_MONTH = '2025-12';

async function everyPage(api, path) {
  const all = [];
  for (let after = ''; ; after = `&after=${encodeURIComponent(all.at(-1).id)}`) {
    const page = await api.read(`/billing${path}&limit=25${after}`);
    all.push(...page.data);
    if (!page.has_more) return all;
  }
}

const journalOf = (api, customerId) => everyPage(api, `/journal?customer_id=${customerId}`);

/** A customer's journal, invoices and ledger, each oldest first. */
export async function readAccount({ api, observer }, customerId) {
  return {
    customerId,
    entries: await journalOf(api, customerId),
    invoices: (await everyPage(api, `/invoices?customer_id=${customerId}&payment=true`)).reverse(),
    charges: await ledgerOf(observer, customerId),
  };
}

function assertFigures(shown, expected, what) {
  for (const [name, cents] of Object.entries(expected))
    assert.equal(shown[name], formatCents(cents), `${what}: ${name} is ${shown[name]}, and not ${formatCents(cents)}`);
}

export async function assertViewsAgree(api, { customerId, entries, invoices, charges }) {
  const scope = `customer_id=${customerId}`;
  const [goodwill, prepaid] = [creditIn(entries, 'goodwill'), creditIn(entries, 'prepaid')];
  const [due, uninvoiced] = [balanceOf(entries, 'receivable'), balanceOf(entries, 'unbilled')];
  const balance = await api.read(`/billing/customers/${customerId}/balance`);
  const available = goodwill + prepaid - due - uninvoiced - toCents(balance.accrued);
  assertFigures(balance, { goodwill, prepaid, due, uninvoiced, available }, `The balance of ${customerId}`);

  assertFigures(await api.read(`/billing/credits?${scope}`), { goodwill, prepaid }, `The credit of ${customerId}`);
  const history = (await everyPage(api, `/credits?${scope}`)).reverse();
  for (const [at, change] of history.entries())
    assertFigures(change, { balance: sumCents(history.slice(0, at + 1)) }, `The change of credit ${change.id}`);
  assert.equal(sumCents(history), goodwill + prepaid, 'the history of credit adds up');

  const { totals, data } = await api.read(`/billing/receivables?${scope}`);
  assertFigures(totals, { owed: due }, `The receivables of ${customerId}`);
  const owing = ({ id }) => [id, formatCents(balanceOf(entries, 'receivable', id))];
  assert.deepEqual(
    (data[0]?.invoices ?? []).map(({ id, amount_due }) => [id, amount_due]),
    invoices.map(owing).filter(([, amount]) => amount !== '0.00'),
  );
  for (const invoice of invoices) assertPaymentAgrees(invoice, entries);

  const listed = new Set(invoices.flatMap(({ lines }) => lines.map(({ id }) => id)));
  const waiting = charges.filter(({ id }) => !listed.has(id));
  for (const [jobId, own] of Map.groupBy(waiting, ({ job_id }) => job_id))
    assert.ok(sumCents(own) >= 0n, `${jobId} is still waiting for a credit note after reconciliation`);
}

function assertPaymentAgrees({ id, payment }, entries) {
  const own = entries.filter(({ invoice_id }) => invoice_id === id);
  const notes = ofType(entries, 'credit_note');
  const expected = {
    amount_due: balanceOf(entries, 'receivable', id),
    amount_written_off: balanceOf(entries, 'written_off', id),
    amount_paid: balanceOf(ofType(own, 'payment', 'payment_reversal'), 'cash'),
    amount_from_credit: -balanceOf(ofType(own, 'credit_applied'), 'receivable'),
    amount_credited: -balanceOf(notes, 'receivable', id) - balanceOf(notes, 'written_off', id),
  };
  assertFigures(payment, expected, id);
  assert.equal(['open', 'overdue'].includes(payment.status), expected.amount_due > 0n, `${id} is ${payment.status}`);
}

/** Each customer's statements up to `lastMonth`, and the files of one of those months. */
export async function assertMonthsAgree({ api, random }, accounts, lastMonth) {
  const months = [FIRST_MONTH];
  while (months.at(-1) < lastMonth) months.push(addMonths(months.at(-1), 1));
  for (const { customerId, entries } of accounts) {
    let before = null;
    for (const month of months) {
      const statement = await api.read(`/billing/statement?month=${month}&customer_id=${customerId}`);
      const [upTo, own] = [
        entries.filter((each) => each.month <= month),
        entries.filter((each) => each.month === month),
      ];
      const what = `The statement of ${customerId} for ${month}`;
      assertRollsForward(statement, before);
      for (const kind of ['goodwill', 'prepaid'])
        assertFigures(statement[kind], { closing: creditIn(upTo, kind) }, what);
      const owed = { closing: balanceOf(upTo, 'receivable'), voided: balanceOf(own, 'written_off') };
      assertFigures(statement.owed, owed, what);
      assertFigures(statement.charges, { closing: balanceOf(upTo, 'unbilled') }, what);
      assertFigures(statement.work, { charged: -balanceOf(own, 'revenue') }, what);
      before = statement;
    }
  }
  const month = random.pick(months.slice(1));
  const closed = await closedMonth(api.read, month);
  assertTiesOut(closed);
  const posted = accounts.flatMap(({ entries }) => entries.filter((entry) => entry.month === month));
  assert.deepEqual(
    rowsOf(closed.files.journal)
      .map(({ entry_id }) => entry_id)
      .sort(),
    posted.flatMap(({ id, postings }) => postings.map(() => id)).sort(),
    `the file of ${month} has that month's journal`,
  );
}

/** `look` notes a month that has just closed for a customer, with its statement, its files and its entries. */
export function closedMonthsWatch({ api, world, random }, customers) {
  const seen = [];
  const read = async (month, customerId) => ({
    ...(await closedMonth(api.read, month, `&customer_id=${customerId}`)),
    entries: (await journalOf(api, customerId)).filter((entry) => entry.month <= month),
  });
  return {
    async look() {
      const [month, customerId] = [addMonths(monthAt(world.now), -1), random.pick(customers)];
      const { closed } = await api.read(`/billing/statement?month=${month}&customer_id=${customerId}`);
      if (closed) seen.push({ month, customerId, asClosed: await read(month, customerId) });
    },
    async assertUnchanged() {
      for (const { month, customerId, asClosed } of seen)
        assert.deepEqual(
          await read(month, customerId),
          asClosed,
          `${month} has changed for ${customerId} since it closed`,
        );
    },
  };
}
