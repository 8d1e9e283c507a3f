import { Webhook } from 'standardwebhooks';
import { SECOND_MS } from '../../core/time.ts';
import type { Endpoint } from './endpoints.ts';
import type { WebhookWork } from './notify.ts';
import { retryTimeOf } from './retry-after.ts';

const SECONDS_TO_ANSWER = 15;
const GONE = 410;

/** An endpoint did not take an event. The message is shown in the API, so it never holds the URL. */
export class NotTaken extends Error {
  isGone = false;
  /** When the endpoint has asked to be tried again, by the wall clock. */
  retryAt: number | undefined;
}

export async function post(
  send: typeof fetch,
  { url, secret }: Endpoint,
  { eventId, payload }: WebhookWork,
): Promise<void> {
  // The receiver compares this with its own clock, which `serve --now` does not move.
  const signedAt = new Date();
  const response = await send(url, {
    method: 'POST',
    redirect: 'manual',
    signal: AbortSignal.timeout(SECONDS_TO_ANSWER * SECOND_MS),
    headers: {
      'content-type': 'application/json',
      'webhook-id': eventId,
      'webhook-timestamp': String(Math.floor(signedAt.getTime() / SECOND_MS)),
      'webhook-signature': new Webhook(secret).sign(eventId, signedAt, payload),
    },
    body: payload,
  }).catch((cause: unknown) => {
    throw new NotTaken(whyNoAnswer(cause), { cause });
  });
  await response.body?.cancel();
  if (response.ok) return;
  const { status } = response;
  const redirect = status >= 300 && status < 400 ? ' A redirect is not followed.' : '';
  const asked = { isGone: status === GONE, retryAt: retryTimeOf(response, Date.now()) };
  throw Object.assign(new NotTaken(`It answered ${status}.${redirect}`), asked);
}

function whyNoAnswer(error: unknown): string {
  const { name, cause } = Object(error);
  if (name === 'TimeoutError') return `It did not answer within ${SECONDS_TO_ANSWER} seconds.`;
  return cause?.code ? `The connection failed with ${cause.code}.` : 'The connection failed.';
}
