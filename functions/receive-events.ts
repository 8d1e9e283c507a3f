import { apiHandler } from '../lib/api/handler.ts';
import { postEventsRoute } from '../lib/jobs/routes/post-events.ts';
import { type HttpHandler, onLambda } from '../lib/platform/lambda/entry-point.ts';
import type { Services } from '../lib/platform/services.ts';

/** Takes events over HTTP. Apart from the rest of the API, so that trainers and people have a throttle each. */
export function createHandler(services: Services): HttpHandler {
  return apiHandler(services, [postEventsRoute]);
}

export const handler = onLambda(createHandler);
