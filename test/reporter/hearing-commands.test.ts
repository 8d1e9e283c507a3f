/* A worker hears of commands in the receipts of its own reports, and asks no questions beside them. */
import { expect, onTestFinished, test, vi } from 'vitest';
import { Sender } from '../../lib/reporter/sender.ts';
import { billingOverHttp } from './billing-over-http.ts';
import { eventually } from './processes.ts';
import { MINUTE, temporaryFolder } from './rig.ts';

/** At $100 an hour, a step of six minutes costs $10. */
async function aWorker(fields = {}) {
  const billing = await billingOverHttp(temporaryFolder());
  onTestFinished(billing.stop);
  const { reporter, job } = await billing.newJob('ftjob-1', fields);
  const attempt = job.startAttempt({ from: null, rank: 0 });
  await job.askForCommand(60_000);
  billing.requests.length = 0;
  // The product's wait is too short for a busy test machine.
  const { flush } = Sender.prototype;
  const flushes = vi.spyOn(Sender.prototype, 'flush').mockImplementation(function () {
    return flush.call(this, 60_000);
  });
  onTestFinished(() => flushes.mockRestore());

  /** The loop of docs/reporting.md. Gives the number of steps that it trained. */
  async function train(steps, { inStep = (_) => {}, afterStep = (_) => {} } = {}) {
    let done = 0;
    while (done < steps && !job.command) {
      await attempt.step(async () => {
        billing.wait(3 * MINUTE);
        await inStep(done + 1);
        billing.wait(3 * MINUTE);
      });
      await afterStep(++done);
    }
    return done;
  }
  return { billing, reporter, job, attempt, train, flushes };
}

const typesIn = (requests) => requests.map((events) => events.map(({ type }) => type.split('.')[0]).join('+'));

test('a step is one request, though the loop reads the command after each', async () => {
  const { billing, reporter, train } = await aWorker();
  await train(5);
  await reporter.flush();
  expect(typesIn(billing.requests)).toEqual(Array(5).fill('step'));
});

test("each checkpoint leaves at once, since an operator's end bills up to the last that billing knows of", async () => {
  const { billing, attempt, train } = await aWorker();
  await train(3, {
    async afterStep(step) {
      await attempt.checkpoint(() => billing.wait(MINUTE));
      await eventually(() => expect(billing.requests).toHaveLength(2 * step));
    },
  });
  expect(typesIn(billing.requests).join(' ')).toBe('step checkpoint step checkpoint step checkpoint');
});

test.each(['pause', 'cancel'])("a customer's %s is obeyed at the end of the step under way", async (command) => {
  const { billing, job, train } = await aWorker();
  const inStep = (step) => step === 3 && billing.post(`/fine_tuning/jobs/ftjob-1/${command}`);
  expect([await train(9, { inStep }), job.command.command]).toEqual([3, command]);
  await billing.reconcile();
  expect(await billing.attention()).toEqual([]);
});

test('a pause that is asked for during a validation is obeyed before the next step', async () => {
  const { billing, attempt, train } = await aWorker();
  const afterStep = () =>
    attempt.validation(() => billing.post('/fine_tuning/jobs/ftjob-1/pause').then(() => billing.wait(MINUTE)));
  expect(await train(9, { afterStep })).toBe(1);
});

test('a job stops under its limit as soon as two more steps do not fit', async () => {
  const { train } = await aWorker({ spend_limit: '55.00' });
  expect(await train(9)).toBe(4);
});

test('a limit that is lowered in the middle of a step stops the job at the end of that step', async () => {
  const { billing, train } = await aWorker();
  const inStep = (step) => step === 3 && billing.post('/billing/projects/p/spend_limit', { amount: '30.00' });
  expect(await train(9, { inStep })).toBe(3);
  expect((await billing.job('ftjob-1')).billing).toMatchObject({ accrued: '30.00', paused_by: 'project_limit' });
});

test('a late receipt leads to a question, so a pause is still known at the end of the step', async () => {
  const { billing, job, attempt, flushes } = await aWorker();
  const [{ table }, slowWrite] = [billing.services, Promise.withResolvers()];
  flushes.mockRestore();
  await attempt.step(async () => {
    billing.wait(4 * MINUTE);
    await billing.post('/fine_tuning/jobs/ftjob-1/pause');
    const { setIfAbsent } = table;
    table.setIfAbsent = (...write) => slowWrite.promise.then(() => setIfAbsent(...write));
  });
  expect([job.command?.command, typesIn(billing.requests)]).toEqual(['pause', ['step', '']]);
  slowWrite.resolve();
});

test.each([
  [4999, []],
  [10_000, [200]],
  [4 * MINUTE, [2000]],
])('after a step of %i ms, training waits for at most %j ms', async (ms, waits) => {
  const { billing, attempt, flushes } = await aWorker();
  await attempt.step(() => billing.wait(ms));
  expect(flushes.mock.calls.flat()).toEqual(waits);
});

test('a validation inside a step does not wait, as the step would be billed for that', async () => {
  const { billing, attempt, flushes } = await aWorker();
  attempt.beginStep();
  await attempt.validation(() => billing.wait(MINUTE));
  expect(flushes).not.toHaveBeenCalled();
});

test('in an outage no step waits', async () => {
  const { billing, job, train, flushes } = await aWorker();
  await billing.cut();
  job.phaseStarted('setup');
  await eventually(() => expect(billing.warnings).toEqual([expect.stringContaining('Events are kept')]));
  await train(3);
  expect(flushes).not.toHaveBeenCalled();
});

test('a reader that keeps looking is told of a resume, at one request in 15 seconds', async () => {
  const { billing, reporter, job, attempt, train } = await aWorker();
  await train(1);
  job.paused({ checkpoint: await attempt.checkpoint(() => {}) });
  await reporter.flush();
  await billing.post('/fine_tuning/jobs/ftjob-1/resume');
  billing.requests.length = 0;
  for (let second = 0; second < 29; second++) {
    expect(job.command).toBe(null);
    billing.wait(1000);
  }
  await eventually(() => expect(job.command).toMatchObject({ command: 'resume' }));
  expect(billing.requests).toEqual([[]]);
});
