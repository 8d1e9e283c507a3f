import { expect, test } from 'vitest';
import { aJob, at, minutes } from '../support/story.ts';
import { trains, withWorker } from '../workers/worker.ts';

const JOB = '/fine_tuning/jobs/job';

async function running(fields = {}) {
  const job = trains(aJob('job', fields).starts(), 3).savesCheckpoint();
  const api = await withWorker(job);
  const { id, key } = await api.post('/billing/keys', { platform: true });
  return { job, api, key, keyId: id };
}

test("a platform's key reads every job as an operator does, and no customer's money", async () => {
  const { job, api, key } = await running();
  await api.platformSends(job.succeeds().news());
  await api.platformSends(trains(aJob('other', { project_id: 'proj-2' }).starts(), 1).events);
  const lists = ['', '?project_id=proj-2', '?customer_id=proj-1'].map((query) => `/fine_tuning/jobs${query}`);
  const parts = ['charges', 'statement', 'steps', 'forecast'].map((part) => `/billing/jobs/job/${part}`);
  for (const path of [...lists, JOB, `${JOB}/events`, `${JOB}/checkpoints`, ...parts])
    expect(await api.get(path, key), path).toEqual(await api.get(path));
  expect((await api.get(lists[0], key)).data).toHaveLength(2);
  for (const path of ['/billing/costs', '/billing/invoices', '/billing/customers/proj-1/balance'])
    expect((await api.request('GET', path, { key })).status, path).toBe(403);
});

test("a platform's key pauses, resumes and cancels a job, and the job and the audit log say who asked", async () => {
  const { job, api, key, keyId } = await running();
  expect((await api.post(`${JOB}/pause`, {}, key)).billing.paused_by).toBe('platform');
  await api.platformSends(job.pauses().news());
  expect(await api.get(JOB)).toMatchObject({ status: 'paused', billing: { paused_by: 'platform' } });
  await api.post(`${JOB}/resume`, {}, key);
  await api.post(`${JOB}/cancel`, {}, key);
  // A reporter refuses a receipt with a reason that it does not know.
  expect(api.sent.commands).toMatchObject(
    ['pause', 'resume', 'cancel'].map((command) => ({ command, reason: 'customer' })),
  );
  const { data } = await api.get(`/billing/audit_log?key_id=${keyId}`);
  expect(data).toMatchObject(Array(3).fill({ key_role: 'platform', object_id: 'job', outcome: 'succeeded' }));
});

test("a platform's pause stands against a restarted worker until somebody resumes the job", async () => {
  const { job, api, key } = await running();
  await api.post(`${JOB}/pause`, {}, key);
  await api.platformSends(job.pauses().news());
  const restart = () => api.workerSends(job.waits(minutes(1)).restartsFrom(at(1, 3)).news());
  expect((await restart()).commands).toMatchObject([{ command: 'pause' }]);
  expect((await api.billing()).paused_by).toBe('platform');

  await api.post(`${JOB}/resume`, {}, await api.makeKey('proj-1'));
  await api.platformSends(job.resumes().news());
  expect((await restart()).commands).toEqual([]);
});

test("a larger budget does not withdraw a platform's pause, and a second asker does not change whose it is", async () => {
  const { api, key } = await running({ spend_limit: '45' });
  expect((await api.billing()).paused_by).toBe('job_limit');
  await api.post(`${JOB}/pause`, {}, key);
  await api.post(`${JOB}/pause`);
  await api.post('/billing/jobs/job/spend_limit', { amount: '1000' });
  expect(await api.billing()).toMatchObject({ paused_by: 'platform', pending_command: { command: 'pause' } });
  expect(api.sent.commands).toHaveLength(1);
});
