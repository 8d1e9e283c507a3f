import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { amendDocument, readDocument } from '../platform/table/documents.ts';
import { LAST } from '../platform/table/sort-keys.ts';
import { firstItems, inIndex, type Key, type Query, type Table } from '../platform/table/table.ts';

/** What is kept of an API key: never the key itself. */
export interface ApiKey {
  id: string;
  /** Null for an operator's key. */
  projectId: string | null;
  name: string | null;
  sha256: string;
  createdAt: number;
  revokedAt: number | null;
}

const KEYS = 'keys';

/** A key is 256 random bits, so a plain hash is as hard to reverse as the key is to guess. */
function identify(secret: string): Pick<ApiKey, 'id' | 'sha256'> {
  const sha256 = createHash('sha256').update(secret).digest('hex');
  return { id: `key-${sha256.slice(0, 20)}`, sha256 };
}

function keyOf(id: string): Key {
  return { pk: `key#${id}`, sk: 'key' };
}

function amendKey(
  table: Table,
  id: string,
  change: (key: ApiKey | undefined) => ApiKey | undefined,
): Promise<ApiKey | undefined> {
  return amendDocument(table, keyOf(id), change, ({ projectId }) => ({
    ...inIndex('list', KEYS, id),
    ...(projectId !== null && inIndex('project', `${KEYS}#${projectId}`, id)),
  }));
}

export async function createApiKey(
  table: Table,
  owner: Pick<ApiKey, 'projectId' | 'name' | 'createdAt'>,
): Promise<{ key: ApiKey; secret: string }> {
  const secret = `rft_${randomBytes(32).toString('hex')}`;
  const key: ApiKey = { ...identify(secret), ...owner, revokedAt: null };
  await amendKey(table, key.id, (existing) => (existing ? undefined : key));
  return { key, secret };
}

export async function readApiKey(table: Table, id: string): Promise<ApiKey | undefined> {
  return (await readDocument<ApiKey>(table, keyOf(id)))?.data;
}

/** The key that `secret` is, unless it is unknown or revoked. */
export async function findApiKey(table: Table, secret: string): Promise<ApiKey | undefined> {
  const { id, sha256 } = identify(secret);
  const key = await readApiKey(table, id);
  return key?.revokedAt === null && timingSafeEqual(Buffer.from(key.sha256), Buffer.from(sha256)) ? key : undefined;
}

export function revokeApiKey(table: Table, id: string, now: number): Promise<ApiKey | undefined> {
  return amendKey(table, id, (key) => (key?.revokedAt === null ? { ...key, revokedAt: now } : undefined));
}

/** Up to `count` keys, by id, from just after the id `after`: one project's, or all. */
export async function listApiKeys(
  table: Table,
  { projectId, after, count }: { projectId: string | undefined; after: string | undefined; count: number },
): Promise<ApiKey[]> {
  const among: Query =
    projectId === undefined
      ? { index: 'list', partition: KEYS }
      : { index: 'project', partition: `${KEYS}#${projectId}` };
  const items = await firstItems(table, { ...among, between: [`${after ?? ''}!`, LAST] }, count);
  const keys = await Promise.all(items.map(({ pk, sk }) => readDocument<ApiKey>(table, { pk, sk })));
  return keys.flatMap((key) => (key ? [key.data] : []));
}
