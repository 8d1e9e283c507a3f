import type { ApiKey } from '../keys/api-keys.ts';

type Format1Key = Pick<ApiKey, 'id' | 'projectId' | 'name' | 'sha256' | 'createdAt' | 'revokedAt'>;

/** Format 1 had two kinds of key: a project's, and an operator's, which named no project. */
export function upgradeFormat1Key(key: Format1Key): ApiKey {
  const role = key.projectId === null ? 'operator' : 'project';
  return { customerId: null, jobId: null, madeBy: null, expiresAt: null, ...key, role, readOnly: false };
}
