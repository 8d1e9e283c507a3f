import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { DAY_MS } from '../../lib/core/time.ts';
import { stripeConnector } from '../../lib/integrations/stripe/client.ts';
import { localClientOptions } from '../../lib/local/loopback.ts';
import { serveJson } from './loopback-server.ts';

export const KEY = 'sk_test_standIn';
const MOST_ITEMS = 250;
const REQUESTS_A_SECOND = 25;

export const refusal = (status, message) => [status, { error: { type: 'invalid_request_error', message } }];
export const TOO_MANY_REQUESTS = refusal(429, 'Too many requests');
export const SERVER_ERROR = [500, { error: { type: 'api_error', message: 'Something went wrong.' } }];

/**
 * Stripe's invoices and Secrets Manager on loopback, as their documentation describes them. An idempotency key replays
 * its first answer, be it a 500, and is forgotten after a day. Set `meddle(act, path)` to change how a request goes.
 */
export async function startStripe(now) {
  const stripe = {
    secret: KEY,
    customers: ['cus_A'],
    invoices: new Map(),
    meddle: (act) => act(),
    /** Called with an invoice whose items have been added. */
    adjust: () => {},
  };
  const replays = new Map();
  const recent = new Map();
  let made = 0;

  function create(form) {
    const customer = form.get('customer');
    if (!stripe.customers.includes(customer)) return refusal(400, `No such customer: '${customer}'`);
    const metadata = Object.fromEntries(
      [...form].flatMap(([name, value]) => {
        const field = /^metadata\[(.+)\]$/.exec(name)?.[1];
        return field ? [[field, value]] : [];
      }),
    );
    const id = `in_${++made}`;
    const invoice = {
      id,
      customer,
      metadata,
      status: 'draft',
      items: [],
      total: 0,
      total_taxes: [],
      form: Object.fromEntries(form),
    };
    stripe.invoices.set(id, invoice);
    return [200, invoice];
  }

  function addLines(invoice, form) {
    const items = [];
    for (let i = 0; form.has(`lines[${i}][amount]`); i++)
      items.push({
        amount: Number(form.get(`lines[${i}][amount]`)),
        description: form.get(`lines[${i}][description]`),
      });
    if (invoice.items.length + items.length > MOST_ITEMS) return refusal(400, 'An invoice can have 250 items.');
    invoice.items.push(...items);
    invoice.total += items.reduce((sum, { amount }) => sum + amount, 0);
    stripe.adjust(invoice);
    return [200, invoice];
  }

  function act(method, { pathname, searchParams }, form) {
    const [id, action] = pathname.split('/').slice(3);
    if (!id && method === 'POST') return create(form);
    if (!id) {
      const matches = (invoice) => ['customer', 'status'].every((field) => invoice[field] === searchParams.get(field));
      return [200, { object: 'list', data: [...stripe.invoices.values()].filter(matches), has_more: false }];
    }
    const invoice = stripe.invoices.get(id);
    if (!invoice) return refusal(404, `No such invoice: '${id}'`);
    if (method === 'GET') return [200, invoice];
    if (invoice.status !== 'draft') return refusal(400, 'This invoice is no longer a draft.');
    if (method === 'DELETE') return [200, { id, deleted: stripe.invoices.delete(id) }];
    if (action === 'add_lines') return addLines(invoice, form);
    return [200, Object.assign(invoice, { status: 'open', auto_advance: form.get('auto_advance') === 'true' })];
  }

  function isOverLimit(endpoint) {
    const times = (recent.get(endpoint) ?? []).filter((time) => time > performance.now() - 1000);
    recent.set(endpoint, [...times, performance.now()]);
    return times.length >= REQUESTS_A_SECOND;
  }

  const stripeUrl = await serveJson(async ({ method, headers, url, body }) => {
    if (headers.authorization !== `Bearer ${KEY}`) return refusal(401, 'Invalid API Key provided');
    if (isOverLimit(method + url.pathname.replace(/in_\d+/, ''))) return TOO_MANY_REQUESTS;
    const key = headers['idempotency-key'];
    if (replays.get(key)?.until > now()) return replays.get(key).answer;
    let own = null;
    const answer = await stripe.meddle(
      () => (own = structuredClone(act(method, url, new URLSearchParams(body)))),
      url.pathname,
    );
    if (key && (answer ?? own)) replays.set(key, { answer: answer ?? own, until: now() + DAY_MS });
    return answer;
  });
  const secretsUrl = await serveJson(({ body }) =>
    stripe.secret === undefined || JSON.parse(body).SecretId !== 'stripe-key'
      ? [400, { __type: 'ResourceNotFoundException' }]
      : [200, { SecretString: stripe.secret }],
  );

  const secrets = new SecretsManagerClient(localClientOptions(secretsUrl));
  const { hostname: host, port } = new URL(stripeUrl);
  return Object.assign(stripe, {
    all: () => [...stripe.invoices.values()],
    /** What a newly started function reaches Stripe with. */
    connector: () => stripeConnector(secrets, { host, port, protocol: 'http' }),
  });
}
