import pMap from 'p-map';
import * as z from 'zod';
import { idSchema } from '../core/events/fields.ts';
import { formatCents } from '../core/money/money.ts';
import { DAY_MS, wholeSeconds } from '../core/time.ts';
import { creditBalance } from '../credits/credits.ts';
import { projectIds } from '../ledger/invoicing-state.ts';
import { projectFilter } from '../platform/http/access.ts';
import { pageOf, paging } from '../platform/http/lists.ts';
import { type Route, route } from '../platform/http/route.ts';
import { addToTallies, costsOf, type Tallies, totalOf } from './costs.ts';
import { costsSchema, groupingSchema } from './schemas.ts';
import { type Period, readSpending } from './spending.ts';

const PROJECTS_AT_ONCE = 8;
const FIRST_DAY = '2000-01-01';
const LAST_DAY = '2100-12-31';

const daySchema = z.iso
  .date({ error: 'must be a UTC date, such as 2026-01-05', abort: true })
  .refine((day) => day >= FIRST_DAY && day <= LAST_DAY, 'is outside the years 2000 to 2100');

const querySchema = z
  .strictObject({
    ...paging,
    group_by: groupingSchema.default('day'),
    from: daySchema.default(FIRST_DAY).describe('The first UTC day'),
    to: daySchema.default(LAST_DAY).describe('The last UTC day, included'),
    project_id: idSchema.optional(),
  })
  .refine(({ from, to }) => from <= to, { path: ['to'], error: 'is before from' });

function periodOf(from: string, to: string): Period {
  return { fromSeconds: wholeSeconds(Date.parse(from)), beforeSeconds: wholeSeconds(Date.parse(to) + DAY_MS) };
}

export const costRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/billing/costs',
    summary: 'Charges by day, job, model or project; what is accrued; the credit balance',
    access: 'project',
    query: querySchema,
    response: costsSchema,
    howToNarrow: 'Ask for fewer days with from and to, or for one project with project_id.',
    async handle({ services, caller, query }) {
      const projectId = projectFilter(caller, query.project_id);
      const { currency } = services.book;
      const tallies: Tallies = new Map();
      const read = async (id: string) => {
        const { accrued } = await readSpending(services, id, periodOf(query.from, query.to), (charge) =>
          addToTallies(tallies, query.group_by, charge),
        );
        return { accrued, credit: await creditBalance(services.table, id, currency) };
      };
      const ids = projectId === undefined ? projectIds(services.table) : [projectId];
      const projects = await pMap(ids, read, { concurrency: PROJECTS_AT_ONCE });
      return {
        ...(await pageOf(costsOf(tallies, query.group_by, currency), query)),
        group_by: query.group_by,
        project_id: projectId ?? null,
        currency,
        total: formatCents(totalOf(tallies), currency),
        accrued: formatCents(
          projects.reduce((sum, { accrued }) => sum + accrued, 0n),
          currency,
        ),
        credit_balance: formatCents(
          projects.reduce((sum, { credit }) => sum + credit, 0n),
          currency,
        ),
      };
    },
  }),
];
