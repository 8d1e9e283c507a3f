import * as z from 'zod';
import { amountSchema } from '../core/money/fields.ts';
import { jobSchema } from '../core/settlement/job.ts';
import { projectLimitSchema } from '../costs/schemas.ts';
import { ownProject } from '../customers/scope.ts';
import { viewJob } from '../jobs/read.ts';
import { ownRecord } from '../jobs/routes/access.ts';
import { settle } from '../jobs/settle.ts';
import { amountIn } from '../platform/http/fields.ts';
import { type Route, route } from '../platform/http/route.ts';
import { enforceMonthlyLimit, monthlyLimitStatus } from './monthly-limit.ts';
import { writeMonthlyLimit } from './project-limits.ts';

/** `amount` cannot be left out: an empty body must not take a limit away. */
const limitSchema = z.strictObject({ amount: amountSchema.nullable().describe('Null for no limit') });

export const limitRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/billing/jobs/{id}/spend_limit',
    summary: "Set or remove a job's spend limit",
    access: 'project',
    body: limitSchema,
    response: jobSchema,
    async handle(request) {
      const { services, body } = request;
      const { jobId } = await ownRecord(request);
      const spendLimit = body.amount && amountIn(body.amount, services.book.currency, 'amount');
      const { record } = await settle(services, jobId, {
        by: 'api',
        amend: (before) => ({ ...before, spendLimit }),
      });
      return (await viewJob(services, record)).job;
    },
  }),

  route({
    method: 'GET',
    path: '/billing/projects/{id}/spend_limit',
    summary: "A project's monthly limit, and its spend in this month",
    access: 'project',
    response: projectLimitSchema,
    handle: async (request) => monthlyLimitStatus(request.services, await ownProject(request)),
  }),

  route({
    method: 'POST',
    path: '/billing/projects/{id}/spend_limit',
    summary: "Set or remove a project's monthly limit",
    access: 'project',
    body: limitSchema,
    response: projectLimitSchema,
    async handle(request) {
      const { services, body } = request;
      const projectId = await ownProject(request);
      const amount = body.amount && amountIn(body.amount, services.book.currency, 'amount');
      await writeMonthlyLimit(services.table, projectId, amount);
      await enforceMonthlyLimit(services, projectId, 'api');
      return monthlyLimitStatus(services, projectId);
    },
  }),
];
