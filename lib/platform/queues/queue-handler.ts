import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import pMap from 'p-map';
import type * as z from 'zod';
import { MINUTE_MS, SECOND_MS } from '../../core/time.ts';
import type { Handler } from '../lambda/entry-point.ts';
import { baseHandler } from '../lambda/middleware.ts';
import type { MetricName } from '../metrics.ts';
import type { Services } from '../services.ts';
import type { QueueName } from '../topology.ts';

/** A piece of a batch's work. Its messages are acknowledged only if it, and every other task of theirs, succeeds. */
export interface Task {
  messages: readonly SQSRecord[];
  /** For the log, should it fail. */
  fields: Record<string, unknown>;
  run(remainingMs: () => number): Promise<unknown>;
}

/** Thrown by a task whose messages must not come again for a while. Without a `failure`, nothing has gone wrong. */
export class NotYet extends Error {
  readonly waitMs: number;

  constructor(waitMs: number, failure?: Error) {
    super('It has to wait.', { cause: failure });
    this.waitMs = waitMs;
  }
}

type Plan = (messages: SQSRecord[]) => Task[];
export type QueueHandler = Handler<SQSEvent, SQSBatchResponse>;

const TASKS_AT_ONCE = 25;
/** With less time left than this, a task is handed back and not begun. */
const TIME_TO_FINISH_MS = 20_000;
const OVERDUE_AFTER_MS = 15 * MINUTE_MS;
const LONGEST_BACK_OFF_SECONDS = 900;
/** A failure on these queues delays no charge, so it is counted apart from `MessagesFailed`. */
const FAILURE_METRICS: Partial<Record<QueueName, MetricName>> = {
  webhooks: 'WebhooksFailed',
  stripe: 'StripeSendsFailed',
};

/** Runs a batch's tasks side by side, and reports failures by message. */
export function queueHandler(services: Services, queue: QueueName, plan: Plan): QueueHandler {
  return baseHandler<SQSEvent, SQSBatchResponse>(services).handler(async ({ Records }, context) => {
    const remainingMs = (): number => context.getRemainingTimeInMillis();
    if (!FAILURE_METRICS[queue]) countOverdue(services, Records);
    /** Each with the time that it must wait beyond its back-off. */
    const unfinished = new Map<SQSRecord, number>();
    const report = ({ messages, fields }: Task, error: unknown): void => {
      // A partial batch response hides this from Lambda's own error count.
      services.metrics.count(FAILURE_METRICS[queue] ?? 'MessagesFailed', messages.length);
      services.log.error('A message failed, and will come again', { ...fields, error });
    };
    const attempt = async (task: Task): Promise<void> => {
      let waitMs = 0;
      try {
        if (remainingMs() >= TIME_TO_FINISH_MS) return void (await task.run(remainingMs));
      } catch (error) {
        if (!(error instanceof NotYet)) report(task, error);
        else {
          waitMs = Math.max(error.waitMs, 0);
          if (error.cause) report(task, error.cause);
        }
      }
      for (const message of task.messages) unfinished.set(message, waitMs);
    };
    await pMap(plan(Records), attempt, { concurrency: TASKS_AT_ONCE });
    await pMap(unfinished, ([message, waitMs]) => backOff(services, queue, message, waitMs), {
      concurrency: TASKS_AT_ONCE,
    });
    return { batchItemFailures: [...unfinished.keys()].map(({ messageId }) => ({ itemIdentifier: messageId })) };
  });
}

/** The plan for a queue that the system itself writes to, where each message is a task. */
export function eachMessage<Schema extends z.ZodType>(
  schema: Schema,
  run: (content: z.output<Schema>, remainingMs: () => number) => Promise<unknown>,
): Plan {
  return (messages) =>
    messages.map((message) => ({
      messages: [message],
      fields: { message_id: message.messageId, job_id: /"job_id":"([^"]+)"/.exec(message.body)?.[1] },
      run: async (remainingMs) => run(schema.parse(JSON.parse(message.body)), remainingMs),
    }));
}

/** SQS leaves a message that has been received three times out of its age metric, so the age alarm would miss it. */
function countOverdue({ metrics }: Services, messages: readonly SQSRecord[]): void {
  const overdue = messages.filter(
    (message) =>
      timesReceived(message) >= 3 && Date.now() - Number(message.attributes.SentTimestamp) > OVERDUE_AFTER_MS,
  );
  if (overdue.length === 0) return;
  metrics.count('MessagesOverdue', overdue.length);
  // At once, in case it is one that crashes the function.
  metrics.flush();
}

export function timesReceived(message: SQSRecord): number {
  return Number(message.attributes.ApproximateReceiveCount);
}

async function backOff(
  { queues, log, random }: Services,
  queue: QueueName,
  message: SQSRecord,
  waitMs: number,
): Promise<void> {
  const seconds = Math.min(2 ** timesReceived(message), LONGEST_BACK_OFF_SECONDS);
  try {
    await queues.retryAfter(
      queue,
      message.receiptHandle,
      Math.ceil(waitMs / SECOND_MS + seconds * (0.5 + random() / 2)),
    );
  } catch (error) {
    log.warn('A message will come again only after its visibility time-out', { message_id: message.messageId, error });
  }
}
