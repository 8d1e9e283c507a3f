import { expect, test } from 'vitest';
import { readEntry } from '../../lib/jobs/budgets/entries.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, minutes } from '../support/story.ts';

const DOLLAR = 10n ** 12n;

/** One job spends $210 in a quiet window. Another's dear step then has a third paused, whose command cannot be queued. */
async function pausedWithNoCommand() {
  const api = await inMemoryApi();
  await api.post('/billing/projects/proj-1/spend_limit', { amount: '1000' });
  const quiet = aJob('quiet').starts().trains(minutes(6));
  await api.send(quiet.news());
  const bystander = aJob('bystander').starts().trains(minutes(6));
  await api.send(bystander.news());
  for (let step = 0; step < 20; step++) await api.send(quiet.trains(minutes(6)).news());

  const { send } = api.services.queues;
  api.services.queues.send = (queue, message) =>
    queue === 'commands' && message.job_id === 'bystander'
      ? Promise.reject(new Error('The queue is down.'))
      : send(queue, message);
  const dear = aJob('dear')
    .starts()
    .trains(253 * 36_000)
    .news();
  await expect(api.send(dear)).rejects.toThrow('The queue is down.');
  api.services.queues.send = send;
  return { api, bystander, dear };
}

test("a pause that another job's report brought about is sent when that report is tried again", async () => {
  const { api, dear } = await pausedWithNoCommand();
  await api.send(dear);
  expect(api.sent.commands).toContainEqual(expect.objectContaining({ command: 'pause', job_id: 'bystander' }));
});

test('a job keeps a step in reserve if it hears of its pause only after its next report', async () => {
  const { api, bystander } = await pausedWithNoCommand();
  api.wait(minutes(1));
  const [step] = bystander.trains(minutes(6)).news();
  await api.send([{ ...step, time: api.services.now() / 1000 }]);
  const entry = await readEntry(api.services.table, { kind: 'project', id: 'proj-1' }, 'bystander');
  expect(entry.data.figures).toMatchObject({ spent: 20n * DOLLAR, reserved: 10n * DOLLAR });
});
