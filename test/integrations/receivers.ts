import { Webhook } from 'standardwebhooks';
import { MAX_RECEIVES } from '../../lib/platform/topology.ts';
import { sqsEvent } from '../support/in-memory.ts';
import { serveJson } from './loopback-server.ts';

export const ENDPOINTS = '/billing/webhook_endpoints';
export const settings = { allowLoopbackWebhooks: true };

/** An endpoint that keeps what it is sent, once the library has verified it. */
export async function addReceiver(system, fields) {
  const receiver = { answer: [200], received: [] };
  const url = await serveJson(({ headers, body }) => {
    receiver.received.push({ webhookId: headers['webhook-id'], ...new Webhook(receiver.secret).verify(body, headers) });
    return receiver.answer;
  });
  return Object.assign(receiver, await system.post(ENDPOINTS, { url, ...fields }));
}

/** Does what the queue does, and gives the dead letters. */
export async function deliver(office, messages = office.sent.webhooks.splice(0)) {
  let left = messages;
  for (let receives = 1; receives <= MAX_RECEIVES && left.length > 0; receives++) {
    const event = sqsEvent(left, receives);
    const failed = (await office.invoke('deliver-webhooks', event)).batchItemFailures.map(
      (failure) => failure.itemIdentifier,
    );
    left = left.filter((_, i) => failed.includes(event.Records[i].messageId));
  }
  return left;
}
