/*
 * The histories in which a correction and a right invoice leave the same net position in different accounts. Each needs
 * a credit note, and is recognised by what happened in the first run, never by how the two runs came out.
 */
import { balanceOf, creditIn, ofType } from './sums.ts';

const REASONS_TO_DIFFER = {
  /*
   * A chargeback has made part of a void invoice due again. A credit note lowers what is due first, whereas a right
   * invoice would have had less written off.
   */
  dueAndWrittenOff: ({ corrections }) =>
    corrections.some(({ id, before }) =>
      ['receivable', 'written_off'].every((each) => balanceOf(before, each, id) > 0n),
    ),

  /*
   * A chargeback has taken back an overpayment that had been used, so a later invoice asks for it. A credit note then
   * makes more credit of that invoice's payments. With a right invoice, the chargeback would have found that credit.
   */
  chargebackOfUsedCredit: ({ corrections }) =>
    corrections.some(
      ({ id, before, isOffPayments }) =>
        isOffPayments &&
        ofType(before, 'credit_unapplied').some(({ postings }) =>
          postings.some((each) => each.credit_id === `${id}!paid`),
        ),
    ),

  /*
   * Prepaid credit paid an invoice after the customer had paid a part of it. A credit note gives the payments back first,
   * whereas a right invoice would have used less of the credit. That shows only if one of the two is taken back.
   */
  creditAfterPayment: ({ corrections, entries, takesBackByName }) =>
    corrections.some(({ id, before }) => {
      const types = before.filter(({ invoice_id }) => invoice_id === id).map(({ type }) => type);
      const isChargedBack = ofType(entries, 'payment_reversal').some(({ invoice_id }) => invoice_id === id);
      const paidAt = types.indexOf('payment');
      return paidAt >= 0 && types.includes('credit_applied', paidAt) && (isChargedBack || takesBackByName('prepaid'));
    }),

  /*
   * A negative credit names no grant, and takes whatever credit of its kind there is at that moment. With right invoices
   * that may be other credit. This shows if credit of that kind is also taken back by name, or if one of several negative
   * credits is reversed.
   */
  negativeCreditBesideReversal: ({ negatives, takesBackByName, credits }) =>
    negatives.some(
      ({ id, kind }) =>
        takesBackByName(kind) ||
        (credits.some(({ reverses }) => reverses === id) &&
          negatives.some((each) => each.kind === kind && each.id !== id)),
    ),

  /* For the same reason, it matters to a negative prepaid credit when an invoice's payments become credit, or use it. */
  negativeCreditBesidePayment: ({ negatives, corrections }) =>
    negatives.some(({ kind }) => kind === 'prepaid') &&
    corrections.some(({ id, before }) =>
      ofType(before, 'payment', 'credit_applied').some((each) => each.invoice_id === id),
    ),
};

/** The names of the reasons that apply to a history. */
export function reasonsToDiffer({ entries, credits: byNote }) {
  const corrections = entries.flatMap(({ type, postings }, at) =>
    (type === 'credit_note' ? postings : []).flatMap(({ invoice_id, credit_id }) => {
      const before = entries.slice(0, at);
      const paidOn = /^(.*)!paid$/.exec(credit_id)?.[1];
      // A part that goes back to a grant names no invoice. It may concern any that the grant has paid since it was issued.
      const paidByGrant = ofType(before, 'credit_applied').filter(
        (entry) => credit_id && entry.postings.some((each) => each.credit_id === credit_id),
      );
      const ids = [invoice_id, paidOn, ...paidByGrant.map((entry) => entry.invoice_id)].filter(Boolean);
      return ids.map((id) => ({ id, before, isOffPayments: id === paidOn }));
    }),
  );
  const credits = ofType(entries, 'credit').map(({ note }) => byNote.get(note));
  const reversals = entries.filter(
    ({ type, note }) => type === 'payment_reversal' || (type === 'credit' && byNote.get(note).reverses),
  );
  const facts = {
    entries,
    corrections,
    credits,
    negatives: credits.filter(({ cents, reverses }) => cents < 0n && !reverses),
    takesBackByName: (kind) => reversals.some((entry) => creditIn([entry], kind) < 0n),
  };
  if (ofType(entries, 'credit_note').length === 0) return [];
  return Object.keys(REASONS_TO_DIFFER).filter((name) => REASONS_TO_DIFFER[name](facts));
}
