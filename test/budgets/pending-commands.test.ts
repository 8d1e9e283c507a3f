import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, at, hours, minutes } from '../support/story.ts';

const ask = (api, command) => api.request('POST', `/fine_tuning/jobs/job/${command}`);
const sent = (api) => api.sent.commands.map(({ command }) => command);
const billing = async (api) => (await api.job('job')).billing;

async function running(created) {
  const api = await inMemoryApi({ now: '2026-01-05T00:10:00Z' });
  const job = aJob('job', created).trains(minutes(6));
  await api.send(job.news());
  return [api, job];
}

test('a pause is queued once however often it is asked for, and stands until it is reported', async () => {
  const [api, job] = await running();
  const { body } = await ask(api, 'pause');
  await ask(api, 'pause');
  expect(api.sent.commands).toEqual([{ ...body.billing.pending_command, job_id: 'job', reason: 'customer' }]);
  await api.send(job.pauses().news());
  expect(await billing(api)).toMatchObject({ pending_command: null, paused_by: 'customer' });

  await ask(api, 'resume');
  await api.send(job.restartsFrom(at(1, 1)).news());
  expect(await billing(api)).toMatchObject({ pending_command: null, paused_by: null });
  api.wait(hours(1));
  await api.reconcile();
  expect(sent(api)).toEqual(['pause', 'resume']);
});

test('a command that is not obeyed is sent again under a new id, and in time flagged', async () => {
  const [api, job] = await running();
  await ask(api, 'cancel');
  const seen = [];
  for (const wait of [4, 1, 9, 1, 20]) {
    api.wait(minutes(wait));
    await api.reconcile();
    seen.push([
      new Set(api.sent.commands.map(({ id }) => id)).size,
      (await api.attention()).map(({ kind }) => kind).join(),
    ]);
  }
  expect(seen).toEqual([
    [1, ''],
    [2, ''],
    [2, ''],
    [3, ''],
    [4, 'command'],
  ]);
  await api.send(job.isCancelled().news());
  expect([(await billing(api)).pending_command, await api.attention()]).toEqual([null, []]);
});

test('a pause that a cancellation has overtaken is never sent again, and cannot be asked for', async () => {
  const [api] = await running();
  await ask(api, 'pause');
  await ask(api, 'cancel');
  expect((await ask(api, 'pause')).body.error.message).toBe('This job is being cancelled.');
  api.wait(minutes(5));
  await api.reconcile();
  expect(sent(api)).toEqual(['pause', 'cancel', 'cancel']);
});

test('a pause for a limit that the platform loses is sent again as steps come, and the job is flagged with the amount', async () => {
  const [api, job] = await running({ spend_limit: '100' });
  for (let step = 2; step <= 13; step++) {
    api.wait(1000);
    await api.send(job.trains(minutes(6)).news());
  }
  expect(sent(api)).toEqual(['pause', 'pause', 'pause']);
  expect(await api.attention()).toMatchObject([{ kind: 'command' }, { kind: 'over_budget', amount: '30.00' }]);
  expect((await billing(api)).warnings).toHaveLength(2);
});

test('a pause is withdrawn when its limit is raised, and named if the platform obeys it all the same', async () => {
  const [api, job] = await running({ spend_limit: '20' });
  const raised = await api.post('/billing/jobs/job/spend_limit', { amount: '1000' });
  expect(raised.billing).toMatchObject({ pending_command: null, paused_by: null });
  await api.send(job.trains(minutes(6)).pauses().news());
  expect([sent(api), (await billing(api)).paused_by]).toEqual([['pause'], 'job_limit']);
});
