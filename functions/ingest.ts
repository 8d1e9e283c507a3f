import { planIngest } from '../lib/jobs/ingest.ts';
import { onLambda } from '../lib/platform/lambda/entry-point.ts';
import { type QueueHandler, queueHandler } from '../lib/platform/queues/queue-handler.ts';
import type { Services } from '../lib/platform/services.ts';

/** Stores the training platform's events, and settles the jobs that they bear on. */
export function createHandler(services: Services): QueueHandler {
  return queueHandler(services, 'events', (messages) => planIngest(services, messages));
}

export const handler = onLambda(createHandler);
