import Stripe from 'stripe';
import { stripeAccount } from '../integrations/stripe-invoices.ts';

/** A request's fields as Stripe's SDK sends them, such as `lines[0][amount]`. */
function fieldsOf(value, name = '') {
  if (typeof value !== 'object') return value === undefined ? [] : [[name, String(value)]];
  return Object.entries(value).flatMap(([key, each]) => fieldsOf(each, name ? `${name}[${key}]` : key));
}

/** The SDK's methods that billing calls, each with its request. Those that give a list start with `list`. */
const REQUESTS = {
  invoices: {
    create: 'POST /v1/invoices',
    list: 'GET /v1/invoices',
    retrieve: 'GET /v1/invoices/ID',
    update: 'POST /v1/invoices/ID',
    del: 'DELETE /v1/invoices/ID',
    addLines: 'POST /v1/invoices/ID/add_lines',
    finalizeInvoice: 'POST /v1/invoices/ID/finalize',
    pay: 'POST /v1/invoices/ID/pay',
    voidInvoice: 'POST /v1/invoices/ID/void',
  },
  creditNotes: {
    create: 'POST /v1/credit_notes',
    list: 'GET /v1/credit_notes',
    voidCreditNote: 'POST /v1/credit_notes/ID/void',
  },
  invoicePayments: { list: 'GET /v1/invoice_payments' },
  paymentIntents: { retrieve: 'GET /v1/payment_intents/ID' },
  refunds: { list: 'GET /v1/refunds' },
  disputes: { list: 'GET /v1/disputes' },
};

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));

/** The tests' stand-in for Stripe, and a webhook receiver. Their calls take turns and fail as the table's do. */
export function createOutside(now) {
  // The stand-in has one balance for all its customers, so no amount is too small to charge here.
  const account = stripeAccount(
    { now, leastPayment: 1, made: 0, creditNoteEmails: 0, forbidden: [], adjust() {} },
    'acct_1',
    true,
  );
  account.customers = { includes: (id) => id.startsWith('cus_') };
  const stripeInvoices = account.invoices;
  const webhooks = [];

  /** What each function reaches the outside through. */
  function reachedBy(call) {
    async function ask(request, given) {
      const [method, path] = request.split(' ');
      const [id, params = {}] = path.includes('ID') ? given : ['', ...given];
      const form = new URLSearchParams(fieldsOf(params));
      const perform = () =>
        structuredClone(account.act(method, { pathname: path.replace('ID', id), searchParams: form }, form));
      const [statusCode, body] = await call(perform, 'request', { outside: 'stripe' });
      if (statusCode !== 200) throw new Stripe.errors.StripeInvalidRequestError({ statusCode, ...body.error });
      return body;
    }
    async function* list(request, given) {
      yield* (await ask(request, given)).data;
    }
    const client = mapValues(REQUESTS, (requests) =>
      mapValues(
        requests,
        (request, name) =>
          (...given) =>
            (name.startsWith('list') ? list : ask)(request, given),
      ),
    );
    const post = (_, { body }) =>
      call(() => ({ ok: webhooks.push(JSON.parse(body)) > 0 }), 'request', { outside: 'receiver' });
    return {
      'send-to-stripe': async () => ({ stripe: client, account: { id: 'acct_1', livemode: true } }),
      'deliver-webhooks': post,
    };
  }

  return { stripeAccount: account, stripeInvoices, webhooks, reachedBy };
}
