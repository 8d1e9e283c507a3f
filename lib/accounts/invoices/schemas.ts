import * as z from 'zod';
import { chargeSchema } from '../../core/settlement/charge.ts';
import { customerSchema } from '../../customers/schemas.ts';
import { money } from '../../platform/http/fields.ts';
import { listSchema } from '../../platform/http/lists.ts';

const MONTH_RULE = 'must be a month from 2000 to 2100, written like 2026-01';
export const monthSchema = z.string(MONTH_RULE).regex(/^(20\d\d|2100)-(0[1-9]|1[0-2])$/, MONTH_RULE);

const TEXT_RULE = 'must be text of up to 1,000 characters, with no control character but line breaks';
export const textSchema = z.string(TEXT_RULE).regex(/^(?:[^\p{Cc}\p{Cs}]|\r?\n){0,1000}$/u, TEXT_RULE);

const lineFields = {
  object: z.literal('billing.invoice_line'),
  /** The same as `id`: a charge is on one line of one invoice. */
  charge_id: z.string(),
  /** The quantities and unit prices, in words. */
  description: z.string(),
  belongs_to: z.string().describe('The month of its work: that of the charge that it corrects, or of its own date'),
  late: z.boolean().describe("It belongs to a month before the invoice's"),
  corrects_invoices: z.array(z.string()).describe('The earlier invoices that billed what it corrects'),
  /** A path on the API's host. */
  statement_url: z.string(),
};
const [computeCharge, graderCharge, meteredCharge, refundCharge] = chargeSchema.options;

export const invoiceLineSchema = z.discriminatedUnion('kind', [
  computeCharge.extend(lineFields),
  graderCharge.extend(lineFields),
  meteredCharge.extend(lineFields),
  refundCharge.extend(lineFields),
]);
export type InvoiceLine = z.output<typeof invoiceLineSchema>;

const invoiceBody = {
  customer_id: z.string(),
  project_id: z.string().nullable().describe("The customer's id, where every line is of the project of that name"),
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
  /** The customer's credit balance after this invoice. */
  credit_balance: z.string(),
};

const partySchema = customerSchema.pick({ name: true, address: true, email: true, tax_id: true });
const invoiceSellerSchema = partySchema.extend({ payment_instructions: z.string().nullable() });

export const sellerSchema = invoiceSellerSchema.extend({
  object: z.literal('billing.seller'),
  days_until_due: z.int(),
});
export type SellerObject = z.output<typeof sellerSchema>;

const paymentSchema = z.object({
  status: z.enum(['open', 'paid', 'overdue', 'void']).describe('An invoice with nothing to pay is paid'),
  changed_on: z.string().nullable().describe('The UTC day on which it was paid, voided or opened again'),
  source: z.enum(['operator', 'stripe']).nullable(),
  note: z.string().nullable(),
});
export type InvoicePayment = z.output<typeof paymentSchema>;

export const invoiceSchema = z.object({
  object: z.literal('billing.invoice'),
  id: z.string(),
  /** Counts the customer's invoices from 1, without gaps. */
  number: z.int(),
  closed_at: z.int(),
  issue_date: z.string(),
  due_date: z.string(),
  credit_note: z.boolean().describe('Its subtotal is negative'),
  seller: invoiceSellerSchema.nullable().describe('As at closing. Null if none had been set'),
  customer: partySchema.describe('As at closing'),
  purchase_order: z.string().nullable(),
  payment: paymentSchema.optional().describe('Only with payment=true, since it changes and the rest never does'),
  ...invoiceBody,
});
export type Invoice = z.output<typeof invoiceSchema>;
export type InvoiceHeading = Omit<Invoice, 'lines' | 'has_more_lines' | 'payment'>;

export const invoicePreviewSchema = z.object({
  object: z.literal('billing.invoice_preview'),
  closes_at: z.int(),
  /** Every month that has not closed and has something to invoice, oldest first. */
  open_months: z.array(z.string()),
  ...invoiceBody,
});
export type InvoicePreview = z.output<typeof invoicePreviewSchema>;

export const markedInvoiceSchema = invoiceSchema.extend({
  warning: z.string().optional().describe('On a dry run: what a person should be asked about first'),
});
export type MarkedInvoice = z.output<typeof markedInvoiceSchema>;

export const accrualSchema = z.object({
  object: z.literal('billing.accrual'),
  /** The job's, with a suffix for a customer that it has been rebilled away from. */
  id: z.string(),
  job_id: z.string(),
  customer_id: z.string(),
  project_id: z.string(),
  month: z.string(),
  model: z.string(),
  /** Of the training that was done by the month's end and has not been lost. */
  seconds: z.int(),
  hours: z.string(),
  /** The price of that training and all its usage. */
  earned: z.string(),
  /** The job's charges up to the month's end, refunds left out. */
  charged: z.string(),
  /** `earned` − `charged`. */
  accrued: z.string(),
  currency: z.string(),
  /** Why the figure is in doubt: the job is held for these reasons. */
  held: z.array(z.string()),
});
export type Accrual = z.output<typeof accrualSchema>;

const aging = {
  owed: money,
  not_due: money,
  overdue_1_30: money,
  overdue_31_60: money,
  overdue_61_90: money,
  overdue_over_90: money,
};
export type Aging = Record<keyof typeof aging, string>;

const receivableSchema = z.object({
  object: z.literal('billing.receivable'),
  id: z.string().describe("The customer's"),
  name: z.string(),
  on_hold: z.boolean().describe('Its invoices are not sent for collection'),
  ...aging,
  invoices: z
    .array(z.object({ id: z.string(), month: z.string(), total: money, due_date: z.string(), days_overdue: z.int() }))
    .describe('Unpaid, oldest first'),
});
export type Receivable = z.output<typeof receivableSchema>;

export const receivablesSchema = listSchema(receivableSchema).extend({
  currency: z.string(),
  totals: z.object(aging).describe('Of every page'),
});
export type ReceivableList = z.output<typeof receivablesSchema>;

export const closingSchema = z.object({
  object: z.literal('billing.closing'),
  closed_through: z.string().nullable().describe('The last month that has closed, or is closing, for every customer'),
  held_until: z.int().nullable().describe('No further month closes before this time'),
});
export type Closing = z.output<typeof closingSchema>;
