import * as z from 'zod';
import { optional, wholeNumber } from '../../core/events/fields.ts';
import { ownProject } from '../../customers/scope.ts';
import { ownInvoice } from '../../ledger/access.ts';
import { type ApiRequest, type Route, route } from '../../platform/http/route.ts';
import { resendToStripe } from '../deliveries.ts';
import { readStripeCustomer, setStripeCustomer } from './customers.ts';
import { stripeStatusOf, stripeStatusSchema } from './status.ts';

const CUSTOMER_RULE = 'must be the id of a Stripe customer, such as cus_NffrFeUfNV2Hib, or null';

const stripeCustomerSchema = z.object({
  object: z.literal('billing.stripe_customer'),
  project_id: z.string(),
  customer_id: z.string().nullable(),
  automatic_tax: z.boolean(),
  days_until_due: z.int().nullable(),
  /** Whether this deployment has a Stripe key. */
  stripe_enabled: z.boolean(),
});

async function customerObject(request: ApiRequest): Promise<z.output<typeof stripeCustomerSchema>> {
  const { table, settings } = request.services;
  const { customerId, automaticTax, daysUntilDue } = await readStripeCustomer(table, await ownProject(request));
  return {
    object: 'billing.stripe_customer',
    project_id: request.id,
    customer_id: customerId,
    automatic_tax: automaticTax,
    days_until_due: daysUntilDue,
    stripe_enabled: Boolean(settings.stripeSecretId),
  };
}

export const stripeRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/billing/projects/{id}/stripe_customer',
    summary: "A project's Stripe customer",
    access: 'operator',
    response: stripeCustomerSchema,
    handle: customerObject,
  }),

  route({
    method: 'POST',
    path: '/billing/projects/{id}/stripe_customer',
    summary: "Set a project's Stripe customer, or remove it with null. Invoices that waited for one are sent",
    access: 'operator',
    body: z.strictObject({
      customer_id: z
        .string(CUSTOMER_RULE)
        .regex(/^cus_\w{1,251}$/, CUSTOMER_RULE)
        .nullable(),
      automatic_tax: optional(z.boolean()),
      days_until_due: optional(wholeNumber(0, 365)),
    }),
    response: stripeCustomerSchema,
    async handle(request) {
      const { customer_id, automatic_tax = false, days_until_due = null } = request.body;
      const customer = { customerId: customer_id, automaticTax: automatic_tax, daysUntilDue: days_until_due };
      await setStripeCustomer(request.services.table, await ownProject(request), customer);
      await resendToStripe(request.services, request.id);
      return customerObject(request);
    },
  }),

  route({
    method: 'GET',
    path: '/billing/invoices/{id}/stripe',
    summary: 'How far an invoice has got on its way to Stripe',
    access: 'operator',
    response: stripeStatusSchema,
    handle: async (request) => stripeStatusOf(request.services.table, await ownInvoice(request)),
  }),
];
