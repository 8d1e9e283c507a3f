import * as z from 'zod';
import { usageChargeSchema } from '../../core/settlement/charge.ts';

const lineSchema = usageChargeSchema
  .omit({
    object: true,
    id: true,
    job_id: true,
    created_at: true,
    sequence: true,
    reason: true,
    explanation: true,
    corrects: true,
  })
  .extend({ day: z.string().describe('The UTC day that it is charged for') });

export const unchargedSchema = lineSchema.extend({ object: z.literal('billing.uncharged_usage'), id: z.string() });
export type UnchargedObject = z.output<typeof unchargedSchema>;

const dimensions = z.record(z.string(), z.string());
export const usageEventSchema = z.object({
  object: z.literal('billing.usage_event'),
  id: z.string(),
  project_id: z.string(),
  time: z.int().describe('The time that it is billed at: its own, or its arrival if that was earlier'),
  revision: z.int(),
  model: z.string().nullable(),
  dimensions,
  usage: z.array(z.object({ meter: z.string(), quantity: z.int(), dimensions: dimensions.optional() })),
  lines: z
    .array(lineSchema)
    .describe("Its prices. Each amount is rounded by itself here, and on the month's total in a charge"),
  unpriced: z.array(
    z.object({ index: z.int().describe('A place in `usage`, from 0'), meter: z.string(), reason: z.string() }),
  ),
  counted: z
    .boolean()
    .describe('False while the request that sent it is under way, or if that failed. Sending it again mends that'),
});
export type UsageEventObject = z.output<typeof usageEventSchema>;
