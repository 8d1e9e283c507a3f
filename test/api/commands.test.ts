import { expect, test } from 'vitest';
import { commandSchema } from '../../lib/core/events/command.ts';
import { aJob, hours } from '../support/story.ts';
import { inMemoryApi } from './in-memory-api.ts';

const running = () => aJob().trains(hours(1));

test.each([
  ['validating_files', aJob(), ['pause', 'cancel']],
  ['running', running(), ['pause', 'cancel']],
  ['paused', running().pauses(), ['resume', 'cancel']],
  ['queued', running().pauses().resumes(), ['pause', 'cancel']],
  ['succeeded', running().succeeds(), []],
  ['failed', running().fails(null), []],
  ['cancelled', running().isCancelled(), []],
])('a job whose status is %s takes only the commands that make sense', async (status, job, allowed) => {
  const api = await inMemoryApi();
  await api.send(job.events);
  for (const command of ['pause', 'resume', 'cancel']) {
    const error = { code: 'invalid_status', message: expect.stringContaining(status) };
    expect(await api.request('POST', `/fine_tuning/jobs/job/${command}`)).toMatchObject(
      allowed.includes(command) ? { status: 200, body: { status } } : { status: 400, body: { error } },
    );
  }
  const sent = api.sent.commands.map((command) => commandSchema.parse(command));
  expect(sent).toMatchObject(allowed.map((command) => ({ command, job_id: 'job', reason: 'customer' })));
});
