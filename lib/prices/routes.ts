import * as z from 'zod';
import { idSchema } from '../core/events/fields.ts';
import { projectFilter } from '../platform/http/access.ts';
import { type Route, route } from '../platform/http/route.ts';
import { currentBook } from './current-book.ts';
import { priceListOf } from './price-list.ts';
import { pricesSchema } from './schemas.ts';

export const priceRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/billing/prices',
    summary: 'The prices that a job would get if it were created now',
    access: 'project',
    query: z.strictObject({ project_id: idSchema.optional() }),
    response: pricesSchema,
    handle: async ({ services, caller, query }) =>
      priceListOf({
        book: await currentBook(services),
        projectId: projectFilter(caller, query.project_id),
        now: services.now(),
      }),
  }),
];
