import * as z from 'zod';
import { idSchema } from './fields.ts';

/** What billing asks of the training platform. A repeat has the same `id`. One that is not obeyed is sent again under a new one. */
export const commandSchema = z.object({
  id: z.string(),
  command: z.enum(['pause', 'resume', 'cancel']),
  job_id: idSchema,
  reason: z
    .enum(['customer', 'spend_limit'])
    .describe('It is customer for all that was asked for through the API, with any key'),
  has_ended: z
    .literal(true)
    .optional()
    .describe('On a cancel: the job has ended already, so stop its worker and report no second end'),
});
export type Command = z.output<typeof commandSchema>;
