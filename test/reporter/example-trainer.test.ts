import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { SendMessageCommand, SetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect, test } from 'vitest';
import { localClientOptions } from '../../lib/local/loopback.ts';
import { COMMAND, cuttableRoute, eventually, ROOT, run, serve } from './processes.ts';
import { GRADER, temporaryFolder } from './rig.ts';

const STEP_MS = 200;
const JOB = '/fine_tuning/jobs/ftjob-1';

async function startTrainer(steps) {
  const system = await serve();
  const routes = await Promise.all([system.sqs_endpoint, system.api_url].map(cuttableRoute));
  const [toQueue, toApi] = routes;
  // A poll that was cut can still take a command, which comes back only after this long.
  const quickReturn = { QueueUrl: system.command_queue_url, Attributes: { VisibilityTimeout: '1' } };
  const sqs = new SQSClient(localClientOptions(system.sqs_endpoint));
  await sqs.send(new SetQueueAttributesCommand(quickReturn)).finally(() => sqs.destroy());
  const dir = temporaryFolder();
  const { queue_url, command_queue_url } = system;
  const options = {
    job: 'ftjob-1',
    dir,
    steps,
    'step-ms': STEP_MS,
    'api-url': toApi.url,
    'queue-url': queue_url,
    'command-queue-url': command_queue_url,
  };
  const args = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  const program = [join(ROOT, 'examples/trainer/orchestrator.ts'), ...args];
  const trainer = run(process.execPath, program, toQueue.url, { RFT_BILLING_KEY: system.operator_key });
  return {
    ...system,
    route: { cut: () => routes.map((route) => route.cut()), mend: () => routes.map((route) => route.mend()) },
    trainer,
    unsent: () => readdirSync(join(dir, 'billing')).map((name) => join(dir, 'billing', name)),
    kept: () => JSON.parse(readFileSync(join(dir, 'checkpoint.json'), 'utf8')).model,
    jobOnce: (expected) =>
      eventually(async () => {
        const job = await system.api('GET', JOB);
        expect(job).toMatchObject(expected);
        return job;
      }),
  };
}

/** The model lists the work that went into it, timed by the trainer itself. Each piece made one grader call. */
function expectBilledFor(model, { usage_metrics }) {
  expect(usage_metrics.model_grader_token_usage_per_model[GRADER]).toMatchObject({
    prompt_tokens: model.length * 20_000,
    cached_tokens: model.length * 8000,
    completion_tokens: model.length * 1500,
  });
  // Billing drops the fraction of a second, and the two stopwatches are read moments apart.
  const keptMs = model.reduce((sum, { ms }) => sum + ms, 0);
  expect(usage_metrics.training_time_seconds).toBeGreaterThanOrEqual(Math.floor((keptMs - model.length) / 1000));
  expect(usage_metrics.training_time_seconds).toBeLessThanOrEqual(Math.floor((keptMs + STEP_MS / 2) / 1000));
}

test('cut off, killed in mid-step, restarted, paused and resumed, a trainer is billed for the work it kept', async () => {
  const { api, route, trainer, kept, unsent, jobOnce } = await startTrainer(50);
  const [, pid] = await trainer.printed(/^worker (\d+)/);
  await jobOnce({ status: 'running' });
  route.cut();

  // The checkpoint at step 10 holds steps that billing has never seen, and the steps after it die with the worker.
  await trainer.printed(/^step 13$/);
  await setTimeout(STEP_MS / 2);
  process.kill(Number(pid), 'SIGKILL');
  await trainer.printed(/^worker/);
  await trainer.printed(/^step 16$/);
  expect((await api('GET', JOB)).current_step).toBeLessThan(10);
  route.mend();

  await api('POST', `${JOB}/pause`);
  await trainer.printed(/^paused$/);
  const paused = await jobOnce({ status: 'paused', billing: { state: 'open', missing: [] } });
  expectBilledFor(kept(), paused);
  await api('POST', `${JOB}/resume`);

  expect(await trainer.ended).toBe(0);
  const job = await jobOnce({ status: 'succeeded', billing: { state: 'settled', missing: [], accrued: '0.00' } });
  expect(kept()).toHaveLength(50 + 13);
  expectBilledFor(kept(), job);
  expect(job.billing.lost_seconds).toBeGreaterThanOrEqual(1);

  const charges = (await api('GET', '/billing/jobs/ftjob-1/charges')).data;
  expect(charges).toMatchObject([
    { kind: 'compute', reason: 'paused' },
    { kind: 'compute', reason: 'succeeded' },
    { kind: 'grader_tokens', amount: '2.52' },
  ]);
  expect(charges[0].seconds + charges[1].seconds).toBe(job.usage_metrics.training_time_seconds);
  expect((await api('GET', '/billing/attention')).data).toEqual([]);
  expect(unsent()).toEqual([]);
});

test('a trainer that never reaches billing finishes, and "rft-billing send" bills it from its files', async () => {
  const { data, route, trainer, kept, unsent, jobOnce, sqs_endpoint } = await startTrainer(6);
  route.cut();
  expect(await trainer.ended).toBe(0);
  expect(trainer.errors.at(-1)).toContain('rft-billing send');

  expect(await run(process.execPath, [COMMAND, 'send', '--data', data, ...unsent()], sqs_endpoint).ended).toBe(0);
  expectBilledFor(kept(), await jobOnce({ status: 'succeeded', billing: { state: 'settled' } }));
});

test('cancelled through the API, a trainer stops, and its steps since the checkpoint are not lost', async () => {
  const { api, trainer, jobOnce } = await startTrainer(1000);
  await trainer.printed(/^step 6$/);
  await jobOnce({ status: 'running' });
  await api('POST', `${JOB}/cancel`);
  expect(await trainer.ended).toBe(0);
  const job = await jobOnce({ status: 'cancelled', billing: { state: 'settled', lost_seconds: 0 } });
  expect(job.current_step).toBeGreaterThanOrEqual(6);
  expect((await api('GET', '/billing/attention')).data).toEqual([]);
});

test('told that its job has ended already, a trainer stops and reports no end', async () => {
  const { api, trainer, unsent, sqs_endpoint, command_queue_url } = await startTrainer(1000);
  await trainer.printed(/^step 1$/);
  const command = { id: 'cmd-1', command: 'cancel', job_id: 'ftjob-1', reason: 'customer', has_ended: true };
  const sqs = new SQSClient(localClientOptions(sqs_endpoint));
  const message = { QueueUrl: command_queue_url, MessageBody: JSON.stringify(command) };
  await sqs.send(new SendMessageCommand(message)).finally(() => sqs.destroy());
  await trainer.printed(/^already ended$/);
  expect([await trainer.ended, unsent(), (await api('GET', JOB)).status]).toEqual([0, [], 'running']);
});
