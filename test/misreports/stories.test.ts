import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, at, days, hours, minutes } from '../support/story.ts';

/** Each step is six minutes, or $10. */
function trains(job, steps) {
  for (let step = 0; step < steps; step++) job.trains(minutes(6));
  return job;
}
const kindsOf = async (api) => (await api.attention()).map(({ kind }) => kind);

test('a fast machine crashes at once, and the next attempt has a lower number: all its work is billed', async () => {
  const api = await inMemoryApi();
  const job = trains(aJob(), 10).savesCheckpoint().crashes(at(1, 10));
  const secondsNow = job.events.at(-1).time;
  const [fast, next] = [secondsNow + 90, secondsNow + 20];
  job.reports('attempt.started', { attempt: fast, from: at(1, 10), time: fast });
  job.waits(10_000).reports('attempt.failed', { attempt: fast, checkpoint: at(1, 10) });
  job.waits(10_000).reports('attempt.started', { attempt: next, from: at(1, 10) });
  for (let step = 11; step <= 300; step++) job.trains(minutes(6), at(next, step));
  await api.send(job.isCancelled().events, 7);
  await api.reconcile();

  expect((await api.job('job')).billing).toMatchObject({ state: 'settled', charged: '3000.00', warnings: [] });
  expect(await api.attention()).toEqual([]);
});

test('a worker that trains on after its failure was reported is paused at its limit, and flagged', async () => {
  const api = await inMemoryApi();
  const job = trains(aJob('job', { spend_limit: '200.00' }), 10).savesCheckpoint();
  await api.send(job.crashes(at(1, 10)).news(), 1);
  let steps = 10;
  for (; steps < 300 && api.sent.commands.length === 0; steps++) await api.send(trains(job, 1).news());

  expect(api.sent.commands).toMatchObject([{ command: 'pause', job_id: 'job' }]);
  // The step under way when the platform hears still fits, and no more than three are left unspent.
  expect(steps).toBeGreaterThanOrEqual(17);
  expect(steps).toBeLessThanOrEqual(19);
  await api.reconcile();
  expect((await api.job('job')).billing.warnings).toHaveLength(1);
  expect(await kindsOf(api)).toContain('suspect');
});

test('after a pause dated nine hours ahead, a job that resumes and trains is running, and can be paused', async () => {
  const api = await inMemoryApi();
  const job = trains(aJob(), 10).pauses();
  job.events.at(-1).time += hours(9) / 1000;
  await api.send(trains(job.resumes().restartsFrom(at(1, 10)), 3).events, 1);

  expect(await api.job('job')).toMatchObject({ status: 'running', billing: { charged: '100.00', accrued: '30.00' } });
  await api.post('/fine_tuning/jobs/job/pause');
  expect(api.sent.commands).toMatchObject([{ command: 'pause' }]);
});

test('a failed job that is retried under its id is flagged, and the cure that is named bills it all', async () => {
  const api = await inMemoryApi();
  const job = trains(aJob(), 10).fails(at(1, 10));
  await api.send(trains(job.restartsFrom(at(1, 10)), 20).succeeds().events, 1);
  await api.reconcile();
  expect((await api.job('job')).billing.charged).toBe('100.00');
  expect((await api.attention()).find(({ kind }) => kind === 'conflict').reason).toContain('"revision": 1');

  await api.send([{ ...job.events.at(-1), revision: 1 }]);
  await api.reconcile();
  expect(await api.job('job')).toMatchObject({ status: 'succeeded', billing: { state: 'settled', charged: '300.00' } });
  expect(await api.attention()).toEqual([]);
});

test("a second project's job under the same id is held, and neither project sees the other's work", async () => {
  const api = await inMemoryApi();
  const first = trains(aJob('job', { project_id: 'proj-a' }), 10).pauses();
  const second = aJob('job', { project_id: 'proj-b' }).waits(hours(2));
  second.reports('attempt.started', { attempt: 777_777, from: null });
  for (let step = 1; step <= 20; step++) second.trains(minutes(6), at(777_777, step));
  second.reports('checkpoint.saved', { ...at(777_777, 20), name: 'secret-of-b' });
  second.reports('job.succeeded', { checkpoint: at(777_777, 20), fine_tuned_model: 'secret-of-b' });
  await api.send([...first.events, ...second.events], 1);
  await api.reconcile();

  const { billing } = await api.job('job');
  expect(billing.state).toBe('held');
  expect(Number(billing.charged)).toBeLessThanOrEqual(100);
  expect(await kindsOf(api)).toContain('held');

  const paths = [
    '/fine_tuning/jobs',
    ...['', '/events', '/checkpoints'].map((part) => `/fine_tuning/jobs/job${part}`),
    ...['charges', 'statement', 'steps', 'forecast'].map((part) => `/billing/jobs/job/${part}`),
  ];
  const [keyOfA, keyOfB] = [await api.makeKey('proj-a'), await api.makeKey('proj-b')];
  for (const path of paths) {
    expect(JSON.stringify((await api.request('GET', path, { key: keyOfA })).body), path).not.toMatch(
      /proj-b|secret-of-b|777777/,
    );
    expect(JSON.stringify((await api.request('GET', path, { key: keyOfB })).body), path).not.toMatch(/proj-a/);
  }
});

test('an end dated a year ahead is charged as of its arrival, and flagged', async () => {
  const api = await inMemoryApi({ now: '2026-01-20T00:00:00Z' });
  await api.send(trains(aJob(), 20).waits(days(365)).succeeds().events, 1);
  api.wait(days(20));
  await api.reconcile();

  expect(await api.charges('job')).toMatchObject([{ amount: '200.00', created_at: Date.UTC(2026, 0, 20) / 1000 }]);
  expect((await api.get('/billing/invoices')).data).toMatchObject([{ month: '2026-01', total: '200.00' }]);
  expect((await api.job('job')).billing.warnings).toHaveLength(1);
  expect(await kindsOf(api)).toContain('suspect');
});

test('a job with a flag and a passed limit is audited once, and then left alone', async () => {
  const api = await inMemoryApi();
  await api.send(trains(aJob('job', { spend_limit: '10.00' }), 10).succeeds(at(1, 2)).events);
  await api.reconcile();
  expect(await kindsOf(api)).toEqual(['over_budget', 'suspect']);
  expect(await api.reconcile()).toMatchObject({ jobs_checked: 0 });
});
