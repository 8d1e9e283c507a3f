import type { SQSClient } from '@aws-sdk/client-sqs';
import * as z from 'zod';
import { idSchema } from '../core/events/fields.ts';
import { SECOND_MS } from '../core/time.ts';
import { Channel, type Clock } from './channel.ts';
import { JobReporter } from './job.ts';
import { accepted } from './refusal.ts';
import { Sender } from './sender.ts';
import { Spill } from './spill.ts';
import { type Warn, warnOnConsole } from './warnings.ts';

export interface ReporterOptions {
  sqs: Pick<SQSClient, 'send'>;
  /** The events queue. */
  queueUrl: string;
  /** Where events wait until the queue has them. It must outlive the worker: put it beside the checkpoints. */
  spillDir: string;
  /** The default prints to standard error. */
  onWarning?: Warn | undefined;
  /** For simulations and tests. */
  clock?: Clock | undefined;
}

export interface Reporter {
  job(jobId: string): JobReporter;
  /** Sends all that waits in `spillDir`, whoever left it. False if the queue has not taken it in time. */
  flush(timeoutMs?: number): Promise<boolean>;
  /** Flushes and stops. Gives the files that the queue has not taken. */
  close(timeoutMs?: number): Promise<{ unsentFiles: string[] }>;
}

const FLUSH_TIMEOUT_MS = 5 * SECOND_MS;
const SYSTEM_CLOCK: Clock = { now: () => Date.now(), monotonic: () => performance.now() };

const optionsSchema = z.object({
  sqs: z.looseObject({ send: z.function() }),
  queueUrl: z.url("must be the events queue's URL"),
  spillDir: z.string().min(1, 'must name a folder'),
});

export function createReporter(options: ReporterOptions): Reporter {
  accepted(optionsSchema, options, 'createReporter');
  const { sqs, queueUrl, spillDir, onWarning: warn = warnOnConsole, clock = SYSTEM_CLOCK } = options;
  const spill = new Spill(spillDir, warn);
  const sender = new Sender(sqs, queueUrl, spill, warn);
  // An earlier process may have died with events unsent.
  sender.sendSoon();
  return {
    job(jobId) {
      accepted(z.object({ job_id: idSchema }), { job_id: jobId }, 'job');
      return new JobReporter(new Channel(jobId, { spill, sender, clock, warn }));
    },
    flush: (timeoutMs = FLUSH_TIMEOUT_MS) => sender.flush(timeoutMs),
    async close(timeoutMs = FLUSH_TIMEOUT_MS) {
      const isSent = await sender.flush(timeoutMs);
      sender.stop();
      return { unsentFiles: isSent ? [] : spill.leave() };
    },
  };
}
