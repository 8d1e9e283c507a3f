import * as z from 'zod';
import { MAX_STEP, wholeNumber } from '../core/events/fields.ts';
import { viewWholeJob } from '../jobs/read.ts';
import { findOwnRecord, ownRecord } from '../jobs/routes/access.ts';
import { projectFilter } from '../platform/http/access.ts';
import { notFound } from '../platform/http/errors.ts';
import { type Route, route } from '../platform/http/route.ts';
import { estimateOf } from './estimate.ts';
import { estimateRequestSchema, estimateSchema } from './estimate-schemas.ts';
import { forecastOf } from './forecast.ts';
import { forecastSchema } from './forecast-schema.ts';
import { progressOf } from './progress.ts';

export const forecastRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/billing/jobs/{id}/forecast',
    summary: 'What a job will come to, what drives its cost, and how the next could cost less',
    access: 'project',
    query: z.strictObject({
      steps: z
        .string()
        .transform(Number)
        .pipe(wholeNumber(1, MAX_STEP))
        .optional()
        .describe("In place of the job's planned_steps"),
    }),
    response: forecastSchema,
    async handle(request) {
      const { services, query } = request;
      const record = await ownRecord(request);
      const buyer = { book: services.book, projectId: record.projectId ?? undefined, now: services.now() };
      return forecastOf(progressOf(await viewWholeJob(services, record)), buyer, query.steps);
    },
  }),

  route({
    method: 'POST',
    path: '/billing/estimates',
    summary: 'What a run would cost, from a past job or from stated step time and tokens',
    access: 'project',
    effect: 'none',
    body: estimateRequestSchema,
    response: estimateSchema,
    async handle(request) {
      const { services, caller, body } = request;
      const asked = projectFilter(caller, body.project_id);
      const record = body.like_job === undefined ? undefined : await findOwnRecord(request, body.like_job);
      if (body.like_job !== undefined && !record) throw notFound('job', body.like_job, 'like_job');
      const past = record && progressOf(await viewWholeJob(services, record));
      const projectId = asked ?? record?.projectId ?? undefined;
      return estimateOf(body, past, { book: services.book, projectId, now: services.now() });
    },
  }),
];
