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
