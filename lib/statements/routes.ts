import * as z from 'zod';
import { chargesOf } from '../jobs/charges.ts';
import { readHistory } from '../jobs/history.ts';
import { viewJob } from '../jobs/read.ts';
import { ownRecord } from '../jobs/routes/access.ts';
import { chargeSequence } from '../jobs/routes/jobs.ts';
import { badCursor, listSchema, pageOf, paging } from '../platform/http/lists.ts';
import { type Route, route } from '../platform/http/route.ts';
import { statementSchema, stepSchema } from './schemas.ts';
import { statementOf } from './statement.ts';
import { stepsOf } from './steps.ts';

export const statementRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/billing/jobs/{id}/statement',
    summary: "A job's timeline (free, billed, not yet billed, lost) and the steps behind each charge",
    access: 'project',
    query: z.strictObject({
      after: paging.after.describe('The id of a stretch, to go on with the timeline'),
      after_charge: paging.after.describe('The id of a charge, to go on with the charges'),
    }),
    response: statementSchema,
    async handle(request) {
      const { services, query } = request;
      const record = await ownRecord(request);
      const afterSequence = chargeSequence(record, query.after_charge, 'after_charge');
      const history = await readHistory(services, record);
      const statement = statementOf(history, services.now(), { afterStretch: query.after, afterSequence });
      if (!statement) throw badCursor(query.after ?? '');
      return statement;
    },
  }),

  route({
    method: 'GET',
    path: '/billing/jobs/{id}/steps',
    summary: "A job's steps and validations one by one, by attempt and step",
    access: 'project',
    query: z.strictObject({
      ...paging,
      status: stepSchema.shape.status.optional(),
      charge_id: paging.after.describe('Only those behind this charge'),
    }),
    response: listSchema(stepSchema),
    async handle(request) {
      const { services, query } = request;
      const record = await ownRecord(request);
      const sequence = chargeSequence(record, query.charge_id, 'charge_id');
      const { table } = services;
      const [view, charges] = await Promise.all([viewJob(services, record), chargesOf(table, record, 0, sequence)]);
      return pageOf(stepsOf(table, { ...view, charges }, { ...query, charge: charges[sequence - 1] }), query);
    },
  }),
];
