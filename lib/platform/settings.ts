import * as z from 'zod';
import { GRADERS_BILLED } from '../core/settlement/terms.ts';

const period = (fallback: number): z.ZodDefault<z.ZodInt> => {
  const error = 'must be a whole number of seconds, from one minute to a year';
  return z
    .int(error)
    .min(60, error)
    .max(366 * 86_400, error)
    .default(fallback);
};

/** What an operator may choose, with the defaults. */
export const settingsSchema = z.strictObject({
  gradersBilled: z.enum(GRADERS_BILLED).default('after_training'),
  /** How long a billing event waits for missing steps. */
  giveUpAfterSeconds: period(24 * 3600),
  /** How long a job may report nothing before it is flagged. */
  silentAfterSeconds: period(6 * 3600),
  /** How long a job may be paused before its grader tokens are billed. */
  longPauseSeconds: period(30 * 86_400),
  /** How long after its end a month is closed. */
  closeAfterSeconds: period(48 * 3600),
  /** The Secrets Manager secret that holds Stripe's key. Without it, nothing goes to Stripe. */
  stripeSecretId: z.string().optional(),
  /** Only `serve` sets this: webhooks may go to plain HTTP on this machine. */
  allowLoopbackWebhooks: z.boolean().default(false),
});
export type Settings = z.output<typeof settingsSchema>;
