import * as z from 'zod';
import { settingsSchema } from './settings.ts';
import { QUEUES } from './topology.ts';

/** The one environment variable through which the stack configures each function. It holds JSON. */
export const CONFIG_VARIABLE = 'RFT_BILLING_CONFIG';

export const configSchema = z.strictObject({
  /** Tells this deployment's logs and metrics from another's in the same account. */
  deployment: z.string(),
  tableName: z.string(),
  queueUrls: z.record(z.enum(QUEUES), z.string()),
  /** A large price book does not fit in the environment's 4 KB. */
  priceBookFile: z.string(),
  /** Whether the function works out amounts, and so must not run on a table in another currency than its book's. */
  checksCurrency: z.boolean(),
  settings: settingsSchema,
});
export type Config = z.input<typeof configSchema>;

export const AWS_CLIENT_OPTIONS = {
  maxAttempts: 4,
  // Otherwise the SDK sorts and links its middleware again for each request.
  cacheMiddleware: true,
  // Well inside every function's own time-out. Without the last option the SDK only warns.
  requestHandler: { connectionTimeout: 2000, requestTimeout: 5000, throwOnRequestTimeout: true },
};
