import { createHandler } from '../../functions/send-to-stripe.ts';
import { confined } from '../../lib/local/confined.ts';
import { invocationContext } from '../../lib/local/invocation.ts';
import { readDelivery } from '../../lib/notifications/deliveries.ts';
import { startStripe } from '../integrations/stripe-stand-in.ts';
import { newCustomer } from '../journal/customer.ts';
import { sqsEvent } from '../support/in-memory.ts';

export const ACME = '/billing/customers/acme';
export const AUTO = `${ACME}/auto_top_up`;
export const TOP_UPS = `${ACME}/top_ups`;

/** The prepaid customer `acme`, who is `cus_A` in the Stripe stand-in and has a good card there. */
export async function openTill(stripeCustomer = { customer_id: 'cus_A' }) {
  const acme = await newCustomer('prepaid');
  const { services, sent, errors } = acme;
  Object.assign(services.settings, { stripeSecretId: 'stripe-key', stripeRequestsPerSecond: 10_000 });
  const stripe = await startStripe(services);
  stripe.requestsASecond = Infinity;
  const { cards } = stripe.account;
  cards.saved = 'good';
  await acme.post(`${ACME}/stripe_customer`, stripeCustomer);
  await acme.post('/billing/webhook_endpoints', { url: 'https://hooks.example/' });
  const deliver = (messages, table = services.table) =>
    createHandler(confined('send-to-stripe', { ...services, table }), stripe.connector())(
      sqsEvent(messages),
      invocationContext('send-to-stripe', 300),
    );

  /** Works through the queues, as the functions do within seconds. Reconciliation does not run. */
  async function drain() {
    while (sent.stripe.length + sent.rechecks.length > 0) {
      for (const message of sent.stripe.splice(0)) await deliver([message]);
      for (const message of sent.rechecks.splice(0)) await acme.invoke('recheck', sqsEvent([message]), 600);
    }
    if (errors.length > 0) throw errors.splice(0)[0].error;
  }
  return {
    ...acme,
    stripe,
    cards,
    deliver,
    drain,
    async topUp(id, amount) {
      await acme.post(TOP_UPS, { id, amount });
      await drain();
      return stripe.all().at(-1);
    },
    async auto(auto_top_up) {
      const answer = await acme.post(AUTO, { auto_top_up });
      await drain();
      return answer;
    },
    /** Stripe's webhook has told of a change to this invoice. */
    hear({ id }) {
      sent.stripe.push({ kind: 'hint', about: 'invoice', id });
      return drain();
    },
    async later(ms) {
      acme.wait(ms);
      await acme.reconcile();
      await drain();
    },
    /** Oldest first. */
    topUps: async () => (await acme.everyPage(TOP_UPS)).reverse(),
    available: async () => (await acme.balance()).available,
    /** The data of the webhooks of this type. */
    async webhooks(type) {
      const read = (id) => readDelivery(services.table, { kind: 'webhook', project_id: 'acme', id });
      const deliveries = await Promise.all([...new Set(sent.webhooks.map(({ id }) => id))].map(read));
      return deliveries
        .map(({ work }) => JSON.parse(work.payload))
        .flatMap((event) => (event.type === type ? event.data : []));
    },
  };
}
