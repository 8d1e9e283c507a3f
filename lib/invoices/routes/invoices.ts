import { pMapIterable } from 'p-map';
import * as z from 'zod';
import { idSchema } from '../../core/events/fields.ts';
import { ownInvoice } from '../../ledger/access.ts';
import { type ClosedInvoice, invoiceId, readInvoice, readLines } from '../../ledger/closed-invoices.ts';
import { projectFilter, requiredProject } from '../../platform/http/access.ts';
import { badParameter } from '../../platform/http/errors.ts';
import { badCursor, listOf, listSchema, pageOf, paging } from '../../platform/http/lists.ts';
import { type Route, route } from '../../platform/http/route.ts';
import { findInvoices, invoiceObject, isFoundBy, lineKeyOf, lineObject } from '../invoices.ts';
import { previewInvoice } from '../preview.ts';
import { type Invoice, invoiceLineSchema, invoicePreviewSchema, invoiceSchema, monthSchema } from '../schemas.ts';

const READS_AT_ONCE = 8;

export const invoiceRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/billing/invoices',
    summary: 'List closed invoices, newest month first. A page of long invoices holds fewer than limit',
    access: 'project',
    query: z.strictObject({
      ...paging,
      project_id: idSchema.optional(),
      month: monthSchema.optional(),
      lines: z.enum(['true', 'false']).default('true'),
    }),
    response: listSchema(invoiceSchema),
    async handle({ services: { table }, caller, query: { after, limit, month, project_id, lines } }) {
      const filter = { projectId: projectFilter(caller, project_id), month };
      const from = after === undefined ? undefined : await readInvoice(table, after);
      if (after !== undefined && !(from && isFoundBy(filter, from))) throw badCursor(after);
      const found: ClosedInvoice[] = [];
      for await (const invoice of findInvoices(table, { ...filter, from }))
        if (invoiceId(invoice) !== after && found.push(invoice) > limit) break;
      const read = (invoice: ClosedInvoice): Promise<Invoice> => invoiceObject(table, invoice, lines === 'true');
      return listOf(pMapIterable(found, read, { concurrency: READS_AT_ONCE }), limit);
    },
  }),

  route({
    method: 'GET',
    path: '/billing/invoices/preview',
    summary: 'The invoice that an open month would get if nothing more were charged',
    access: 'project',
    query: z.strictObject({ project_id: idSchema.optional(), month: monthSchema.optional() }),
    response: invoicePreviewSchema,
    async handle({ services, caller, query: { project_id, month } }) {
      const preview = await previewInvoice(services, requiredProject(caller, project_id), month);
      if (!preview) throw badParameter('month', `month ("${month}") has closed. See /billing/invoices?month=${month}.`);
      return preview;
    },
  }),

  route({
    method: 'GET',
    path: '/billing/invoices/{id}',
    summary: 'An invoice, with its first 1,000 lines',
    access: 'project',
    response: invoiceSchema,
    handle: async (request) => invoiceObject(request.services.table, await ownInvoice(request), true),
  }),

  route({
    method: 'GET',
    path: '/billing/invoices/{id}/lines',
    summary: "All of an invoice's lines, by job and then in the order in which they were charged",
    access: 'project',
    query: z.strictObject(paging),
    response: listSchema(invoiceLineSchema),
    async handle(request) {
      const { after = '', limit } = request.query;
      const charges = await readLines(request.services.table, await ownInvoice(request), limit + 2, lineKeyOf(after));
      return pageOf({ entries: charges, show: lineObject }, request.query);
    },
  }),
];
