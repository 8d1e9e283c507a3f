import * as z from 'zod';
import { attemptSchema, idSchema, MAX_STEP, wholeNumber } from '../core/events/fields.ts';
import { type EventKey, PHASES } from '../core/events/schema.ts';
import { timeSchema } from '../core/events/time-field.ts';

const job = z.object({ job_id: idSchema });
const attempt = job.extend({ attempt: attemptSchema });

const keySchema = z.discriminatedUnion('type', [
  job.extend({ type: z.enum(['job.created', 'job.succeeded', 'job.failed', 'job.cancelled']) }),
  job.extend({ type: z.enum(['job.paused', 'job.resumed']), time: timeSchema }),
  job.extend({ type: z.literal('phase.started'), phase: z.enum(PHASES), time: timeSchema }),
  attempt.extend({ type: z.enum(['attempt.started', 'attempt.failed']) }),
  attempt.extend({
    type: z.enum(['step.completed', 'validation.completed', 'checkpoint.saved']),
    step: wholeNumber(0, MAX_STEP),
  }),
]);

/** Which event a value was meant to be, where that much of it can be read, whatever else is wrong with it. */
export function readEventKey(value: unknown): EventKey | undefined {
  return keySchema.safeParse(value).data;
}
