import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { createHandler as webhookHandler } from '../../functions/deliver-webhooks.ts';
import { createHandler as stripeHandler } from '../../functions/send-to-stripe.ts';
import { invocationContext } from '../../lib/local/invocation.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { startStripe } from '../integrations/stripe-stand-in.ts';
import { sqsEvent } from '../support/in-memory.ts';

/** What a released version wrote into a folder of test/fixtures, and the means to open it. */
export function fixture(folder) {
  const textOf = (name) => readFileSync(join(import.meta.dirname, '../fixtures', folder, name), 'utf8');
  const deployment = JSON.parse(textOf('deployment.json'));
  const released = (name) =>
    textOf(`${name}.jsonl`)
      .trim()
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const records = released('table').flatMap(({ sk, data }) => (sk === 'record' ? JSON.parse(data) : []));
  return { deployment, released, records, justUpgraded: () => upgraded(deployment, released) };
}

export const { deployment, released, records, justUpgraded } = fixture('0.1.0');

/** Sentences for people may change, and an answer may gain fields. All else must be as the released version gave it. */
function withoutSentences(body) {
  return JSON.parse(JSON.stringify(body), (field, value) => {
    if (field === 'description') return undefined;
    return ['held', 'missing', 'warnings'].includes(field) && Array.isArray(value)
      ? value.map(() => expect.any(String))
      : value;
  });
}

/** Today's handlers, on the table and the queues that the released version left. */
async function upgraded(deployment, released) {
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

  async function expectAnswers(answers) {
    for (const { path, body } of answers) {
      const answer = await system.get(path, deployment.keys.operator);
      if (path.startsWith('/billing/attention')) {
        const summary = ({ data }) => data.map(({ kind, job_id }) => `${kind} ${job_id}`);
        expect.soft(summary(answer), path).toEqual(expect.arrayContaining(summary(body)));
      } else if (path === '/billing/keys') {
        for (const key of body.data) expect.soft(answer.data.find(({ id }) => id === key.id)).toMatchObject(key);
      } else expect.soft(answer, path).toMatchObject(withoutSentences(body));
    }
  }

  return { ...system, stripe, webhooks, emptyQueues, reconcileAt, expectAnswers };
}
