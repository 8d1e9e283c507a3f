import { expect, test } from 'vitest';
import { readEntry } from '../../lib/jobs/budgets/entries.ts';
import { shardOf } from '../../lib/platform/table/sort-keys.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { memoryTable } from '../support/memory-table.ts';
import { aJob, hours, minutes } from '../support/story.ts';
import { isKilledAt, processOn } from './other-process.ts';

const ACME = { kind: 'customer', id: 'acme' };
const authorize = (api, job_id, estimated_amount) =>
  api.post('/billing/authorize', { project_id: 'proj-1', model: 'o4-mini', job_id, estimated_amount });
const setAside = async (api) => (await api.get('/billing/customers/acme/balance')).set_aside;
const lineOf = (jobId) => shardOf('', jobId);
/** A job that waits in the same line as `job-a`, and behind it. */
const NEIGHBOUR = Array.from({ length: 99 }, (_, n) => `job-b${n}`).find((id) => lineOf(id) === lineOf('job-a'));

async function acme(amount, table = memoryTable()) {
  const api = await inMemoryApi({ table });
  await api.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'], payment: 'prepaid' });
  await api.post('/billing/credits', { id: 'cr', customer_id: 'acme', amount, kind: 'prepaid', note: '' });
  return api;
}

/** The invocation that asked for $15 for `job-a` has died at the head of its line. */
async function withDeadHead() {
  for (let call = 0; ; call++) {
    const api = await acme('100');
    expect(await isKilledAt(api, call, (doomed) => authorize(doomed, 'job-a', '15'))).toBe(true);
    if ((await readEntry(api.services.table, ACME, 'job-a')).waiting.length > 0) return api;
  }
}

test('a job behind a dead head takes over, and decides both requests in their order', async () => {
  const api = await withDeadHead();
  expect(await authorize(api, NEIGHBOUR, '20')).toMatchObject({ allowed: true });
  expect(await setAside(api)).toBe('35.00');
});

test('a request whose sender died long ago leaves the line without being carried out', async () => {
  const api = await withDeadHead();
  api.wait(minutes(2));
  await authorize(api, NEIGHBOUR, '20');
  expect(await setAside(api)).toBe('20.00');
  expect((await readEntry(api.services.table, ACME, 'job-a')).waiting).toEqual([]);
});

test('a request that was left waiting cannot undo a later one for the same job', async () => {
  const api = await withDeadHead();
  await authorize(api, 'job-a', '5');
  await authorize(api, NEIGHBOUR, '20');
  expect(await setAside(api)).toBe('25.00');
});

test('a request is answered though the index never shows its line', async () => {
  const api = await acme('100', memoryTable({ indexesLag: true }));
  expect(await authorize(api, 'job-a', '60')).toMatchObject({ allowed: true });
  expect(await authorize(api, 'job-b', '60')).toMatchObject({ allowed: false, available: '40.00' });
});

test('a job that is charged at any moment of an authorization is not counted twice', async () => {
  let call = 0;
  for (let hasIntruded = true; hasIntruded; call++) {
    // The job has spent $100, and holds $100 for the step that it is told to stop after.
    const api = await acme('250');
    const job = aJob().trains(hours(1));
    await api.send(job.news());
    hasIntruded = false;
    const asker = await processOn(api, call, () => {
      hasIntruded = true;
      return api.send(job.succeeds().news());
    });
    expect(await authorize(asker, 'other', '50'), `call ${call}`).toMatchObject({ allowed: true });
  }
  expect(call).toBeGreaterThan(10);
});

test('the requests of senders that keep dying do not pile up on an entry', async () => {
  const api = await withDeadHead();
  const waiting = async () => (await readEntry(api.services.table, ACME, 'job-a')).waiting;
  for (const _ of [1, 2]) {
    api.wait(minutes(2));
    const hasPosted = async () => (await waiting()).at(-1)?.postedAt === api.services.now();
    for (let call = 0; !(await hasPosted()); call++)
      expect(await isKilledAt(api, call, (doomed) => authorize(doomed, 'job-a', '15'))).toBe(true);
  }
  expect(await waiting()).toHaveLength(1);
});

test('a balance that has refused a job warns that it is used up, though the invocation that decided so has died', async () => {
  const api = await acme('100');
  await api.post('/billing/webhook_endpoints', { url: 'https://receiver.test/', events: ['balance.low'] });
  // The job has spent $40, and its next two steps would cost $80.
  const news = aJob('job-a').trains(minutes(24)).news();
  const { table } = api.services;
  // The warning is the first thing to read the endpoints. The job's own invocation would by now have its answer.
  const died = Promise.withResolvers();
  const isRefused = async () => (await readEntry(table, ACME, 'job-a')).data.pausedBy === 'balance';
  const get = async (key) =>
    key.pk === 'webhooks' && (await isRefused()) ? new Promise(() => died.resolve()) : table.get(key);
  const doomed = await inMemoryApi({ table: { ...table, get } });
  doomed.services.now = api.services.now;
  void doomed.post('/billing/events', news);
  await died.promise;
  // Any later look at the pool must send it, since a waiting job that was refused does not ask again.
  await authorize(api, NEIGHBOUR, '1');
  expect(api.sent.webhooks).toHaveLength(1);
});
