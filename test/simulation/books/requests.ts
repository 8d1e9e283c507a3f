/* The operator's own record of its requests, held against what billing did. */
import assert from 'node:assert/strict';
import { toCents } from '../../support/dollars.ts';
import { billOf } from '../invariants.ts';
import { assertRemediesStand } from '../remedies.ts';
import { balanceOf, ofType, sum } from './sums.ts';

const centsOf = (requests) => sum(requests.map(({ cents }) => cents));

export async function assertRemediesMadeOnce(observer, jobs, { accepted }) {
  for (const { jobId } of jobs) {
    const bill = await billOf(observer, jobId);
    const own = accepted('remedy').filter((each) => each.jobId === jobId);
    const answers = own.flatMap(({ id, answers }) => answers.map(({ charges }) => ({ id, charges })));
    assertRemediesStand(bill, answers);
    const answered = new Set(answers.flatMap(({ charges }) => charges.map(({ id }) => id)));
    // A correction can also change what an earlier refund comes to. Such a charge is not a remedy's.
    const isRemedy = ({ reason, explanation }) => reason === 'rebill' || explanation?.startsWith('Refund of');
    const unasked = bill.charges.filter((charge) => isRemedy(charge) && !answered.has(charge.id));
    assert.deepEqual(unasked, [], `${jobId} has a remedy's charge that no answer gave`);
  }
}

/** Each accepted request is in the journal once and no refused one is, and cash is what those requests add up to. */
export function assertEachTookEffectOnce({ customerId, entries, invoices }, { accepted, sent }) {
  const own = (type) => accepted(type).filter((each) => each.customerId === customerId);
  // A credit can be reversed by several requests, which all have one id.
  const credits = [...new Map(own('credit').map((credit) => [credit.id, credit])).values()];
  for (const [type, asked] of Object.entries({ credit: credits, payment: own('payment'), payout: own('payout') })) {
    const notes = ofType(entries, type).flatMap(({ note }) => note ?? []);
    assert.deepEqual(notes.sort(), asked.map(({ id }) => id).sort(), `each ${type} is in the journal once`);
  }

  const paid = invoices.map((invoice) => {
    const about = (type) => own(type).filter(({ invoiceId }) => invoiceId === invoice.id);
    assert.equal(
      invoice.payment.reissues.length,
      about('reissue').length,
      `${invoice.id} is reissued once for each id`,
    );
    return paidOn(invoice, about, (type) => sent(type).filter(({ invoiceId }) => invoiceId === invoice.id));
  });
  const granted = (kind) => centsOf(credits.filter((credit) => credit.kind === kind));
  assert.equal(balanceOf(entries, 'cash'), sum(paid) + granted('prepaid') - centsOf(own('payout')), 'cash');
  assert.equal(balanceOf(entries, 'goodwill_given'), granted('goodwill'), 'goodwill given');
}

/**
 * The money that has come in for an invoice and has not gone back. Billing is believed on two things that the order of a
 * race decides: what was due when the invoice was marked paid, and whether a payment came before it was marked open.
 * A marking has no id. If its answer is lost and others change the invoice, its retry is a new request and may be refused.
 * So any marking that was `tried` may have taken effect.
 */
function paidOn({ id: invoiceId, payment: { payments } }, about, tried) {
  const kept = about('payment').filter(({ id, cents, sentAt, answeredAt }) => {
    const reversed = toCents(payments.find((each) => each.id === id).amount_reversed);
    const mustBe =
      about('chargeback').some((each) => each.id === id) || about('open').some((each) => each.sentAt > answeredAt);
    const mayBe = mustBe || tried('open').some((each) => each.answeredAt > sentAt);
    assert.ok(reversed === 0n ? !mustBe : mayBe && reversed === cents, `${reversed} cents of ${id} are reversed`);
    return reversed === 0n;
  });
  const marked = payments.filter(({ note }) => note === null);
  assert.ok(marked.length === 0 || tried('paid').length > 0, `${invoiceId} has a payment that nobody recorded`);
  return centsOf(kept) + sum(marked.map(({ amount, amount_reversed }) => toCents(amount) - toCents(amount_reversed)));
}
