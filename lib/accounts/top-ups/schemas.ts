import * as z from 'zod';
import { money } from '../../platform/http/fields.ts';

export const topUpSchema = z.object({
  object: z.literal('billing.top_up'),
  id: z.string(),
  customer_id: z.string(),
  amount: money,
  currency: z.string(),
  automatic: z.boolean().describe('Billing made it, because of `auto_top_up`'),
  invoice_id: z.string(),
  status: z
    .enum(['open', 'paid', 'void', 'reversed'])
    .describe('It is `reversed` if it was paid, and all of the money has gone back'),
  amount_paid: money.describe('The credit that it has bought: its payments less their reversals'),
  payment_url: z.string().nullable().describe("Stripe's page for paying it, while it is open"),
  created_at: z.int(),
});
export type TopUpObject = z.output<typeof topUpSchema>;
