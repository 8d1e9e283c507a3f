import type * as z from 'zod';
import { SECOND_MS } from '../core/time.ts';
import { type Caller, ROLES, type Role } from '../platform/http/caller.ts';
import { ApiError, badParameter } from '../platform/http/errors.ts';
import type { Table } from '../platform/table/table.ts';
import { createApiKey } from './api-keys.ts';
import { type KeyObject, keyObject, type newKeySchema } from './schemas.ts';

type Wanted = z.output<typeof newKeySchema>;

const ROLE_FIELDS = {
  operator: 'operator',
  platform: 'platform',
  customer: 'customer_id',
  project: 'project_id',
  job: 'job_id',
} as const;

/** Makes a key that expires no later than its maker. Only a deployment's first key has no maker. */
export async function issueKey(
  table: Table,
  wanted: Wanted,
  now: number,
  maker?: Caller,
): Promise<KeyObject & { key: string }> {
  const expiresAt = Math.min(maker?.expiresAt ?? Infinity, now + (wanted.expires_in ?? Infinity) * SECOND_MS);
  const { key, secret } = await createApiKey(table, {
    role: roleOf(wanted, maker),
    projectId: wanted.project_id ?? null,
    customerId: wanted.customer_id ?? null,
    jobId: wanted.job_id ?? null,
    readOnly: wanted.read_only ?? false,
    name: wanted.name ?? null,
    madeBy: maker?.keyId ?? null,
    createdAt: now,
    expiresAt: expiresAt === Infinity ? null : expiresAt,
  });
  return { ...keyObject(key), key: secret };
}

/** A role must be asked for by name: a forgotten `project_id` must not hand a customer everyone's bills. */
function roleOf(wanted: Wanted, maker: Caller | undefined): Role {
  const [role, second] = ROLES.filter((each) => wanted[ROLE_FIELDS[each]]);
  if (!role) {
    throw badParameter(
      'project_id',
      'project_id is missing. Give it, or one of customer_id, job_id, platform and operator.',
    );
  }
  const field = ROLE_FIELDS[role];
  if (maker?.role === 'platform' && (role === 'operator' || role === 'platform')) {
    throw new ApiError(
      403,
      'operator_only',
      "A platform's key makes keys only for jobs, projects and customers.",
      field,
    );
  }
  if (second) throw badParameter(field, `${field} cannot go with ${ROLE_FIELDS[second]}: a key has one role.`);
  return role;
}
