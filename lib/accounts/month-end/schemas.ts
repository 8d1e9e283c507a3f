import * as z from 'zod';
import { money } from '../../platform/http/fields.ts';

const [opening, closing] = [money, money];

export const figuresSchema = z.object({
  work: z
    .object({ opening, done: money, refunded: money, charged: money, closing })
    .describe('Done and not yet charged: opening + done − refunded − charged'),
  charges: z
    .object({
      opening,
      charged: money,
      late: money.describe('The part of charged that belongs to earlier months'),
      invoiced: money,
      closing,
    })
    .describe('Not yet invoiced: opening + charged − invoiced'),
  invoices: z
    .object({ subtotal: money, credits_applied: money, carried_forward: money, total: money })
    .describe("The month's: subtotal − credits_applied + carried_forward"),
  goodwill: z
    .object({ opening, granted: money, applied: money, closing })
    .describe('Credit: opening + granted − applied'),
  prepaid: z
    .object({ opening, granted: money, carried_forward: money, applied: money, closing })
    .describe('Credit: opening + granted + carried_forward − applied'),
  owed: z
    .object({ opening, invoiced: money, paid: money, voided: money, closing })
    .describe('On invoices: opening + invoiced − paid − voided'),
});
export type Figures = z.output<typeof figuresSchema>;

export const monthStatementSchema = z.object({
  object: z.literal('billing.month_statement'),
  month: z.string(),
  customer_id: z.string().nullable().describe('Null for all customers together'),
  currency: z.string(),
  closed: z.boolean().describe('Once true, nothing here changes again'),
  closes_at: z.int().nullable().describe('Null once it has closed'),
  invoice_count: z.int(),
  held_jobs: z.int().describe('How many jobs were held, so that work.closing is in doubt'),
  ...figuresSchema.shape,
});
export type MonthStatement = z.output<typeof monthStatementSchema>;
