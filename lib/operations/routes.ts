import * as z from 'zod';
import { readRejectedText } from '../attention/items.ts';
import { idSchema, optional } from '../core/events/fields.ts';
import { dayOrTimeSchema } from '../core/events/time-field.ts';
import { ownRecord } from '../jobs/routes/access.ts';
import { badParameter, notFound } from '../platform/http/errors.ts';
import { badCursor, listOf, listSchema, paging } from '../platform/http/lists.ts';
import { type ApiRequest, type Route, route } from '../platform/http/route.ts';
import {
  type AttentionObject,
  attentionDetailSchema,
  attentionItemSchema,
  attentionItems,
  dismissItem,
  findItem,
  isItemId,
} from './attention.ts';
import { auditJob } from './audit.ts';
import { reconcileNow, reconciliationSchema } from './reconcile.ts';

export const auditSchema = z.object({
  object: z.literal('billing.audit'),
  job_id: z.string(),
  findings: z.array(z.object({ kind: z.enum(['mismatch', 'suspect']), code: z.string(), reason: z.string() })),
  /** Charges that were owed and that the audit made. */
  charges_made: z.int(),
});

async function namedItem({ services, id }: ApiRequest): Promise<AttentionObject> {
  const item = await findItem(services.table, id);
  if (!item) throw notFound('attention item', id);
  return item;
}

export const operationRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/billing/attention',
    summary: 'All that needs an operator, with the reason and what to do',
    access: 'operator',
    query: z.strictObject({
      ...paging,
      kind: attentionItemSchema.shape.kind.optional(),
      project_id: idSchema.optional(),
    }),
    response: listSchema(attentionItemSchema),
    async handle({ services, query: { after, limit, kind, project_id } }) {
      if (after !== undefined && !isItemId(after)) throw badCursor(after);
      const items: AttentionObject[] = [];
      for await (const item of attentionItems(services, after)) {
        const isWanted = (kind ?? item.kind) === item.kind && (project_id ?? item.project_id) === item.project_id;
        if (isWanted && items.push(item) > limit) break;
      }
      return listOf(items, limit);
    },
  }),

  route({
    method: 'GET',
    path: '/billing/attention/{id}',
    summary: 'One item, with the message that was refused or in conflict',
    access: 'operator',
    response: attentionDetailSchema,
    async handle(request) {
      const item = await namedItem(request);
      const hasMessage = item.kind === 'refused' || item.kind === 'conflict';
      return { ...item, message: hasMessage ? await readRejectedText(request.services.table, item.id) : null };
    },
  }),

  route({
    method: 'POST',
    path: '/billing/attention/{id}/dismiss',
    summary: 'Take an item off the attention list. While money is unbilled, it is back in 30 days by default',
    access: 'operator',
    body: z.strictObject({ until: optional(dayOrTimeSchema).describe('When it comes back: a UTC date, or a time') }),
    response: attentionItemSchema,
    async handle(request) {
      const item = await namedItem(request);
      const { until } = request.body;
      if (until !== undefined && until <= request.services.now()) throw badParameter('until', 'until is in the past.');
      await dismissItem(request.services, item, until);
      return item;
    },
  }),

  route({
    method: 'POST',
    path: '/billing/jobs/{id}/audit',
    summary: 'Recompute a job from its events, and compare with its record, its charges and the ledger',
    access: 'operator',
    response: auditSchema,
    async handle(request) {
      const { jobId } = await ownRecord(request);
      const { findings, chargesMade } = await auditJob(request.services, jobId);
      return { object: 'billing.audit' as const, job_id: jobId, findings, charges_made: chargesMade };
    },
  }),

  route({
    method: 'POST',
    path: '/billing/reconcile',
    summary: 'Run reconciliation now, the closing of months included',
    access: 'operator',
    response: reconciliationSchema,
    handle: ({ services, remainingMs }) => reconcileNow(services, remainingMs),
  }),
];
