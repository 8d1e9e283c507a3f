import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { createReporter } from '../../lib/reporter/index.ts';
import { rig, temporaryFolder } from './rig.ts';

const PAUSE = { id: 'cmd-1', command: 'pause', job_id: 'ftjob-1', reason: 'spend_limit' };
const ENDED = { id: 'cmd-2', command: 'cancel', job_id: 'ftjob-1', reason: 'customer', has_ended: true };

/** A worker that has just started. `commandsFor` gives the commands for a request's events, or nothing to hang. */
async function aWorker(commandsFor) {
  const server = createServer(async (request, response) => {
    const commands = commandsFor(await json(request));
    if (commands) response.end(JSON.stringify({ object: 'billing.receipt', refused: [], commands }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const apiUrl = `http://127.0.0.1:${server.address().port}`;
  const reporter = createReporter({ apiUrl, key: 'key', spillDir: temporaryFolder(), onWarning() {} });
  onTestFinished(async () => {
    await reporter.close(0);
    server.close().closeAllConnections();
  });
  const job = reporter.job('ftjob-1');
  return { reporter, job, attempt: job.startAttempt({ from: null, rank: 0 }) };
}

test("a worker hears of a pause in its start's receipt", async () => {
  const { job } = await aWorker((events) => (events.length > 0 ? [PAUSE] : []));
  expect(await job.askForCommand(60_000)).toEqual(PAUSE);
});

test('a worker hears of a pause though another reporter sent its start', async () => {
  const { job } = await aWorker((events) => (events.length > 0 ? [] : [PAUSE]));
  expect(await job.askForCommand(60_000)).toEqual(PAUSE);
});

test('a job that has ended stays ended, though later receipts do not say so', async () => {
  const { reporter, job } = await aWorker(([event]) => (event?.type === 'attempt.started' ? [ENDED] : []));
  await job.askForCommand(60_000);
  job.phaseStarted('setup');
  expect([await reporter.flush(60_000), job.command]).toEqual([true, ENDED]);
});

test.each([
  ['the start', () => undefined],
  ['the question', (events) => (events.length > 0 ? [] : undefined)],
])('a worker trains on if billing never answers %s', async (_, commandsFor) => {
  const { job } = await aWorker(commandsFor);
  expect(await job.askForCommand(300)).toBe(null);
});

test('a reporter that sends to the queue cannot ask', async () => {
  await expect(rig().job.askForCommand()).rejects.toThrow('Use readCommands');
});
