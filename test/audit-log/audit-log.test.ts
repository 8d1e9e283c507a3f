import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { memoryTable } from '../support/memory-table.ts';
import { aJob, hours } from '../support/story.ts';

const DAY = 86_400_000;
const credit = (id) => ({ id, project_id: 'acme', amount: '5.00', note: 'Sorry' });
const logOf = (api, query = '') => api.all(`/billing/audit_log?limit=7${query}`);

/** A table whose writes all fail from the `writesLeft`th on, as if the function had died there. */
function mortalTable() {
  const table = memoryTable();
  const life = { writesLeft: Infinity };
  const put = async (...given) => (life.writesLeft-- > 0 ? table.put(...given) : Promise.reject(new Error('died')));
  return { life, table: { ...table, put } };
}

test('a change is listed with its key, time, content and outcome, newest first', async () => {
  const api = await inMemoryApi();
  const made = await api.post('/billing/keys', { project_id: 'acme', name: 'Ada' });
  await api.post('/billing/projects/acme/spend_limit', { amount: '10' }, made.key);
  expect(await logOf(api)).toMatchObject([
    {
      created_at: Date.parse('2026-01-20T00:00:00Z') / 1000,
      key_id: made.id,
      key_role: 'project',
      key_name: 'Ada',
      method: 'POST',
      path: '/v1/billing/projects/acme/spend_limit',
      body: { amount: '10' },
      outcome: 'succeeded',
      status: 200,
      object_id: 'acme',
    },
    { path: '/v1/billing/keys', key_role: 'operator', object_id: made.id },
  ]);
});

test('a command is logged, and events, reads, estimates and refusals are not', async () => {
  const api = await inMemoryApi();
  await api.send(aJob('job').trains(hours(1)).events);
  await api.get('/fine_tuning/jobs/job');
  await api.post('/billing/estimates', { steps: 5, like_job: 'job' });
  expect((await api.request('POST', '/fine_tuning/jobs/job/resume')).status).toBe(400);
  expect((await api.request('POST', '/billing/credits', { body: {} })).status).toBe(400);
  await api.post('/fine_tuning/jobs/job/pause');
  expect((await logOf(api)).map(({ path }) => path)).toEqual(['/v1/fine_tuning/jobs/job/pause']);
});

test('it holds no key and no secret, even one that was pasted into a note', async () => {
  const api = await inMemoryApi();
  const { key } = await api.post('/billing/keys', { operator: true });
  const url = 'https://hooks.example.com/services/T0PSECRET?token=hunter2';
  const { secret } = await api.post('/billing/webhook_endpoints', { url }, key);
  await api.post('/billing/credits', { ...credit(key), note: `${key} ${secret} sk_test_abcdefghijkl` }, key);
  const stored = JSON.stringify(api.services.table.items().filter(({ pk }) => pk.startsWith('audit')));
  for (const hidden of [key, secret, 'T0PSECRET', 'hunter2', 'abcdefghijkl']) expect(stored).not.toContain(hidden);
  expect((await logOf(api))[1].body).toEqual({ url: 'https://hooks.example.com/…' });
});

test('wherever the function dies, no change is made without an entry', async () => {
  const outcomes = new Set();
  for (let writes = 0; !outcomes.has('succeeded'); writes++) {
    const { table, life } = mortalTable();
    const api = await inMemoryApi({ table });
    const before = table.items().length;
    life.writesLeft = writes;
    await api.request('POST', '/billing/credits', { body: credit('c') }).catch(() => {});
    const [entry] = await logOf(api);
    expect(entry !== undefined).toBe(table.items().length > before);
    outcomes.add(entry?.outcome);
  }
  expect([...outcomes]).toEqual([undefined, 'unknown', 'succeeded']);
});

test('a new key is still shown where only its outcome could not be logged', async () => {
  const { table, life } = mortalTable();
  const api = await inMemoryApi({ table });
  life.writesLeft = 2;
  const { key } = await api.post('/billing/keys', { platform: true });
  expect(await api.get('/billing/me', key)).toMatchObject({ role: 'platform' });
});

test('entries spread over the partitions, and are paged and filtered in order', async () => {
  const api = await inMemoryApi();
  const other = await api.post('/billing/keys', { operator: true });
  const ids = Array.from({ length: 90 }, (_, n) => `c${n}`);
  for (const [n, id] of ids.entries()) {
    if (n % 30 === 0) api.wait(DAY);
    await api.post('/billing/credits', credit(id), n % 3 === 0 ? other.key : undefined);
  }
  const found = async (query) => (await logOf(api, query)).map(({ object_id }) => object_id).reverse();
  expect(await found('')).toEqual([other.id, ...ids]);
  expect(await found('&from=2026-01-22&to=2026-01-22')).toEqual(ids.slice(30, 60));
  expect(await found(`&key_id=${other.id}`)).toEqual(ids.filter((_, n) => n % 3 === 0));
  expect(await found(`&object_id=${other.id}`)).toEqual([other.id]);
  expect(await found(`&object_id=c1&key_id=${other.id}`)).toEqual([]);
  const entries = api.services.table.items().filter(({ pk }) => pk.startsWith('audit#'));
  for (const attribute of ['pk', 'listPk'])
    expect(new Set(entries.map((item) => item[attribute])).size).toBeGreaterThan(11);
});
