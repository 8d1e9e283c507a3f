import * as z from 'zod';

export const pricesSchema = z.object({
  object: z.literal('billing.prices'),
  currency: z.literal('usd'),
  training: z.array(z.object({ model: z.string(), per_hour: z.string() })),
  graders: z
    .array(z.object({ model: z.string(), prompt: z.string(), cached: z.string(), completion: z.string() }))
    .describe('Dollars per million tokens'),
});

export type Prices = z.output<typeof pricesSchema>;
