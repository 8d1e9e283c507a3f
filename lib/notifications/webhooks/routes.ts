import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { idSchema, optional } from '../../core/events/fields.ts';
import { wholeSeconds } from '../../core/time.ts';
import { payerFilter } from '../../customers/scope.ts';
import { ApiError, badParameter, notFound } from '../../platform/http/errors.ts';
import { listSchema, pageOf, paging } from '../../platform/http/lists.ts';
import { type Route, route } from '../../platform/http/route.ts';
import { urlProblem } from './endpoint-url.ts';
import {
  addEndpoint,
  customerOf,
  type Endpoint,
  EVENT_TYPES,
  MOST_ENDPOINTS,
  readEndpoints,
  removeEndpoint,
} from './endpoints.ts';

const eventsSchema = z.array(z.enum(EVENT_TYPES));

const webhookEndpointSchema = z.object({
  object: z.literal('billing.webhook_endpoint'),
  id: z.string(),
  url: z.string(),
  events: eventsSchema,
  /** Null for every project's events. */
  project_id: z.string().nullable(),
  /** Null for every customer's events. */
  customer_id: z.string().nullable(),
  created_at: z.int(),
});
export type WebhookEndpoint = z.output<typeof webhookEndpointSchema>;

function endpointObject(endpoint: Endpoint): z.output<typeof webhookEndpointSchema> {
  const { id, url, events, projectId, createdAt } = endpoint;
  const scope = { project_id: projectId, customer_id: customerOf(endpoint) };
  return { object: 'billing.webhook_endpoint', id, url, events, ...scope, created_at: wholeSeconds(createdAt) };
}

export const webhookRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/billing/webhook_endpoints',
    summary: 'Add a webhook endpoint. Its signing secret is shown once',
    access: 'operator',
    permission: 'settings',
    body: z.strictObject({
      url: z.string().trim().max(1000, 'must be at most 1,000 characters'),
      events: optional(eventsSchema.min(1, 'must name at least one event, or be left out for all')),
      project_id: optional(idSchema),
      customer_id: optional(idSchema),
    }),
    response: webhookEndpointSchema.extend({ secret: z.string() }),
    async handle(request) {
      const { table, settings, now } = request.services;
      const { body } = request;
      const problem = urlProblem(body.url, settings.allowLoopbackWebhooks);
      if (problem) throw badParameter('url', `url ${problem}.`);
      const endpoint: Endpoint = {
        id: `we-${randomBytes(10).toString('hex')}`,
        url: body.url,
        events: EVENT_TYPES.filter((type) => body.events?.includes(type) ?? true),
        projectId: body.project_id ?? null,
        customerId: (await payerFilter(request, body)) ?? null,
        secret: `whsec_${randomBytes(32).toString('base64')}`,
        createdAt: now(),
      };
      if (await addEndpoint(table, endpoint)) return { ...endpointObject(endpoint), secret: endpoint.secret };
      throw new ApiError(409, 'too_many_endpoints', `There are ${MOST_ENDPOINTS} endpoints already. Delete one first.`);
    },
  }),

  route({
    method: 'GET',
    path: '/billing/webhook_endpoints',
    summary: 'List webhook endpoints, oldest first',
    access: 'operator',
    query: z.strictObject(paging),
    response: listSchema(webhookEndpointSchema),
    handle: async ({ services, query }) =>
      pageOf({ entries: await readEndpoints(services.table), show: endpointObject }, query),
  }),

  route({
    method: 'DELETE',
    path: '/billing/webhook_endpoints/{id}',
    summary: 'Delete a webhook endpoint. What was still on its way to it is dropped',
    access: 'operator',
    permission: 'settings',
    response: webhookEndpointSchema,
    async handle({ services: { table }, id }) {
      const endpoint = (await readEndpoints(table)).find((each) => each.id === id);
      if (!endpoint) throw notFound('webhook endpoint', id);
      await removeEndpoint(table, id);
      return endpointObject(endpoint);
    },
  }),
];
