import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createHandler as webhookHandler } from '../../functions/deliver-webhooks.ts';
import { createHandler as stripeHandler } from '../../functions/send-to-stripe.ts';
import { invocationContext } from '../../lib/local/invocation.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import deployment from '../fixtures/0.1.0/deployment.json' with { type: 'json' };
import { startStripe } from '../integrations/stripe-stand-in.ts';
import { sqsEvent } from '../support/in-memory.ts';

export { deployment };

export function released(name) {
  const text = readFileSync(join(import.meta.dirname, `../fixtures/0.1.0/${name}.jsonl`), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Today's handlers, on the table and the queues that 0.1.0 left. */
export async function justUpgraded() {
  const system = await inMemoryApi({ now: deployment.now, settings: deployment.settings });
  const { services, sent, errors } = system;
  for (const item of released('table')) await services.table.put(item, 'absent');
  for (const { queue, body } of released('queues')) sent[queue].push(body);

  const stripe = await startStripe(services);
  stripe.customers.push('cus_B');
  const webhooks = [];
  const receive = async (_, { headers, body }) => {
    webhooks.push({ headers, body });
    return new Response();
  };
  const consumers = {
    events: (event) => system.invoke('ingest', event),
    graders: (event) => system.invoke('bill-graders', event),
    rechecks: (event) => system.invoke('recheck', event, 600),
    webhooks: (event) => webhookHandler(services, receive)(event, invocationContext('deliver-webhooks', 60)),
    stripe: (event) => stripeHandler(services, stripe.connector())(event, invocationContext('send-to-stripe', 300)),
  };

  async function emptyQueues() {
    while (Object.keys(consumers).some((queue) => sent[queue].length > 0)) {
      for (const [queue, consume] of Object.entries(consumers)) {
        for (const message of sent[queue].splice(0)) {
          const { batchItemFailures } = await consume(sqsEvent([message], 2));
          if (batchItemFailures.length > 0) throw new Error(`${queue}: ${JSON.stringify(message)}`, { cause: errors });
        }
      }
    }
  }

  async function reconcileAt(time) {
    system.wait(Date.parse(time) - services.now());
    await system.reconcile();
    await emptyQueues();
  }

  return { ...system, stripe, webhooks, emptyQueues, reconcileAt };
}
