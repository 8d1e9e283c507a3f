import * as z from 'zod';

export const jobEventSchema = z.object({
  object: z.literal('fine_tuning.job.event'),
  id: z.string(),
  created_at: z.int(),
  level: z.enum(['info', 'warn', 'error']),
  message: z.string(),
  type: z.enum(['message', 'metrics']),
  data: z.record(z.string(), z.unknown()).describe("The platform's report"),
});
export type JobEventObject = z.output<typeof jobEventSchema>;

export const checkpointSchema = z.object({
  object: z.literal('fine_tuning.job.checkpoint'),
  id: z.string(),
  created_at: z.int(),
  fine_tuned_model_checkpoint: z.string().describe('Its name. Empty where the platform gave none'),
  fine_tuning_job_id: z.string(),
  attempt: z.int(),
  step_number: z.int(),
  metrics: z.object({ step: z.int() }),
});
export type CheckpointObject = z.output<typeof checkpointSchema>;
