/* What happens when Stripe is asked to charge a customer's saved payment method for an invoice. */
import { refusal } from './stripe-money.ts';

const cardError = (code, message) => [402, { error: { type: 'card_error', code, message } }];

/** For each kind of payment method that does not pay at once: the status of its PaymentIntent, and Stripe's answer. */
const UNPAID = {
  declined: ['requires_payment_method', cardError('card_declined', 'Your card was declined.')],
  needs3ds: ['requires_action', cardError('invoice_payment_intent_requires_action', 'The customer must act.')],
  bankDebit: ['processing'],
};

/** `saved` is `good`, one of the kinds above, or null. `tries` has the invoice of each try that reached the bank. */
export function stripeCards(money) {
  const cards = { saved: null, tries: [], charged: [], charge };

  function charge(invoice) {
    if (invoice.status !== 'open') return refusal(400, `The invoice is already ${invoice.status}.`);
    if (!cards.saved) return refusal(400, 'There is no `default_payment_method` set on this Customer or Invoice.');
    const intent = money.lists.payment_intents.find(({ id }) => id === `pi_of_${invoice.id}`);
    if (intent?.status === 'processing') return refusal(400, 'A payment of this invoice is being processed.');
    // A try by hand counts only if it is the first.
    invoice.attempt_count = 1;
    cards.tries.push(invoice.id);
    if (cards.saved === 'good') {
      cards.charged.push({ invoice, amount: invoice.amount_remaining, intent: money.pay(invoice) });
      return [200, invoice];
    }
    const [status, answer = [200, invoice]] = UNPAID[cards.saved];
    const state = { status, last_payment_error: cards.saved === 'declined' ? answer[1].error : null };
    if (intent) Object.assign(intent, state);
    else {
      const payment = { type: 'payment_intent', payment_intent: `pi_of_${invoice.id}` };
      money.lists.payment_intents.push({ id: payment.payment_intent, ...state });
      money.lists.invoice_payments.push({ id: `inpay_of_${invoice.id}`, invoice: invoice.id, status: 'open', payment });
    }
    return answer;
  }
  return cards;
}
