import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createReporter } from '../../lib/reporter/index.ts';
import { startSystem } from '../support/system.ts';
import { COMMAND, cuttableRoute, eventually, ROOT } from './processes.ts';
import { MINUTE, temporaryFolder } from './rig.ts';

const system = await startSystem({ now: '2026-01-20T00:00:00Z' });
afterAll(() => system.stop());
const platformKey = (await system.post('/billing/keys', { platform: true })).key;
const billingOf = async (jobId) => (await system.get(`/fine_tuning/jobs/${jobId}`)).billing;
const node = (...args) => promisify(execFile)(process.execPath, args);

/** A job that its platform has created, and a worker that has only the job's key. A step is six minutes, or $10. */
async function aWorker(jobId, { apiUrl = system.url, ...fields } = {}) {
  const time = { ms: Date.parse('2026-01-05T09:00:00Z') };
  const created = { type: 'job.created', job_id: jobId, time: time.ms / 1000, project_id: 'p', model: 'o4-mini' };
  await system.post('/billing/events', { ...created, ...fields });
  const { key } = await system.post('/billing/keys', { job_id: jobId });
  const [spillDir, warnings] = [temporaryFolder(), []];
  const clock = { now: () => time.ms, monotonic: () => time.ms };
  const reporter = createReporter({ apiUrl, key, spillDir, clock, onWarning: (text) => warnings.push(text) });
  onTestFinished(() => reporter.close(0));
  const job = reporter.job(jobId);
  const attempt = job.startAttempt({ from: null, rank: 0 });
  return { reporter, job, attempt, spillDir, warnings, key, train: () => attempt.step(() => (time.ms += 6 * MINUTE)) };
}

test('a worker with no queue hears of its spend limit in a receipt, and pauses under it', async () => {
  const { reporter, job, attempt, train } = await aWorker('limited', { spend_limit: '55.00' });
  for (let step = 0; step < 9 && !job.command; step++) await train().then(() => reporter.flush(60_000));
  expect(job.command).toMatchObject({ command: 'pause', job_id: 'limited', reason: 'spend_limit' });
  job.paused({ checkpoint: await attempt.checkpoint(() => {}) });
  await reporter.flush(60_000);
  expect([job.command, (await billingOf('limited')).charged]).toEqual([null, '40.00']);
});

test('what an outage leaves in files, "send" posts with the key alone', async () => {
  const route = await cuttableRoute(system.url);
  route.cut();
  const { reporter, job, attempt, train, key } = await aWorker('cut-off', { apiUrl: route.url });
  await train();
  job.succeeded({ checkpoint: await attempt.checkpoint(() => {}) });
  const { unsentFiles } = await reporter.close(0);
  await node(COMMAND, 'send', '--api-url', system.url, '--key', key, ...unsentFiles);
  expect(await billingOf('cut-off')).toMatchObject({ state: 'settled', charged: '10.00' });
});

test('events that the key may not send are kept, and hold back no other', async () => {
  const { reporter, job, train, spillDir, warnings } = await aWorker('own');
  reporter.job('another').phaseStarted('queued');
  job.created({ project_id: 'another', model: 'o4-mini' });
  await train();
  expect(await reporter.flush(60_000)).toBe(false);
  expect((await billingOf('own')).accrued).toBe('10.00');
  expect([readdirSync(spillDir).length, warnings]).toEqual([1, [expect.stringContaining('HTTP 403')]]);
});

test('a conflict is named in the receipt, to the reporter and to "send"', async () => {
  await aWorker('twice');
  const [spillDir, warnings] = [temporaryFolder(), []];
  const options = { apiUrl: system.url, key: platformKey, spillDir, onWarning: (text) => warnings.push(text) };
  const reporter = createReporter(options);
  const conflicting = () => reporter.job('twice').created({ project_id: 'p', model: 'another' });
  conflicting();
  await reporter.close(60_000);
  expect(warnings).toEqual([expect.stringMatching(/Billing refused an event: Conflict.*"another"/)]);

  conflicting();
  const file = join(spillDir, readdirSync(spillDir)[0]);
  await expect(node(COMMAND, 'send', '--api-url', system.url, '--key', platformKey, file)).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining('twice: Conflict'),
  });
});

test.each([200, 307])('a %i that is no receipt keeps the events, and the key goes nowhere else', async (status) => {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    response.writeHead(status, { location: '/elsewhere' }).end('<html>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { reporter, warnings } = await aWorker(`page-${status}`, {
    apiUrl: `http://127.0.0.1:${server.address().port}`,
  });
  await eventually(() => expect(warnings).toEqual([expect.stringContaining('Events are kept')]));
  expect((await reporter.close(0)).unsentFiles).toHaveLength(1);
  expect(new Set(paths)).toEqual(new Set(['/v1/billing/events']));
});

test('a reporter that uses the API loads no AWS SDK', async () => {
  const script = `
    const loaded = [];
    (await import('node:module')).registerHooks({ load: (url, context, next) => loaded.push(url) && next(url, context) });
    const { createReporter } = await import(${JSON.stringify(join(ROOT, 'lib/reporter/index.ts'))});
    const [apiUrl, key, spillDir] = process.argv.slice(1);
    const reporter = createReporter({ apiUrl, key, spillDir });
    reporter.job('light').phaseStarted('queued');
    console.log(JSON.stringify([await reporter.close(60000), loaded]));`;
  const { stdout } = await node('--input-type=module', '-e', script, system.url, platformKey, temporaryFolder());
  const [closed, loaded] = JSON.parse(stdout);
  expect(closed).toEqual({ unsentFiles: [] });
  expect(loaded.join()).toContain('api-transport');
  expect(loaded.join()).not.toMatch(/@aws|@smithy/);
});

test.each([
  [{ apiUrl: 'http://billing.test', key: 'key' }, 'must start with https://'],
  [{ key: 'key' }, 'apiUrl is missing'],
  [{ apiUrl: 'https://billing.test' }, 'key is missing'],
])('a reporter with %o is refused at once', (options, message) => {
  expect(() => createReporter({ ...options, spillDir: temporaryFolder() })).toThrow(message);
});
