import { afterEach, beforeEach, expect, test } from 'vitest';
import { aJob, hours, tokens } from '../support/story.ts';
import { startSystem } from '../support/system.ts';

let system = null;
beforeEach(async () => {
  system = await startSystem();
});
afterEach(() => system.stop());

const attention = async (query = '') => (await system.get(`/billing/attention${query}`)).data;
const pathOf = ({ id }) => `/billing/attention/${encodeURIComponent(id)}`;

test('a refused message can be printed, mended and sent again, and then leaves the list', async () => {
  const [created, { duration_ms, ...step }, success] = aJob().trains(hours(1)).succeeds().events;
  await system.send([created, { ...step, durationMs: duration_ms }, success]);
  expect((await attention()).map(({ kind }) => kind).sort()).toEqual(['refused', 'waiting']);

  const [refused] = await attention('?kind=refused');
  expect(refused.reason).toContain('Did you mean "duration_ms"?');
  const { message } = await system.get(pathOf(refused));
  await system.send([JSON.parse(message.replace('durationMs', 'duration_ms'))]);
  expect(await attention()).toEqual([]);
  expect((await system.get('/fine_tuning/jobs/job')).billing.charged).toBe('100.00');
});

test('a refused message stays listed though an earlier report has its key', async () => {
  const [created, step] = aJob().trains(hours(1)).events;
  await system.send([created, step]);
  await system.send([{ ...step, duration_ms: -1 }]);
  expect(await attention()).toMatchObject([{ kind: 'refused' }]);
});

test('a dismissed item stays off the list, and its line is still held', async () => {
  const { events } = aJob().trains(hours(1), tokens('judge', 1)).succeeds();
  await system.send([...events, { type: 'nonsense' }]);
  for (const item of await attention()) await system.post(`${pathOf(item)}/dismiss`);

  await system.send([...events, { type: 'nonsense' }]);
  await system.post('/billing/reconcile');
  expect(await attention()).toEqual([]);
  expect((await system.get('/fine_tuning/jobs/job')).billing.state).toBe('held');
});

test('paging gives each item once', async () => {
  const ids = Array.from({ length: 60 }, (_, number) => `job-${number}`);
  const twiceTroubled = ids.flatMap((id) =>
    aJob(id).trains(hours(1)).trains(hours(1), tokens('judge', 1)).succeeds().events.toSpliced(1, 1),
  );
  await system.send([...twiceTroubled, ...ids.map((type) => ({ type }))]);

  const seen = [];
  for (let page = { has_more: true }; page.has_more; seen.push(...page.data.map(({ id }) => id))) {
    page = await system.get(
      `/billing/attention?limit=33${seen.length ? `&after=${encodeURIComponent(seen.at(-1))}` : ''}`,
    );
  }
  expect([seen.length, new Set(seen).size]).toEqual([180, 180]);
});

test('an operator filters the list, and the keys, by project', async () => {
  for (const project_id of ['proj-a', 'proj-b']) {
    const [created, step] = aJob(`job-${project_id}`, { project_id }).trains(hours(1), tokens('judge', 1)).events;
    await system.send([created, step, { ...step, step: -1 }]);
    await system.post('/billing/keys', { project_id });
  }
  expect(await attention('?project_id=proj-b')).toMatchObject([
    { kind: 'refused', job_id: 'job-proj-b' },
    { kind: 'held', job_id: 'job-proj-b' },
  ]);
  expect((await system.get('/billing/keys?project_id=proj-b')).data).toMatchObject([{ project_id: 'proj-b' }]);
});

test('any job can be audited on request', async () => {
  await system.send(aJob().trains(hours(1), { duration_ms: 3600 }).trains(hours(1), { duration_ms: 3600 }).events);
  expect(await system.post('/billing/jobs/job/audit')).toMatchObject({
    findings: [{ code: 'short_steps' }],
    charges_made: 0,
  });
  expect((await system.request('POST', '/billing/attention/nothing/dismiss')).status).toBe(404);
});

test("the summary counts a customer's items, and one that is dismissed moves to a list of its own", async () => {
  await system.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-acme'] });
  const job = aJob('ours', { project_id: 'proj-acme' }).trains(hours(1), tokens('house-judge', 1000)).succeeds();
  await system.send([...job.events, { type: 'nonsense', job_id: 'ours' }, { type: 'nonsense' }]);
  const summary = (query = '') => system.get(`/billing/attention/summary${query}`);
  expect(await summary()).toMatchObject({ count: 3, by_kind: { held: 1, refused: 2 }, has_more: false });

  const [refused, held] = await attention('?customer_id=acme');
  expect((await system.get(pathOf(held))).missing_prices).toMatchObject([{ kind: 'graders', name: 'house-judge' }]);
  for (const item of [refused, held]) await system.post(`${pathOf(item)}/dismiss`);
  expect((await summary('?customer_id=acme')).count).toBe(0);
  expect(await attention('?dismissed=true')).toMatchObject([
    { id: refused.id, dismissed: true, dismissed_until: null },
    { id: held.id, dismissed: true, dismissed_until: Date.parse('2026-02-19') / 1000 },
  ]);
});

test('a conflict gives both sides, and the revision that would replace the first', async () => {
  const [created, step] = aJob().trains(hours(1)).events;
  await system.send([created, step]);
  await system.send([{ ...step, duration_ms: 1000 }]);
  expect(await system.get(pathOf((await attention())[0]))).toMatchObject({
    revision: 1,
    differences: [{ field: 'duration_ms', stored: hours(1), sent: 1000 }],
  });
});
