import * as z from 'zod';
import { idSchema, nameSchema, optional } from '../core/events/fields.ts';
import { wholeSeconds } from '../core/time.ts';
import { notFound } from '../platform/http/errors.ts';
import { badCursor, listOf, listSchema, paging } from '../platform/http/lists.ts';
import { type Route, route } from '../platform/http/route.ts';
import { type ApiKey, createApiKey, listApiKeys, readApiKey, revokeApiKey } from './api-keys.ts';

export const keySchema = z.object({
  object: z.literal('billing.key'),
  id: z.string(),
  /** Null for an operator's key. */
  project_id: z.string().nullable(),
  name: z.string().nullable(),
  created_at: z.int(),
  revoked_at: z.int().nullable(),
});

export function keyObject({ id, projectId, name, createdAt, revokedAt }: ApiKey): z.output<typeof keySchema> {
  const revoked_at = revokedAt === null ? null : wholeSeconds(revokedAt);
  return { object: 'billing.key', id, project_id: projectId, name, created_at: wholeSeconds(createdAt), revoked_at };
}

/** An operator's key must be asked for by name: a forgotten `project_id` must not hand a customer everyone's bills. */
const newKeySchema = z
  .strictObject({ project_id: optional(idSchema), operator: optional(z.boolean()), name: optional(nameSchema) })
  .refine(({ project_id, operator }) => !operator || project_id === undefined, {
    path: ['operator'],
    error: "cannot go with project_id: an operator's key sees every project",
  })
  .refine(({ project_id, operator }) => operator || project_id !== undefined, { path: ['project_id'] });

const callerSchema = z.object({
  object: z.literal('billing.caller'),
  key_id: z.string(),
  project_id: z.string().nullable(),
  now: z.int(),
});
export type CallerObject = z.output<typeof callerSchema>;

export const keyRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/billing/keys',
    summary: 'Make a key for a project, or for an operator. It is shown once',
    access: 'operator',
    body: newKeySchema,
    response: keySchema.extend({ key: z.string() }),
    async handle({ services, body }) {
      const owner = { projectId: body.project_id ?? null, name: body.name ?? null, createdAt: services.now() };
      const { key, secret } = await createApiKey(services.table, owner);
      return { ...keyObject(key), key: secret };
    },
  }),

  route({
    method: 'GET',
    path: '/billing/keys',
    summary: 'List keys',
    access: 'operator',
    query: z.strictObject({ ...paging, project_id: idSchema.optional() }),
    response: listSchema(keySchema),
    async handle({ services: { table }, query: { after, limit, project_id } }) {
      if (after !== undefined && !(await readApiKey(table, after))) throw badCursor(after);
      return listOf(
        (await listApiKeys(table, { projectId: project_id, after, count: limit + 1 })).map(keyObject),
        limit,
      );
    },
  }),

  route({
    method: 'DELETE',
    path: '/billing/keys/{id}',
    summary: 'Revoke a key',
    access: 'operator',
    response: keySchema,
    async handle({ services, id }) {
      const key = idSchema.safeParse(id).success && (await revokeApiKey(services.table, id, services.now()));
      if (!key) throw notFound('key', id);
      return keyObject(key);
    },
  }),

  route({
    method: 'GET',
    path: '/billing/me',
    summary: 'Whose key this is',
    access: 'project',
    response: callerSchema,
    handle: async ({ services, caller }) => ({
      object: 'billing.caller' as const,
      key_id: caller.keyId,
      project_id: caller.projectId,
      now: wholeSeconds(services.now()),
    }),
  }),
];
