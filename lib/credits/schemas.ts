import * as z from 'zod';

export const creditKindSchema = z.enum(['prepaid', 'goodwill']);

export const creditSchema = z.object({
  object: z.literal('billing.credit'),
  id: z.string(),
  project_id: z.string(),
  kind: creditKindSchema,
  /** Negative where credit is taken back. */
  amount: z.string(),
  currency: z.string(),
  note: z.string(),
  job_id: z.string().nullable(),
  /** The id of the credit that this one takes back. */
  reverses: z.string().nullable(),
  created_at: z.int(),
});

export type Credit = z.output<typeof creditSchema>;

/** One change to a project's credit balance: a credit, with its id, or an invoice's doing. */
export const creditEntrySchema = creditSchema.extend({
  object: z.literal('billing.credit_entry'),
  kind: z.enum([...creditKindSchema.options, 'applied', 'carried_forward']),
  invoice_id: z.string().nullable(),
  /** After this entry. */
  balance: z.string(),
});

export type CreditEntry = z.output<typeof creditEntrySchema>;
