import { describe, expect, test } from 'vitest';
import { readEvent } from '../../lib/input/event.ts';
import { readEntry } from '../../lib/jobs/budgets/entries.ts';
import { NO_FIGURES } from '../../lib/jobs/budgets/pools.ts';
import { settle } from '../../lib/jobs/settle.ts';
import { storeEvents } from '../../lib/jobs/store/events.ts';
import { readRecord } from '../../lib/jobs/store/records.ts';
import { createApiKey } from '../../lib/keys/api-keys.ts';
import { aJob, hours, minutes } from '../support/story.ts';
import { isKilledAt, processOn } from './other-process.ts';
import { forceEntry, LIMITS, storedSpend, tamper, twoCustomers } from './two-customers.ts';

const JOB = 'ftjob-moved';
const running = () => aJob(JOB).trains(hours(1)).trains(hours(1));
const STORIES = { running, paused: () => running().pauses(), finished: () => running().succeeds() };
const rebill = (fields) => (api) => api.post(`/billing/jobs/${JOB}/rebill`, { id: 'move', note: 'Wrong', ...fields });
const correction = () => ({ ...running().events[0], project_id: 'proj-3', revision: 1 });

async function withJob(story) {
  const api = await twoCustomers();
  await api.send(story.events);
  await api.reconcile();
  return api;
}

/** All that Bolt's own key can read about jobs and money. */
async function seenByBolt(api) {
  const { secret } = await createApiKey(api.services.table, { role: 'customer', customerId: 'bolt', createdAt: 0 });
  const limits = ['customers/bolt', 'projects/proj-3'].map((holder) => `/billing/${holder}/spend_limit`);
  const targets = [
    ...limits.flatMap((limit) => [limit, `${limit}/jobs`]),
    '/billing/customers/bolt/balance',
    '/billing/costs',
    '/fine_tuning/jobs',
    '/fine_tuning/jobs?query=moved',
    '/fine_tuning/jobs?project_id=proj-3',
  ];
  return Promise.all(targets.map((target) => api.get(target, secret)));
}

/** The job's cost is in the budgets of the project and the customer that its record names, and in no other. */
async function expectCountedOnce(api, message) {
  const { project_id, customer_id, billing } = await api.job(JOB);
  const cost = Number(billing.charged) + Number(billing.accrued);
  expect(storedSpend(api), message).toEqual({ [project_id]: cost, [customer_id]: cost });
  for (const id of ['acme', 'bolt']) {
    const { available } = await api.get(`/billing/customers/${id}/balance`);
    expect(Number(available), message).toBe(id === customer_id ? 5000 - cost : 5000);
  }
  for (const holder of LIMITS.filter((each) => !each.endsWith(project_id) && !each.endsWith(customer_id))) {
    const limit = await api.get(`/billing/${holder}/spend_limit`);
    expect(limit, message).toMatchObject({ spend: '0.00', reserved: '0.00', jobs: [] });
  }
  expect(await api.attention(), message).toEqual([]);
}

describe.each(Object.entries(STORIES))('a %s job', (_, story) => {
  test.each([
    ['a rebill to another customer', rebill({ project_id: 'proj-3' }), 'proj-3'],
    ["a rebill to its customer's other project", rebill({ project_id: 'proj-2' }), 'proj-2'],
    // A correction moves only a job that has no charge.
    ...(story === running ? [['a correction of job.created', (api) => api.send([correction()]), 'proj-3']] : []),
  ])('is counted once, and only by its owner, when %s is killed at any call', async (_, move, target) => {
    const nothing = await seenByBolt(await withJob(story()));
    const outcomes = new Set();
    for (let call = 0, isKilled = true; isKilled; call++) {
      const api = await withJob(story());
      isKilled = await isKilledAt(api, call, move);
      const { customerId } = (await readRecord(api.services.table, JOB)).data;
      if (customerId === 'acme') expect(await seenByBolt(api), `call ${call}`).toEqual(nothing);
      else expect((await api.get('/billing/customers/acme/balance')).jobs, `call ${call}`).toEqual([]);
      await api.reconcile();
      const { projectId } = (await readRecord(api.services.table, JOB)).data;
      // A correction that was stored and not acted on is delivered again by its queue.
      if ((await api.job(JOB)).project_id !== projectId) await move(api);
      await expectCountedOnce(api, `call ${call}`);
      outcomes.add(projectId);
    }
    expect(outcomes).toContain('proj-1');
    expect(outcomes).toContain(target);
  });

  test('that an earlier version left in the wrong pools is put back by reconciliation', async () => {
    const api = await withJob(story());
    await leaveHalfMoved(api);
    expect(storedSpend(api)).toEqual({ bolt: 200, 'proj-3': 200 });
    expect(await seenByBolt(api)).toEqual(await seenByBolt(await withJob(story())));
    api.wait(minutes(20));
    await api.reconcile();
    await expectCountedOnce(api);
  });
});

/** What an earlier version left when it was killed just before it committed a rebill. */
async function leaveHalfMoved(api) {
  const { services } = api;
  const { version } = await readRecord(services.table, JOB);
  const { isOpen, figures } = (await readEntry(services.table, { kind: 'customer', id: 'acme' }, JOB)).data;
  const joined = { recordVersion: version, isOpen, figures };
  const left = { recordVersion: version + 1, isOpen: false, figures: NO_FIGURES };
  for (const [kind, id, entry] of [
    ['project', 'proj-1', left],
    ['customer', 'acme', left],
    ['project', 'proj-3', joined],
    ['customer', 'bolt', joined],
  ]) {
    await forceEntry(api, { kind, id }, JOB, entry);
    tamper(api, `${kind === 'project' ? 'limit' : 'budget'}#${id}`, 'limit', (pool) => delete pool.isChecked);
  }
}

test('a job whose creation is killed at any call, and then corrected, is counted only by its new owner', async () => {
  let call = 0;
  for (; ; call++) {
    const api = await twoCustomers();
    if (!(await isKilledAt(api, call, (doomed) => doomed.send(running().events)))) break;
    await api.send([correction(), ...running().events]);
    await expectCountedOnce(api, `call ${call}`);
  }
  expect(call).toBeGreaterThan(20);
});

test('a slow handler that read the job before its move does not put it back in a pool that it has left', async () => {
  let call = 0;
  for (let hasMoved = true; hasMoved; call++) {
    const api = await twoCustomers();
    hasMoved = false;
    const slow = await processOn(api, call, async () => {
      hasMoved = true;
      await api.send([correction(), ...running().events]);
    });
    await slow.send(running().events);
    await expectCountedOnce(api, `call ${call}`);
  }
  expect(call).toBeGreaterThan(20);
});

test('a repricing that is killed at any call leaves the budgets counting what the job is billed', async () => {
  const costs = new Set();
  for (let call = 0, isKilled = true; isKilled; call++) {
    const api = await withJob(STORIES.finished());
    await api.post('/billing/prices', {
      id: 'rise',
      note: 'A rise',
      prices: { training: { 'o4-mini-2025-04-16': [{ from: '2026-01-01T00:00:00Z', per_hour: '150' }] } },
    });
    isKilled = await isKilledAt(api, call, rebill({ reprice: true }));
    await api.reconcile();
    await expectCountedOnce(api, `call ${call}`);
    costs.add((await api.job(JOB)).billing.charged);
  }
  expect([...costs]).toEqual(['200.00', '300.00']);
});

test('a job that moves under a budget with no room is paused, and a resume that moves it is refused', async () => {
  const api = await withJob(running());
  await api.post('/billing/projects/proj-3/spend_limit', { amount: '250' });
  await rebill({ project_id: 'proj-3' })(api);
  expect(api.sent.commands).toMatchObject([{ job_id: JOB, command: 'pause' }]);

  const other = await withJob(aJob(JOB).trains(hours(1)).trains(hours(1)).pauses(null));
  await other.post('/billing/projects/proj-3/spend_limit', { amount: '250' });
  await storeEvents(other.services.table, JOB, [readEvent(correction())]);
  const { declined } = await settle(other.services, JOB, { by: 'api', command: 'resume' });
  expect(declined).toMatchObject({ kind: 'project_limit' });
  expect(other.sent.commands).toEqual([]);
});

test('a job leaves a pool whose limit was removed, so a later limit does not count it', async () => {
  const api = await withJob(STORIES.finished());
  await api.post('/billing/projects/proj-1/spend_limit', { amount: null });
  await rebill({ project_id: 'proj-3' })(api);
  await api.post('/billing/projects/proj-1/spend_limit', { amount: '4000' });
  await expectCountedOnce(api);
});
