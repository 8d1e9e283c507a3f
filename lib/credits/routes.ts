import * as z from 'zod';
import { idSchema, optional } from '../core/events/fields.ts';
import { signedAmountSchema } from '../core/money/fields.ts';
import { formatCents } from '../core/money/money.ts';
import { requiredProject } from '../platform/http/access.ts';
import { ApiError, notFound } from '../platform/http/errors.ts';
import { amountIn } from '../platform/http/fields.ts';
import { listSchema, pageOf, paging } from '../platform/http/lists.ts';
import { type Route, route } from '../platform/http/route.ts';
import { creditBalance, creditObject, grantCredit, reversalOf } from './credits.ts';
import { creditHistory } from './history.ts';
import { readReservation } from './journal.ts';
import { creditEntrySchema, creditKindSchema, creditSchema } from './schemas.ts';

const NOTE_RULE = 'must be text of up to 2,000 characters';
const noteSchema = z.string(NOTE_RULE).max(2000, NOTE_RULE);

const creditListSchema = listSchema(creditEntrySchema).extend({ balance: z.string(), currency: z.string() });
export type CreditList = z.output<typeof creditListSchema>;

export const creditRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/billing/credits',
    summary: 'Grant credit, or take it back with a negative amount. Once for each id',
    access: 'operator',
    body: z.strictObject({
      id: idSchema,
      project_id: idSchema,
      amount: signedAmountSchema.refine((amount) => amount !== '0.00', 'must not be zero'),
      note: noteSchema,
      kind: optional(creditKindSchema),
      job_id: optional(idSchema),
    }),
    response: creditSchema,
    async handle({ services, body: { id, project_id, amount, note, kind = 'goodwill', job_id = null } }) {
      const { currency } = services.book;
      const grant = {
        id,
        projectId: project_id,
        kind,
        amount: amountIn(amount, currency, 'amount'),
        currency,
        note,
        jobId: job_id,
        reverses: null,
      };
      const { stored, differences } = await grantCredit(services.table, { ...grant, createdAt: services.now() });
      if (differences.length === 0) return creditObject(stored);
      const message = `Credit ${id} exists with another ${differences.join(' and ')}. Use a new id, or reverse that credit.`;
      throw new ApiError(409, 'credit_conflict', message, 'id');
    },
  }),

  route({
    method: 'POST',
    path: '/billing/credits/{id}/reverse',
    summary: 'Take a whole credit back. Asking again gives the same reversal',
    access: 'operator',
    body: z.strictObject({ note: optional(noteSchema) }),
    response: creditSchema,
    async handle({ services: { table, now }, id, body }) {
      const reservation = idSchema.safeParse(id).success && (await readReservation(table, id));
      if (!reservation) throw notFound('credit', id);
      // Finishes the grant first, in case its request crashed after reserving the id.
      await grantCredit(table, reservation.grant);
      return creditObject((await grantCredit(table, reversalOf(reservation.grant, body.note, now()))).stored);
    },
  }),

  route({
    method: 'GET',
    path: '/billing/credits',
    summary: "A project's credit balance and every change to it, newest first",
    access: 'project',
    query: z.strictObject({ ...paging, project_id: idSchema.optional() }),
    response: creditListSchema,
    async handle({ services: { table, book }, caller, query }) {
      const { currency } = book;
      const projectId = requiredProject(caller, query.project_id);
      const page = await pageOf({ entries: creditHistory(table, projectId), show: (entry) => entry }, query);
      return {
        ...page,
        currency,
        balance: formatCents(await creditBalance(table, projectId, currency), currency),
      };
    },
  }),
];
