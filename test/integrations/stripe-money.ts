/* What can happen to a finalized Stripe invoice: payments, credit notes, refunds and disputes, by Stripe's documented rules. */
export const refusal = (status, message) => [status, { error: { type: 'invalid_request_error', message } }];

export const sumOf = (all, amountOf = ({ amount }) => amount) => all.reduce((sum, each) => sum + amountOf(each), 0);
const isCollecting = ({ status }) => status === 'open' || status === 'uncollectible';

/** The tax on an amount, at the stand-in's `taxPercent`. */
export function taxesOn({ taxPercent }, amount, tax_behavior) {
  if (!taxPercent || !tax_behavior) return [];
  const over = tax_behavior === 'inclusive' ? 100 + taxPercent : 100;
  return [{ amount: Math.round((amount * taxPercent) / over), tax_behavior }];
}

export function stripeMoney(stripe, account) {
  const lists = { invoice_payments: [], payment_intents: [], credit_notes: [], refunds: [], disputes: [] };
  const seconds = () => Math.floor(stripe.now() / 1000);
  /** Stripe lists the newest first. */
  function add(list, prefix, fields) {
    lists[list].unshift({ id: `${prefix}_${lists[list].length + 1}`, created: seconds(), ...fields });
    return lists[list][0];
  }
  function close(invoice, status) {
    invoice.status = status;
    invoice.status_transitions[status === 'paid' ? 'paid_at' : 'voided_at'] = seconds();
  }
  /** An invoice with nothing left is `paid`, even where credit notes took all of it. */
  function update(invoice) {
    invoice.amount_remaining = invoice.amount_due - invoice.amount_paid;
    if (invoice.amount_remaining === 0) close(invoice, 'paid');
  }

  /** Gives the id of the PaymentIntent. */
  function pay(invoice, amount = invoice.amount_remaining, type = 'payment_intent') {
    if (!isCollecting(invoice)) throw new Error(`${invoice.id} is ${invoice.status}, and cannot be paid.`);
    const payment = { type, [type]: `pi_${lists.invoice_payments.length + 1}` };
    const paid = { status: 'paid', amount_paid: amount, status_transitions: { paid_at: seconds() } };
    add('invoice_payments', 'inpay', { object: 'invoice_payment', invoice: invoice.id, payment, ...paid });
    invoice.amount_paid += amount;
    update(invoice);
    return payment[type];
  }

  function payOutOfBand(invoice) {
    if (!isCollecting(invoice)) return refusal(400, 'This invoice cannot be paid.');
    close(invoice, 'paid');
    invoice.amount_remaining = 0;
    return [200, invoice];
  }

  function voidInvoice(invoice) {
    if (!isCollecting(invoice)) return refusal(400, 'Only an open or an uncollectible invoice can be voided.');
    // The documentation does not say whether Stripe allows this, so billing must not count on it.
    if (invoice.amount_paid + invoice.pre_payment_credit_notes_amount > 0)
      return refusal(400, 'This invoice has payments or credit notes.');
    account.balance += invoice.starting_balance - invoice.ending_balance;
    close(invoice, 'void');
    return [200, invoice];
  }

  const refund = (payment_intent, amount, status = 'succeeded') =>
    add('refunds', 're', { object: 'refund', payment_intent, amount, status });
  const dispute = (payment_intent, amount, status = 'needs_response') =>
    add('disputes', 'dp', { object: 'dispute', payment_intent, amount, status, balance_transactions: [] });

  /** The refund of a payment that was made outside Stripe is only noted on the payment's record. */
  const refundOf = ({ type, payment_intent }, amount) =>
    type === 'payment_record'
      ? { type: 'payment_record_refund' }
      : { type: 'refund', refund: refund(payment_intent, amount).id };

  /** A line's amount is given without tax, and is shown with any tax that the price includes. */
  function creditLine(invoice, { type, invoice_line_item, amount }) {
    const item = invoice.items.find(({ id }) => id === invoice_line_item);
    if (type !== 'invoice_line_item' || !item) return undefined;
    const { tax_behavior } = item;
    const taxes = taxesOn(stripe, amount, 'exclusive').map((tax) => ({ ...tax, tax_behavior }));
    const line = { invoice_line_item, taxes, amount: amount + (tax_behavior === 'inclusive' ? sumOf(taxes) : 0) };
    const earlier = lists.credit_notes.flatMap((note) => (note.status === 'issued' ? note.lines : []));
    const credited = sumOf(earlier.filter((each) => each.invoice_line_item === invoice_line_item));
    return credited + line.amount <= item.amount ? { ...line, total: amount + sumOf(taxes) } : undefined;
  }

  function credit(invoice, { amount, lines: asked = [], metadata = {}, email_type, ...givenBack }) {
    const { refund_amount = 0, credit_amount = 0 } = givenBack;
    if (invoice.status === 'draft' || invoice.status === 'void')
      return refusal(400, 'This invoice cannot be credited.');
    const lines = asked.map((line) => creditLine(invoice, line));
    if (lines.includes(undefined)) return refusal(400, 'A line is not on the invoice, or has less left to credit.');
    if (invoice.automatic_tax.enabled && lines.length === 0)
      return refusal(400, 'With automatic tax, a credit note takes only lines of the invoice.');
    const total = amount ?? sumOf(lines, (line) => line.total);
    if (total <= 0) return refusal(400, 'A credit note must be for more than nothing.');
    const pre_payment_amount = Math.min(total, invoice.amount_remaining);
    const post_payment_amount = total - pre_payment_amount;
    if (post_payment_amount !== refund_amount + credit_amount)
      return refusal(400, 'Refunds and credits must add up to the post-payment amount.');
    const paid = lists.invoice_payments.find((each) => each.invoice === invoice.id);
    const refunds = refund_amount ? [{ ...refundOf(paid.payment, refund_amount), amount_refunded: refund_amount }] : [];
    account.balance -= credit_amount;
    if (email_type !== 'none') stripe.creditNoteEmails++;
    const note = add('credit_notes', 'cn', { object: 'credit_note', invoice: invoice.id, status: 'issued', metadata });
    Object.assign(note, { currency: invoice.currency, total, total_taxes: lines.flatMap(({ taxes }) => taxes) });
    Object.assign(note, { lines, refunds, pre_payment_amount, post_payment_amount });
    invoice.pre_payment_credit_notes_amount += pre_payment_amount;
    invoice.post_payment_credit_notes_amount += post_payment_amount;
    invoice.amount_due -= pre_payment_amount;
    if (isCollecting(invoice)) update(invoice);
    return [200, note];
  }

  function voidCreditNote(note) {
    const invoice = account.invoices.get(note.invoice);
    if (note.status === 'void' || invoice.status !== 'open')
      return refusal(400, 'A credit note can be voided once, and only on an open invoice.');
    note.status = 'void';
    invoice.pre_payment_credit_notes_amount -= note.total;
    invoice.amount_due += note.total;
    update(invoice);
    return [200, note];
  }

  return { lists, update, pay, payOutOfBand, voidInvoice, credit, voidCreditNote, refund, dispute };
}
