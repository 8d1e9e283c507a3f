import * as z from 'zod';
import { idSchema } from '../../core/events/fields.ts';
import { findOwnRecord } from '../../jobs/routes/access.ts';
import { projectFilter } from '../../platform/http/access.ts';
import { badCursor, listOf, listSchema, paging } from '../../platform/http/lists.ts';
import { type Route, route } from '../../platform/http/route.ts';
import { accruals } from '../accruals.ts';
import { accrualSchema, monthSchema } from '../schemas.ts';

export const accrualRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/billing/accruals',
    summary: "Work accrued and not yet charged at a month's end, by project and job",
    access: 'project',
    query: z.strictObject({ ...paging, month: monthSchema, project_id: idSchema.optional() }),
    response: listSchema(accrualSchema),
    howToNarrow: 'Ask for one project with project_id, or for fewer jobs with limit. A later month has less to read.',
    async handle(request) {
      const { after, limit, month, project_id } = request.query;
      const projectId = projectFilter(request.caller, project_id);
      const cursor = after === undefined ? undefined : await findOwnRecord(request, after);
      if (after !== undefined && (!cursor?.projectId || (projectId ?? cursor.projectId) !== cursor.projectId))
        throw badCursor(after);
      return listOf(accruals(request.services, month, projectId, cursor), limit);
    },
  }),
];
