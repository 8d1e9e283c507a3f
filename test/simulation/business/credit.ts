/* The checks on dated credit: what each invoice draws, what a credit note gives back, what expires, and what is available. */
import assert from 'node:assert/strict';
import { addMonths } from '../../../lib/core/months.ts';
import { formatCents, sumCents, toCents } from '../../support/dollars.ts';
import { cancel, covers, daysOf, hasDates, paid, subjectOf } from './paper.ts';

const isCharge = ({ charge_id }) => charge_id !== null;
const bySubject = (charges) => new Map([...Map.groupBy(charges, subjectOf)].map(([id, own]) => [id, daysOf(own)]));

/** A grant's dates, from what the operator asked for. */
function datesOf(id, { credits, commitments }) {
  const [name, suffix = ''] = id.split('!');
  const asked =
    suffix === 'commitment' ? [...commitments.values()].find((deal) => deal.invoice_id === name) : credits.get(name);
  const [from, until] = [asked?.starts_on, asked?.expires_on];
  if (!asked?.repeat) return { from, until };
  return { from: [from, `${suffix}-01`].sort()[1], until: [until ?? '9999', `${addMonths(suffix, 1)}-01`].sort()[0] };
}

/** The grants after these entries, oldest first. */
function grantsAfter(entries, deals) {
  const postings = entries.flatMap((entry) => entry.postings).filter(({ account }) => account.endsWith('_credit'));
  return [...Map.groupBy(postings, ({ credit_id }) => credit_id)].map(([id, own]) => ({
    id,
    kind: own[0].account.replace('_credit', ''),
    left: -sumCents(own),
    ...datesOf(id, deals),
  }));
}

/** Grants without dates are added up by kind, since the order of two payments' credit is not on record. */
function summary(grants, amounts) {
  const sums = {};
  for (const grant of grants) {
    const name = hasDates(grant) ? grant.id : grant.kind;
    if (amounts.get(grant.id)) sums[name] = (sums[name] ?? 0n) + amounts.get(grant.id);
  }
  return sums;
}

function takenBackOn({ lines }) {
  const own = lines.filter(({ kind }) => kind === 'credit_taken_back');
  const prepaid = sumCents(own.filter(({ explanation }) => explanation.includes('prepaid')));
  return { prepaid, goodwill: sumCents(own) - prepaid };
}

/** Gives how many grants with dates paid an invoice, and how many of those got something back. */
export function assertDrawsRight({ entries, invoices }, deals) {
  const issued = [];
  for (const invoice of invoices.filter(({ sale }) => !sale)) {
    const subjects = bySubject(invoice.lines.filter(isCharge));
    if (invoice.credit_note) {
      for (const [id, days] of subjects)
        cancel(
          issued.flatMap((each) => each.subjects.get(id) ?? []).reverse(),
          -days.reduce((sum, { cents }) => sum + cents, 0n),
        );
      continue;
    }
    const at = entries.findIndex(({ type, invoice_id }) => type === 'invoice' && invoice_id === invoice.id);
    const grants = grantsAfter(entries.slice(0, at), deals);
    const drawn = new Map(entries[at].postings.map(({ credit_id, amount }) => [credit_id, toCents(amount)]));
    const onPaper = () => paid(grants, [...subjects.values()].flat(), takenBackOn(invoice));
    assert.deepEqual(summary(grants, drawn), summary(grants, onPaper()), `the credit that ${invoice.id} draws`);
    issued.push({ invoice, subjects, grants, drawn, onPaper });
  }

  // Law 4: in the end, each grant with dates has paid what it would have, had the invoice been right.
  const parts = invoices.flatMap(({ set_against = [] }) => set_against);
  const takenBack = new Set(
    entries
      .filter(({ type }) => type === 'credit_unapplied')
      .flatMap(({ postings }) => postings.map((each) => each.credit_id)),
  );
  const figures = { datedDraws: 0, datedReturns: 0 };
  for (const { invoice, grants, drawn, onPaper } of issued) {
    const paidLater = (id) =>
      entries.some(
        (each) =>
          each.type === 'credit_applied' &&
          each.invoice_id === invoice.id &&
          each.postings.some(({ credit_id }) => credit_id === id),
      );
    for (const { id } of grants.filter((grant) => hasDates(grant) && drawn.has(grant.id))) {
      if (takenBack.has(id) || paidLater(id)) continue;
      const returned = sumCents(parts.filter((part) => part.invoice_id === invoice.id && part.credit_id === id));
      assert.equal(drawn.get(id) - returned, onPaper().get(id), `what ${id} pays of ${invoice.id} in the end`);
      figures.datedDraws++;
      figures.datedReturns += Number(returned > 0n);
    }
  }
  return figures;
}

/** At rest, the balance is what would be left of the grants in force if everything were invoiced now. */
export function assertAvailableRight(balance, { entries, invoices, charges }, deals, today) {
  const listed = new Set(invoices.flatMap(({ lines }) => lines.map(({ id }) => id)));
  const waiting = charges.filter(({ id }) => !listed.has(id));
  const grants = grantsAfter(entries, deals);
  const draws = paid(grants, [...bySubject(waiting).values()].flat(), { goodwill: 0n, prepaid: 0n });
  let notInForce = 0n;
  for (const grant of grants.filter((each) => !covers(each, today))) {
    const unspent = grant.left - (draws.get(grant.id) ?? 0n);
    const due = toCents(invoices.find(({ id }) => grant.id === `${id}!commitment`)?.payment.amount_due ?? '0');
    notInForce += grant.from > today ? (unspent > due ? unspent - due : 0n) : unspent;
  }
  assert.equal(balance.not_in_force, formatCents(notInForce), `the credit that is not in force on ${today}`);
  const credit = grants.reduce((sum, { left }) => sum + left, 0n);
  const owed = toCents(balance.uninvoiced) + toCents(balance.due) + toCents(balance.accrued);
  assert.equal(balance.available, formatCents(credit - notInForce - owed));
  return Number(notInForce > 0n);
}

/** `lastMonth` has closed. Gives the grants that had something left when their last month closed. */
export function assertExpiredAndRepeated({ entries }, deals, lastMonth) {
  const grants = grantsAfter(entries, deals);
  for (const { id, left, until } of grants) {
    if (until <= `${addMonths(lastMonth, 1)}-01`) assert.equal(left, 0n, `${id} has expired`);
  }
  for (const { id, amount, starts_on, expires_on = '9999' } of [...deals.credits.values()].filter(
    ({ repeat }) => repeat,
  )) {
    const made = entries
      .filter(({ type }) => type === 'credit')
      .flatMap(({ postings }) => postings.filter(({ credit_id }) => credit_id?.startsWith(`${id}!`)));
    const wanted = [];
    for (
      let month = starts_on.slice(0, 7);
      month <= addMonths(lastMonth, 1) && `${month}-01` < expires_on;
      month = addMonths(month, 1)
    )
      wanted.push([`${id}!${month}`, `-${amount}`]);
    assert.deepEqual(
      made.map(({ credit_id, amount }) => [credit_id, amount]),
      deals.reversed.has(id) ? wanted.slice(0, made.length) : wanted,
    );
  }
  const lapsed = entries.filter(({ type, month, date }) => type === 'credit_expired' && month === date.slice(0, 7));
  return grants.filter(({ id }) => lapsed.some(({ postings }) => postings[0].credit_id === id));
}
