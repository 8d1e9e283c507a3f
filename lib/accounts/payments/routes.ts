import pMap from 'p-map';
import * as z from 'zod';
import { optional } from '../../core/events/fields.ts';
import { findCustomer } from '../../customers/customers.ts';
import { payerFilter, scopeFields } from '../../customers/scope.ts';
import { doubtAboutVoiding } from '../../jobs/remedies/given-up.ts';
import { daySchema } from '../../platform/http/days.ts';
import { badParameter } from '../../platform/http/errors.ts';
import { badCursor, listOf, paging } from '../../platform/http/lists.ts';
import { type Route, route } from '../../platform/http/route.ts';
import { ownInvoice } from '../invoices/access.ts';
import { invoiceObject } from '../invoices/invoices.ts';
import { markedInvoiceSchema, receivablesSchema, textSchema } from '../invoices/schemas.ts';
import { dayAt, daysOf } from '../ledger/days.ts';
import { recordPayment } from '../ledger/payments.ts';
import { isPayable } from '../ledger/receivables.ts';
import { agingOf, debtors, receivableOf } from './aging.ts';
import { announcePayments } from './announce-payments.ts';

export const paymentRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/billing/invoices/{id}/payment',
    summary: 'Mark an invoice paid or void, or open it again. Asking again changes nothing',
    access: 'operator',
    body: z.strictObject({
      status: z.enum(['open', 'paid', 'void']).describe('An open invoice is overdue by itself, after its due date'),
      date: optional(daySchema).describe('The UTC day on which it happened. Today by default'),
      note: optional(textSchema).describe('The customer can read it'),
      dry_run: optional(z.boolean()).describe('Change nothing, and give the invoice as it is with any warning'),
    }),
    response: markedInvoiceSchema,
    async handle(request) {
      const { services, body, id } = request;
      const { status, date, note = null } = body;
      const [invoice, now] = [await ownInvoice(request), services.now()];
      if (!isPayable(invoice) && status !== 'paid')
        throw badParameter('status', `Invoice ${id} has nothing to pay, so it is always paid.`);
      if (date && date > dayAt(now)) throw badParameter('date', `date ("${date}") is in the future.`);
      if (date && date <= daysOf(invoice.month).to)
        throw badParameter('date', `date ("${date}") must be after the invoice's month, ${invoice.month}.`);
      const shown = () => invoiceObject(services, invoice, { lines: false, payment: true });
      if (body.dry_run) {
        const warning = status === 'void' && (await doubtAboutVoiding(services, invoice));
        return { ...(await shown()), ...(warning && { warning }) };
      }
      await recordPayment(
        services.table,
        invoice,
        { status, source: 'operator', at: date ? Date.parse(date) : now, note },
        now,
      );
      await announcePayments(services, invoice.customerId);
      return shown();
    },
  }),

  route({
    method: 'GET',
    path: '/billing/receivables',
    summary: 'Who owes what, and for how long, by customer',
    access: 'customer',
    query: z.strictObject({ ...paging, ...scopeFields }),
    response: receivablesSchema,
    async handle(request) {
      const { services, query } = request;
      const { currency } = services.book;
      const customerId = await payerFilter(request, query);
      // The cursor's customer may have paid since, so it need not be on the list.
      const { after } = query;
      if (after !== undefined && !((customerId ?? after) === after && (await findCustomer(services.table, after))))
        throw badCursor(after);
      const all = await debtors(services.table, customerId);
      const shown = all.filter(({ id }) => id > (after ?? '')).slice(0, query.limit + 1);
      const page = await listOf(await pMap(shown, (debtor) => receivableOf(services, debtor)), query.limit);
      const unpaid = all.flatMap((debtor) => debtor.unpaid);
      return { ...page, currency, totals: agingOf(unpaid, services.now(), currency) };
    },
  }),
];
