import { createHash } from 'node:crypto';
import type { Services } from '../../platform/services.ts';
import { beginDelivery } from '../deliveries.ts';
import { type EventType, readEndpoints } from './endpoints.ts';

/** One event on its way to one endpoint. */
export interface WebhookWork {
  endpointId: string;
  eventId: string;
  /** Fixed when the delivery begins, so that every try sends the same bytes. */
  payload: string;
  failures: number;
}

/** Begins a delivery for each endpoint that wants the event, whose id comes from `data.id`. Idempotent. */
export async function notify(
  services: Services,
  type: EventType,
  data: { id: string; project_id: string; [field: string]: unknown },
): Promise<void> {
  const { project_id } = data;
  const endpoints = (await readEndpoints(services.table)).filter(
    ({ events, projectId }) => events.includes(type) && (projectId ?? project_id) === project_id,
  );
  if (endpoints.length === 0) return;
  const eventId = `evt-${createHash('sha256').update(`${type} ${data.id}`).digest('hex').slice(0, 32)}`;
  const payload = JSON.stringify({ id: eventId, type, timestamp: new Date(services.now()).toISOString(), data });
  await Promise.all(
    endpoints.map(({ id: endpointId }) => {
      const delivery: WebhookWork = { endpointId, eventId, payload, failures: 0 };
      return beginDelivery(services, { kind: 'webhook', project_id, id: `${eventId}.${endpointId}` }, delivery);
    }),
  );
}
