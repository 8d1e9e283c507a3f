import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { builtInPriceBook } from '../../lib/core/pricing/price-book.ts';
import { admit, billLog } from '../../lib/core/settlement/bill.ts';
import { readMessage } from '../../lib/input/message.ts';
import { createReporter } from '../../lib/reporter/index.ts';

export const MINUTE = 60_000;
export const GRADER = 'gpt-4.1-2025-04-14';

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'rft-reporter-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function chatResponse(prompt, completion, cached = 0, model = GRADER) {
  const details = { cached_tokens: cached };
  return { model, usage: { prompt_tokens: prompt, completion_tokens: completion, prompt_tokens_details: details } };
}

/** Reporters on one folder, a clock that the test moves, a queue that it can break, and the bill for what arrived. */
export function rig({ isCreated = true } = {}) {
  const spillDir = join(temporaryFolder(), 'billing');
  const time = { wall: Date.parse('2026-01-05T09:00:00Z'), monotonic: 0 };
  const queue = { bodies: [], requests: 0, answer: async () => {} };
  const sqs = {
    async send({ input }, options) {
      queue.requests++;
      await queue.answer(input, options);
      queue.bodies.push(input.MessageBody);
    },
  };
  const warnings = [];

  function newReporter(overrides = {}) {
    const clock = { now: () => time.wall, monotonic: () => time.monotonic };
    const onWarning = (message) => warnings.push(message);
    const reporter = createReporter({
      sqs,
      queueUrl: 'http://127.0.0.1/events',
      spillDir,
      clock,
      onWarning,
      ...overrides,
    });
    onTestFinished(() => reporter.close(0));
    return reporter;
  }
  const reporter = newReporter();
  const job = reporter.job('ftjob-1');
  if (isCreated) job.created({ project_id: 'proj-1', model: 'o4-mini' });

  return {
    spillDir,
    time,
    queue,
    warnings,
    reporter,
    newReporter,
    job,
    pass(ms) {
      time.wall += ms;
      time.monotonic += ms;
    },
    sent: () => queue.bodies.flatMap((body) => JSON.parse(body)),
    onDisk: () => readdirSync(spillDir).map((name) => readFileSync(join(spillDir, name), 'utf8')),
    /** Throws if billing would refuse an event or find a conflict. */
    async bill(jobId = 'ftjob-1', book = builtInPriceBook()) {
      await reporter.flush();
      const log = new Map();
      for (const { events, refusals } of queue.bodies.map(readMessage)) {
        const problems = [
          ...refusals.map(({ reason }) => reason),
          ...events.flatMap(({ event }) => admit(log, event) ?? []),
        ];
        if (problems.length > 0) throw new Error(problems.join('\n'));
      }
      const bills = [...billLog(log, { book, now: time.wall, gradersBilled: 'after_training' })];
      const { usage_metrics, billing, status } = bills.find((bill) => bill.job.id === jobId).job;
      const tokens = usage_metrics.model_grader_token_usage_per_model;
      return { ...billing, status, seconds: usage_metrics.training_time_seconds, tokens };
    },
  };
}
