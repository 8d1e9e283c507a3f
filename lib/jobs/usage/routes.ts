import * as z from 'zod';
import { isStored } from '../../accounts/usage/batches.ts';
import { customersWithUnchargedUsage } from '../../accounts/usage/epoch.ts';
import { withUnchargedUsage } from '../../accounts/usage/read.ts';
import { idSchema } from '../../core/events/fields.ts';
import { revisionOf } from '../../core/events/identity.ts';
import { dateOf } from '../../core/events/notes.ts';
import { usageChargeSchema } from '../../core/settlement/charge.ts';
import { wholeSeconds } from '../../core/time.ts';
import { standingReport } from '../../core/usage/counts.ts';
import { centsAt, usageLineOf } from '../../core/usage/prices.ts';
import { scopeFields, scopeOf } from '../../customers/scope.ts';
import { notFound } from '../../platform/http/errors.ts';
import { asPartOfId, listSchema, pageOf, paging } from '../../platform/http/lists.ts';
import { type Route, route } from '../../platform/http/route.ts';
import { isInProject } from '../spending/open-jobs.ts';
import { readUsageEvent } from './stored-events.ts';

const lineSchema = usageChargeSchema
  .omit({
    object: true,
    id: true,
    job_id: true,
    created_at: true,
    sequence: true,
    reason: true,
    explanation: true,
    corrects: true,
  })
  .extend({ day: z.string().describe('The UTC day that it is charged for') });

const unchargedSchema = lineSchema.extend({ object: z.literal('billing.uncharged_usage'), id: z.string() });

const dimensions = z.record(z.string(), z.string());
const eventSchema = z.object({
  object: z.literal('billing.usage_event'),
  id: z.string(),
  project_id: z.string(),
  time: z.int().describe('The time that it is billed at: its own, or its arrival if that was earlier'),
  revision: z.int(),
  model: z.string().nullable(),
  dimensions,
  usage: z.array(z.object({ meter: z.string(), quantity: z.int(), dimensions: dimensions.optional() })),
  lines: z
    .array(lineSchema)
    .describe("Its prices. Each amount is rounded by itself here, and on the month's total in a charge"),
  unpriced: z.array(
    z.object({ index: z.int().describe('A place in `usage`, from 0'), meter: z.string(), reason: z.string() }),
  ),
  counted: z
    .boolean()
    .describe('False while the request that sent it is under way, or if that failed. Sending it again mends that'),
});

export const usageRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/billing/usage',
    summary: "Usage outside jobs that has not been charged yet, such as today's, by project, day and price",
    access: 'project',
    query: z.strictObject({ ...paging, ...scopeFields }),
    response: listSchema(unchargedSchema),
    async handle(request) {
      const { services, query } = request;
      const scope = await scopeOf(request, query);
      const customerIds = scope.customerIds ?? (await customersWithUnchargedUsage(services));
      const usage = await withUnchargedUsage(services, customerIds, async (read) => read);
      const entries = usage
        .map(({ customerId, projectId, day, price, quantity, cents }) => ({
          object: 'billing.uncharged_usage' as const,
          id: `${day}!${asPartOfId(`${customerId} ${projectId} ${price}`)}`,
          customer_id: customerId,
          project_id: projectId,
          day,
          ...usageLineOf(price, quantity, cents, services.book.currency),
        }))
        .filter((entry) => isInProject(scope, entry));
      return pageOf({ entries, show: (entry) => entry }, query);
    },
  }),

  route({
    method: 'GET',
    path: '/billing/projects/{id}/usage/{event_id}',
    summary: 'A usage.recorded event as its revisions leave it, with its prices and its payer',
    access: 'operator',
    response: eventSchema,
    async handle({ services: { table, book }, id: project_id, params: { event_id: id = '' } }) {
      const isNamed = [project_id, id].every((each) => idSchema.safeParse(each).success);
      const stored = isNamed ? (await readUsageEvent(table, { project_id, id }))?.data : undefined;
      if (!stored) throw notFound('usage event', id);
      const report = standingReport(stored.reports);
      return {
        object: 'billing.usage_event' as const,
        id,
        project_id,
        time: wholeSeconds(dateOf(report)),
        revision: revisionOf(report),
        model: report.model ?? null,
        dimensions: report.dimensions ?? {},
        usage: report.usage,
        lines: stored.counts.map(([customer_id, day, price, quantity]) => ({
          customer_id,
          project_id,
          day,
          ...usageLineOf(price, BigInt(quantity), centsAt(price, BigInt(quantity), book.currency), book.currency),
        })),
        unpriced: stored.unpriced,
        counted: (await Promise.all(stored.batches.map((batch) => isStored(table, batch)))).every(Boolean),
      };
    },
  }),
];
