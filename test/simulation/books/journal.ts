/* What must hold of a customer's journal and invoices, once every month has closed. None of it uses the product's rules. */
import assert from 'node:assert/strict';
import { least } from '../../../lib/core/money/money.ts';
import { sumCents, toCents } from '../../support/dollars.ts';
import { balanceOf, creditIn, ofType, sum } from './sums.ts';

const monthOf = ({ created_at }) => new Date(created_at * 1000).toISOString().slice(0, 7);

export function assertEntriesSound({ entries, charges }) {
  for (const { id, postings } of entries) assert.equal(sumCents(postings), 0n, `${id} balances`);
  assert.equal(-balanceOf(entries, 'revenue'), sumCents(charges), "revenue equals the ledger's charges");
  assert.equal(balanceOf(entries, 'unbilled'), 0n, 'all is invoiced in the end');
  assertNeverOverdrawn(entries);
}

/** That holds after each entry, and at the end of each month. */
export function assertNeverOverdrawn(entries) {
  assertNeverBelowZero(entries.map(({ id, postings }) => [id, postings]));
  const months = [...Map.groupBy(entries, ({ month }) => month)].sort(([a], [b]) => (a < b ? -1 : 1));
  assertNeverBelowZero(months.map(([month, own]) => [month, own.flatMap(({ postings }) => postings)]));
}

/** After each step, no grant is overdrawn, and no invoice has less than nothing due or written off. */
function assertNeverBelowZero(steps) {
  const SIGNS = { receivable: 1n, written_off: 1n, goodwill_credit: -1n, prepaid_credit: -1n };
  const balances = new Map();
  for (const [step, postings] of steps) {
    for (const { account, amount, invoice_id, credit_id } of postings.filter(({ account }) => account in SIGNS)) {
      const name = `${account} of ${invoice_id ?? credit_id}`;
      balances.set(name, (balances.get(name) ?? 0n) + SIGNS[account] * toCents(amount));
    }
    for (const [name, cents] of balances) assert.ok(cents >= 0n, `After ${step}, ${name} is ${cents} cents`);
  }
}

export function assertInvoicesSound({ entries, charges, invoices }) {
  const idsOf = (objects) => objects.map(({ id }) => id).sort();
  const listed = invoices.flatMap(({ lines }) => lines).filter(({ job_id }) => job_id);
  assert.deepEqual(idsOf(listed), idsOf(charges), 'each charge is on exactly one invoice');
  const issues = ofType(entries, 'invoice', 'credit_note');
  assert.deepEqual(
    issues.map(({ invoice_id }) => invoice_id),
    invoices.map(({ id }) => id),
    'each invoice has one entry',
  );
  const months = ofType(entries, 'invoice').map(({ month }) => month);
  assert.deepEqual(months, [...new Set(months)].sort(), 'a month has at most one invoice');

  for (const [index, invoice] of invoices.entries()) {
    const { id, number, month, lines, credit_note } = invoice;
    const [entry, subtotal] = [issues[index], toCents(invoice.subtotal)];
    assert.equal(number, index + 1, 'the numbers have no gap');
    assert.equal(subtotal, sumCents(lines), `${id} is the sum of its lines`);
    assert.equal(
      -balanceOf([entry], 'unbilled'),
      subtotal + sumCents(takenBackOn(invoice)),
      `${id} is what its entry took from unbilled`,
    );
    assert.ok(
      lines.every((line) => monthOf(line) <= month),
      `${id} has a line from a later month`,
    );
    for (const [jobId, own] of Map.groupBy(lines, ({ job_id }) => job_id))
      assert.equal(sumCents(own) < 0n, credit_note, `${jobId} is on the wrong kind of document in ${id}`);
    if (credit_note) {
      assert.equal(sumCents(invoice.set_against), -subtotal, `${id} says where all of it went`);
      assert.ok(
        invoice.set_against.every(({ invoice_id }) => invoice_id),
        `${id} makes credit that has no source`,
      );
      continue;
    }
    assertCreditDrawnInOrder(invoice, entry, entries.slice(0, entries.indexOf(entry)));
    assert.equal(toCents(invoice.total), balanceOf([entry], 'receivable'), `${id} asks for what its entry says`);
  }
}

/** An invoice draws goodwill, and then prepaid credit. Goodwill does not pay for prepaid credit that was taken back. */
function assertCreditDrawnInOrder({ id, subtotal, lines, credits_applied }, entry, before) {
  const takenBack = sumCents(lines.filter(({ job_id, explanation }) => !job_id && /prepaid credit/.test(explanation)));
  const goodwill = least(toCents(subtotal) - takenBack, creditIn(before, 'goodwill'));
  const prepaid = least(toCents(subtotal) - goodwill, creditIn(before, 'prepaid'));
  assert.deepEqual(
    [-creditIn([entry], 'goodwill'), -creditIn([entry], 'prepaid'), toCents(credits_applied)],
    [goodwill, prepaid, goodwill + prepaid],
    `${id} draws goodwill, and then prepaid credit`,
  );
}

/** The parts of a credit note that cancel a take-back, and so stay in `unbilled`. */
function takenBackOn({ set_against = [] }) {
  return set_against.filter(({ part }) => part === 'taken_back');
}

/** What each invoice's charges should have been. A job's credit note comes off that job's invoices, the newest first. */
export function rightChargesOf(invoices) {
  const billed = [];
  for (const { id, lines, credit_note } of invoices) {
    for (const [jobId, own] of Map.groupBy(
      lines.filter(({ job_id }) => job_id),
      ({ job_id }) => job_id,
    )) {
      let cents = sumCents(own);
      if (!credit_note) billed.unshift({ id, jobId, cents });
      for (const earlier of billed.filter((each) => credit_note && each.jobId === jobId)) {
        const part = least(-cents, earlier.cents);
        earlier.cents -= part;
        cents += part;
      }
      assert.ok(cents >= 0n, `${id} gives back more for ${jobId} than was invoiced`);
    }
  }
  const chargesOn = (id) => sum(billed.filter((each) => each.id === id).map(({ cents }) => cents));
  return new Map(invoices.map(({ id }) => [id, chargesOn(id)]));
}

/**
 * A credit note whose charges were all known when the invoice before it closed is issued before that invoice is queued
 * for Stripe. A charge is known once its job has finished posting it. Gives the number of such credit notes.
 */
export function assertCreditedBeforeCollection({ customerId, entries, invoices }, history) {
  function issuedAt(id) {
    const commit = Number(
      entries
        .find(({ invoice_id }) => invoice_id === id)
        .id.split('-')
        .at(-2),
    );
    return history.findIndex(
      ({ item }) => item?.pk === `journal#${customerId}` && Number(/^commit#(\d+)/.exec(item.sk)?.[1]) === commit,
    );
  }
  function knownAt({ job_id, sequence }) {
    return history.findIndex(({ item }) => {
      const record = item?.pk === `job#${job_id}` && item.data?.includes('"outbox":[]') && JSON.parse(item.data);
      return record && record.state.chargeCount >= sequence;
    });
  }
  const caused = invoices.flatMap((note, index) => {
    const invoice = note.credit_note && invoices.slice(0, index).findLast(({ credit_note }) => !credit_note);
    const queuedAt = history.findIndex(({ queue, message }) => queue === 'stripe' && message.id === invoice?.id);
    if (!invoice || queuedAt < 0 || note.lines.some((line) => knownAt(line) > issuedAt(invoice.id))) return [];
    return { note, invoice, queuedAt };
  });
  for (const { note, invoice, queuedAt } of caused)
    assert.ok(issuedAt(note.id) < queuedAt, `${invoice.id} was queued for Stripe before ${note.id} was issued`);
  return caused.length;
}
