import { Webhook } from 'standardwebhooks';
import type { Services } from '../../platform/services.ts';
import { MAX_RECEIVES } from '../../platform/topology.ts';
import { amendDelivery, type DeliveryMessage, DONE, readDelivery } from '../deliveries.ts';
import { urlProblem } from './endpoint-url.ts';
import { type Endpoint, readEndpoints } from './endpoints.ts';
import { unlessHanging } from './hanging-endpoints.ts';
import type { WebhookWork } from './notify.ts';

const TIME_TO_ANSWER_MS = 15_000;
/** Five rounds of the queue's retries, which take over a day. After that only a redrive of the dead letters tries again. */
const MOST_FAILURES = 5 * MAX_RECEIVES;

/** Throws where the endpoint did not take the event, so that the message comes again. */
export async function deliverWebhook(services: Services, send: typeof fetch, message: DeliveryMessage): Promise<void> {
  const { table, settings } = services;
  const delivery = await readDelivery<WebhookWork>(table, message);
  if (!delivery || delivery.done) return;
  const endpoint = (await readEndpoints(table)).find(({ id }) => id === delivery.work.endpointId);
  try {
    const problem = endpoint && urlProblem(endpoint.url, settings.allowLoopbackWebhooks);
    if (problem) throw new Error(`Its URL ${problem}.`);
    if (endpoint) await unlessHanging(table, endpoint, () => post(send, endpoint, delivery.work));
  } catch (cause) {
    await amendDelivery<WebhookWork>(table, message, ({ work }) => ({
      work: { ...work, failures: work.failures + 1 },
      ...(work.failures + 1 >= MOST_FAILURES && { dueAt: null }),
    }));
    // The URL may hold a token, so it stays out of the log.
    throw new Error(`Webhook endpoint ${delivery.work.endpointId} did not take ${delivery.work.eventId}.`, { cause });
  }
  await amendDelivery(table, message, () => DONE);
}

async function post(send: typeof fetch, { url, secret }: Endpoint, { eventId, payload }: WebhookWork): Promise<void> {
  // The receiver compares this with its own clock, which `serve --now` does not move.
  const signedAt = new Date();
  const response = await send(url, {
    method: 'POST',
    redirect: 'manual',
    signal: AbortSignal.timeout(TIME_TO_ANSWER_MS),
    headers: {
      'content-type': 'application/json',
      'webhook-id': eventId,
      'webhook-timestamp': String(Math.floor(signedAt.getTime() / 1000)),
      'webhook-signature': new Webhook(secret).sign(eventId, signedAt, payload),
    },
    body: payload,
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`It answered ${response.status}. Only 2xx counts, and no redirect is followed.`);
}
