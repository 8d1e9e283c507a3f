import * as z from 'zod';
import { ROLES } from '../../platform/http/caller.ts';

export const auditEntrySchema = z.object({
  object: z.literal('billing.audit_log_entry'),
  id: z.string(),
  created_at: z.int(),
  key_id: z.string(),
  key_role: z.enum(ROLES),
  key_name: z.string().nullable(),
  method: z.string(),
  path: z.string(),
  body: z.unknown().describe('As it was sent, less any secret. Null where it was over 256 KB'),
  outcome: z
    .enum(['succeeded', 'refused', 'failed', 'unknown'])
    .describe('Unknown while it runs, or if its function died. One that did not succeed may have done a part'),
  status: z.int().nullable(),
  error_code: z.string().nullable(),
  object_id: z.string().nullable().describe('What it made or changed'),
});
export type AuditEntry = z.output<typeof auditEntrySchema>;
