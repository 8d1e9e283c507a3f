import { ApiError } from '../platform/http/errors.ts';
import type { Caller } from '../platform/http/route.ts';
import type { Table } from '../platform/table/table.ts';
import { findApiKey } from './api-keys.ts';

export async function authenticate(table: Table, authorization: string | undefined): Promise<Caller> {
  const secret = /^Bearer +(\S+) *$/i.exec(authorization ?? '')?.[1];
  if (!secret) throw new ApiError(401, 'missing_api_key', 'Send your key in the header "Authorization: Bearer KEY".');
  const key = await findApiKey(table, secret);
  if (!key) throw new ApiError(401, 'invalid_api_key', 'This key is unknown, or has been revoked.');
  return { keyId: key.id, projectId: key.projectId };
}
