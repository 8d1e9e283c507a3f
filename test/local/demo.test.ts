import { expect, onTestFinished, test, vi } from 'vitest';
import { startDemoPlatform } from '../../lib/local/demo/index.ts';
import { queueDepth } from '../../lib/local/queue-engine.ts';
import { temporaryFolder } from '../reporter/rig.ts';
import { caseEvents } from '../support/cases.ts';
import { startSystem } from '../support/system.ts';

const START = '2026-03-10T12:00:00Z';
const FIRST = '/fine_tuning/jobs/ftjob-live-1';
const eventually = (assertion) => vi.waitFor(assertion, { timeout: 60_000, interval: 100 });
const past = (step) => expect.toSatisfy((current) => current > step);

const minutesOn = (minutes) => new Date(Date.parse(START) + minutes * 60_000).toISOString();

/** The test's clock stands still, and the platform hurries to wherever it is set. */
async function startDemo({ before = [], tablePath, now = START } = {}) {
  const system = await startSystem({ now, tablePath });
  await system.send(before);
  const platform = startDemoPlatform(system);
  let stopped = null;
  const stop = () => {
    stopped ??= platform.stop().then(system.stop);
    return stopped;
  };
  onTestFinished(stop);
  return {
    ...system,
    stop,
    jobOnce: (expected, path = FIRST) =>
      eventually(async () => {
        const job = await system.get(path);
        expect(job).toMatchObject(expected);
        return job;
      }),
    async expectNoTrouble(flags = []) {
      await system.idle();
      await system.post('/billing/reconcile');
      const { data } = await system.get('/billing/attention');
      expect([...new Set(data.map(({ code, kind }) => code ?? kind))]).toEqual(flags);
      expect(system.logged.filter(({ level }) => level !== 'info')).toEqual([]);
    },
  };
}

test('the live job has a crash behind it, trains on, obeys pause and resume, succeeds, and another follows', async () => {
  const { post, get, jobOnce, setTime, expectNoTrouble } = await startDemo();
  const job = await jobOnce({
    status: 'running',
    current_step: past(230),
    project_id: 'proj-demo',
    planned_steps: 800,
  });
  expect(job.billing.lost_seconds).toBeGreaterThan(150);
  expect(Object.keys(job.usage_metrics.model_grader_token_usage_per_model)).toHaveLength(2);

  await post(`${FIRST}/pause`);
  const paused = await jobOnce({ status: 'paused', billing: { charged: expect.not.stringMatching(/^0/) } });
  expect(paused.billing.lost_seconds).toBe(job.billing.lost_seconds);
  await post(`${FIRST}/resume`);
  await jobOnce({ status: 'running' });

  setTime(minutesOn(70));
  const done = await jobOnce({ status: 'succeeded', current_step: 800, billing: { state: 'settled' } });
  expect(Number(done.billing.charged)).toSatisfy((dollars) => dollars > 120 && dollars < 180);
  expect((await get(`${FIRST}/checkpoints?limit=100`)).data.length).toBeGreaterThanOrEqual(16);
  await jobOnce({ project_id: 'proj-demo' }, '/fine_tuning/jobs/ftjob-live-2');
  await expectNoTrouble();
});

test('a restart takes up a running job, then a paused one, then the next, even with the clock set back', async () => {
  const tablePath = temporaryFolder();
  let demo = await startDemo({ tablePath });
  async function restart(minutes, flags) {
    await demo.expectNoTrouble(flags);
    await demo.stop();
    demo = await startDemo({ tablePath, now: minutesOn(minutes) });
  }
  const { current_step, billing } = await demo.jobOnce({ current_step: past(230) });
  const nothingMoreLost = { lost_seconds: billing.lost_seconds };

  await restart(3);
  await demo.jobOnce({ status: 'running', billing: nothingMoreLost });
  await demo.jobOnce({ current_step: past(current_step) });
  await demo.post(`${FIRST}/pause`);
  await demo.jobOnce({ status: 'paused', billing: nothingMoreLost });

  await restart(-600);
  await demo.post(`${FIRST}/resume`);
  await demo.jobOnce({ status: 'running' });
  await demo.post(`${FIRST}/cancel`);
  await demo.jobOnce({ status: 'cancelled', billing: { state: 'settled', ...nothingMoreLost } });

  // The platform's clock never goes back, so it is now ten hours ahead of billing's, which says so.
  await restart(-600, ['dated_ahead']);
  await demo.jobOnce({ status: 'running' }, '/fine_tuning/jobs/ftjob-live-2');
  await demo.expectNoTrouble(['dated_ahead']);
});

test('after a kill that lost events, it goes on from a checkpoint whose steps billing has', async () => {
  const event = (type, minutesAgo, fields) => ({
    type,
    job_id: 'ftjob-live-1',
    time: Date.parse(START) / 1000 - 60 * minutesAgo,
    ...fields,
  });
  const before = [
    event('job.created', 9, { project_id: 'proj-demo', model: 'o4-mini' }),
    event('attempt.started', 8, { attempt: 1, from: null }),
    ...[1, 2, 4].map((step) => event('step.completed', 8 - step, { attempt: 1, step, duration_ms: 60_000 })),
    ...[2, 4].map((step) => event('checkpoint.saved', 8 - step, { attempt: 1, step })),
  ];
  const { post, jobOnce, expectNoTrouble } = await startDemo({ before });
  await jobOnce({ billing: { lost_seconds: 60 } });
  await post(`${FIRST}/pause`);
  await jobOnce({ status: 'paused', billing: { state: 'open', missing: [] } });
  await expectNoTrouble();
});

test("a command for a job of the user's own is left on the queue", async () => {
  const { post, jobOnce, sqs, queueUrls } = await startDemo({ before: caseEvents('still-running', 'mine') });
  await post('/fine_tuning/jobs/mine/pause');
  await jobOnce({ status: 'running', current_step: past(230) });
  expect(await queueDepth(sqs, queueUrls.commands)).toEqual({ visible: 1, inFlight: 0 });
});
