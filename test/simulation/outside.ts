import Stripe from 'stripe';

const refusal = (statusCode, message) => new Stripe.errors.StripeInvalidRequestError({ statusCode, message });

/** Stripe's invoices and a webhook receiver. Their calls take turns and fail as the table's do. */
export function createOutside() {
  const stripeInvoices = new Map();
  const webhooks = [];
  let made = 0;

  function find(id, mustBeDraft) {
    const invoice = stripeInvoices.get(id);
    if (!invoice) throw refusal(404, 'No such invoice');
    if (mustBeDraft && invoice.status !== 'draft') throw refusal(400, 'Not a draft');
    return invoice;
  }
  const invoices = {
    create({ customer, metadata }) {
      const id = `in_${++made}`;
      return stripeInvoices
        .set(id, { id, customer, metadata, livemode: true, status: 'draft', status_transitions: {}, total: 0 })
        .get(id);
    },
    addLines: (id, { lines }) => lines.map(({ amount }) => (find(id, true).total += amount)),
    retrieve: (id) => find(id, false),
    finalizeInvoice: (id) => Object.assign(find(id, true), { status: 'open' }),
    del: (id) => stripeInvoices.delete(find(id, true).id),
    list: ({ customer, status }) =>
      [...stripeInvoices.values()].filter((each) => each.customer === customer && each.status === status),
  };

  /** What each function reaches the outside through. */
  function reachedBy(call) {
    const asked =
      (method) =>
      async (...given) => {
        const perform = () => {
          try {
            return { answer: structuredClone(invoices[method](...given)) };
          } catch (error) {
            return { error };
          }
        };
        const { answer, error } = await call(perform, 'request', { outside: 'stripe' });
        if (error) throw error;
        return answer;
      };
    const client = Object.fromEntries(Object.keys(invoices).map((method) => [method, asked(method)]));
    client.list = async function* (filter) {
      yield* await asked('list')(filter);
    };
    const post = (_, { body }) =>
      call(() => ({ ok: webhooks.push(JSON.parse(body)) > 0 }), 'request', { outside: 'receiver' });
    return {
      'send-to-stripe': async () => ({ stripe: { invoices: client }, account: { id: 'acct_1', livemode: true } }),
      'deliver-webhooks': post,
    };
  }

  return { stripeInvoices, webhooks, reachedBy };
}
