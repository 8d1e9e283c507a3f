import { expect, test } from 'vitest';
import * as z from 'zod';
import { apiHandler } from '../../lib/api/handler.ts';
import { invocationContext } from '../../lib/local/invocation.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';

const api = await inMemoryApi();
const make = (body, key) => api.post('/billing/keys', body, key);
const tryToMake = async (body, key) => (await api.request('POST', '/billing/keys', { body, key })).status;

test("a platform's key makes keys for jobs, projects and customers, and none like itself or stronger", async () => {
  const platform = await make({ platform: true });
  for (const body of [{ job_id: 'j' }, { project_id: 'p' }, { customer_id: 'c' }]) {
    expect(await make(body, platform.key)).toMatchObject({ ...body, made_by: platform.id, expires_at: null });
  }
  for (const body of [{ operator: true }, { platform: true }]) expect(await tryToMake(body, platform.key)).toBe(403);
});

test.each([
  [{}, 'project_id'],
  [{ operator: false, read_only: true }, 'project_id'],
  [{ operator: true, project_id: 'p' }, 'operator'],
  [{ customer_id: 'c', job_id: 'j' }, 'customer_id'],
  [{ job_id: 'j', expires_in: 0 }, 'expires_in'],
])('%j is refused', async (body, param) => {
  expect(await api.request('POST', '/billing/keys', { body })).toMatchObject({
    status: 400,
    body: { error: { param } },
  });
});

test('a key stops working when it expires, and so does any that it made', async () => {
  const maker = await make({ operator: true, expires_in: 100 });
  api.wait(40_000);
  const made = await Promise.all(
    [{}, { expires_in: 1000 }, { expires_in: 10 }].map((life) => make({ job_id: 'j', ...life }, maker.key)),
  );
  expect(made.map(({ expires_at }) => expires_at - maker.expires_at)).toEqual([0, 0, -50]);
  const statuses = () =>
    Promise.all([maker, ...made].map(async ({ key }) => (await api.request('GET', '/billing/me', { key })).status));
  api.wait(59_999);
  expect(await statuses()).toEqual([200, 200, 200, 401]);
  api.wait(1);
  expect(await statuses()).toEqual([401, 401, 401, 401]);
});

test('keys are listed by role and by holder', async () => {
  const own = await inMemoryApi();
  const bodies = [{ project_id: 'x' }, { customer_id: 'x' }, ...Array(30).fill({ job_id: 'x' }), { job_id: 'y' }];
  for (const body of bodies) await own.post('/billing/keys', body);
  const roles = async (query) => (await own.all(`/billing/keys?limit=4&${query}`)).map(({ role }) => role).sort();
  expect(await roles('')).toHaveLength(34);
  expect(await roles('role=operator,customer')).toEqual(['customer', 'operator']);
  expect(await roles('project_id=x')).toEqual(['project']);
  expect(await roles('customer_id=x')).toEqual(['customer']);
  expect(await roles('job_id=y')).toEqual(['job']);
});

test("a project's key of format 1 stays a project's, also once it is revoked", async () => {
  const { id, key } = await make({ project_id: 'old' });
  const { table } = api.services;
  const item = table.peek({ pk: `key#${id}`, sk: 'key' });
  const { sha256 } = JSON.parse(item.data);
  const data = JSON.stringify({ id, sha256, projectId: 'old', name: null, createdAt: 0, revokedAt: null });
  table.overwrite({ ...item, format: '1', data });
  const rights = { role: 'project', project_id: 'old', read_only: false, expires_at: null };
  expect(await api.get('/billing/me', key)).toMatchObject({ ...rights, customer_id: 'old' });
  await api.request('DELETE', `/billing/keys/${id}`);
  expect((await api.get('/billing/keys?project_id=old')).data).toMatchObject([rights]);
});

test('a route that declares no access is closed, even to an operator', async () => {
  const { key } = await make({ operator: true });
  const handler = apiHandler(api.services, [
    { method: 'GET', path: '/new', response: z.object({}), handle: async () => ({}) },
  ]);
  const http = { method: 'GET', path: '/v1/new' };
  const event = {
    version: '2.0',
    rawPath: http.path,
    headers: { authorization: `Bearer ${key}` },
    requestContext: { http },
  };
  expect((await handler(event, invocationContext('api', 29))).statusCode).toBe(403);
});
