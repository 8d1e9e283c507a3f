import type { SQSClient } from '@aws-sdk/client-sqs';
import * as z from 'zod';
import { idSchema } from '../core/events/fields.ts';
import { SECOND_MS } from '../core/time.ts';
import { isSafeUrl, SAFE_URL_RULE } from '../input/safe-url.ts';
import { apiTransport } from './api-transport.ts';
import { Channel, type Clock } from './channel.ts';
import { JobReporter } from './job.ts';
import { queueTransport } from './queue-transport.ts';
import { accepted } from './refusal.ts';
import { Sender } from './sender.ts';
import { Spill } from './spill.ts';
import type { Transport } from './transport.ts';
import { type Warn, warnOnConsole } from './warnings.ts';

export type ReporterOptions = (ByApi | ByQueue) & Options;

/** Needs no AWS credentials, and hears of commands in its receipts. */
interface ByApi {
  apiUrl: string;
  /** A job's key for a worker, and a platform's for an orchestrator. */
  key: string;
}

interface ByQueue {
  sqs: Pick<SQSClient, 'send'>;
  /** The events queue. */
  queueUrl: string;
}

interface Options {
  /** Where events wait until billing has them. It must outlive the worker: put it beside the checkpoints. */
  spillDir: string;
  /** The default prints to standard error. */
  onWarning?: Warn | undefined;
  /** For simulations and tests. */
  clock?: Clock | undefined;
}

export interface Reporter {
  job(jobId: string): JobReporter;
  /** Sends all that waits in `spillDir`, whoever left it. False if billing has not taken it in time. */
  flush(timeoutMs?: number): Promise<boolean>;
  /** Flushes and stops. Gives the files that billing has not taken. */
  close(timeoutMs?: number): Promise<{ unsentFiles: string[] }>;
}

const FLUSH_TIMEOUT_MS = 5 * SECOND_MS;
const SYSTEM_CLOCK: Clock = { now: () => Date.now(), monotonic: () => performance.now() };

const spillDirSchema = z.string().min(1, 'must name a folder');
const byApiSchema = z.object({
  apiUrl: z.string().refine(isSafeUrl, SAFE_URL_RULE),
  spillDir: spillDirSchema,
});
const byQueueSchema = z.object({
  sqs: z.looseObject({ send: z.function() }),
  queueUrl: z.url("must be the events queue's URL"),
  spillDir: spillDirSchema,
});

function transportFor(options: ReporterOptions, warn: Warn): Transport {
  if ('sqs' in options) {
    accepted(byQueueSchema, options, 'createReporter');
    return queueTransport(options.sqs, options.queueUrl);
  }
  accepted(byApiSchema, options, 'createReporter');
  // Not in the schema, whose message would show the key.
  const key = options.key?.trim() ?? '';
  if (!/^[!-~]+$/.test(key))
    throw new TypeError('createReporter: key is missing, or holds a character that no key has.');
  return apiTransport(options.apiUrl, key, warn);
}

export function createReporter(options: ReporterOptions): Reporter {
  const { spillDir, onWarning: warn = warnOnConsole, clock = SYSTEM_CLOCK } = options;
  const transport = transportFor(options, warn);
  const spill = new Spill(spillDir, warn);
  const sender = new Sender(transport, spill, warn);
  // An earlier process may have died with events unsent.
  sender.sendSoon();
  return {
    job(jobId) {
      accepted(z.object({ job_id: idSchema }), { job_id: jobId }, 'job');
      return new JobReporter(new Channel(jobId, { spill, sender, transport, clock, warn }));
    },
    flush: (timeoutMs = FLUSH_TIMEOUT_MS) => sender.flush(timeoutMs),
    async close(timeoutMs = FLUSH_TIMEOUT_MS) {
      const isSent = await sender.flush(timeoutMs);
      sender.stop();
      return { unsentFiles: isSent ? [] : spill.leave() };
    },
  };
}
