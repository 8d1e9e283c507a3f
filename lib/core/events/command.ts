import * as z from 'zod';
import { idSchema } from './fields.ts';

/** What billing asks of the training platform. It comes at least once; a repeat has the same `id`. */
export const commandSchema = z.object({
  id: z.string(),
  command: z.enum(['pause', 'resume', 'cancel']),
  job_id: idSchema,
  reason: z.enum(['customer', 'spend_limit']),
});
export type Command = z.output<typeof commandSchema>;
