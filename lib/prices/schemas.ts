import * as z from 'zod';

export const pricesSchema = z.object({
  object: z.literal('billing.prices'),
  currency: z.string(),
  training: z.array(z.object({ model: z.string(), per_hour: z.string() })),
  graders: z
    .array(z.object({ model: z.string(), prompt: z.string(), cached: z.string(), completion: z.string() }))
    .describe('Per million tokens'),
});

export type Prices = z.output<typeof pricesSchema>;
