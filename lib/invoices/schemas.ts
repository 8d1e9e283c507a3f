import * as z from 'zod';
import { chargeSchema } from '../core/settlement/charge.ts';

const MONTH_RULE = 'must be a month from 2000 to 2100, written like 2026-01';
export const monthSchema = z.string(MONTH_RULE).regex(/^(20\d\d|2100)-(0[1-9]|1[0-2])$/, MONTH_RULE);

const lineFields = {
  object: z.literal('billing.invoice_line'),
  /** The same as `id`: a charge is on one line of one invoice. */
  charge_id: z.string(),
  /** The quantities and unit prices, in words. */
  description: z.string(),
  /** A path on the API's host. */
  statement_url: z.string(),
};
const [computeCharge, graderCharge, meteredCharge] = chargeSchema.options;

export const invoiceLineSchema = z.discriminatedUnion('kind', [
  computeCharge.extend(lineFields),
  graderCharge.extend(lineFields),
  meteredCharge.extend(lineFields),
]);
export type InvoiceLine = z.output<typeof invoiceLineSchema>;

const invoiceBody = {
  project_id: z.string(),
  month: z.string(),
  currency: z.string(),
  /** The first 1,000, by job and then in the order in which they were charged. */
  lines: z.array(invoiceLineSchema),
  has_more_lines: z.boolean(),
  line_count: z.int(),
  subtotal: z.string(),
  credits_applied: z.string(),
  /** What a negative subtotal added to the credit balance. */
  carried_forward: z.string(),
  /** `subtotal` − `credits_applied` + `carried_forward`. */
  total: z.string(),
  /** The project's credit balance after this invoice. */
  credit_balance: z.string(),
};

export const invoiceSchema = z.object({
  object: z.literal('billing.invoice'),
  id: z.string(),
  /** Counts the project's invoices from 1, without gaps. */
  number: z.int(),
  closed_at: z.int(),
  ...invoiceBody,
});
export type Invoice = z.output<typeof invoiceSchema>;

export const invoicePreviewSchema = z.object({
  object: z.literal('billing.invoice_preview'),
  closes_at: z.int(),
  /** Every month that has not closed and has something to invoice, oldest first. */
  open_months: z.array(z.string()),
  ...invoiceBody,
});
export type InvoicePreview = z.output<typeof invoicePreviewSchema>;

export const accrualSchema = z.object({
  object: z.literal('billing.accrual'),
  /** The job's. */
  id: z.string(),
  job_id: z.string(),
  project_id: z.string(),
  month: z.string(),
  model: z.string(),
  /** Of the training that was done by the month's end and has not been lost. */
  seconds: z.int(),
  hours: z.string(),
  /** The price of that training and its grader tokens. */
  earned: z.string(),
  /** The job's charges dated up to the month's end. */
  charged: z.string(),
  /** `earned` − `charged`. */
  accrued: z.string(),
  currency: z.string(),
  /** Why the figure is in doubt: the job is held for these reasons. */
  held: z.array(z.string()),
});
export type Accrual = z.output<typeof accrualSchema>;
