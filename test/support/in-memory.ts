import { builtInPriceBook } from '../../lib/core/pricing/price-book.ts';
import { findJob } from '../../lib/jobs/read.ts';
import { storedCharges } from '../../lib/jobs/store/charges.ts';
import { confined } from '../../lib/local/confined.ts';
import { HANDLERS } from '../../lib/local/handlers.ts';
import { invocationContext } from '../../lib/local/invocation.ts';
import { attentionItems } from '../../lib/operations/attention.ts';
import { reconcileNow } from '../../lib/operations/reconcile.ts';
import { settingsSchema } from '../../lib/platform/settings.ts';
import { memoryTable } from './memory-table.ts';
import { seeded } from './random.ts';

/** An SQS event with one record for each body. */
export function sqsEvent(bodies, receives = 1) {
  return {
    Records: bodies.map((body, index) => ({
      messageId: `message-${index}`,
      receiptHandle: `handle-${index}`,
      body: typeof body === 'string' ? body : JSON.stringify(body),
      attributes: {
        ApproximateReceiveCount: String(receives),
        ApproximateFirstReceiveTimestamp: '0',
        SentTimestamp: '0',
        SenderId: 'platform',
      },
      messageAttributes: {},
      md5OfBody: '',
      eventSource: 'aws:sqs',
      eventSourceARN: 'arn:aws:sqs:us-east-1:000000000000:events',
      awsRegion: 'us-east-1',
    })),
  };
}

/** The real handlers on an in-memory table, called one batch at a time. Change `services` to change the world. */
export function inMemorySystem({ table = memoryTable(), now = '2026-01-20T00:00:00Z', settings = {} } = {}) {
  const clock = { now: Date.parse(now) };
  const sent = { events: [], graders: [], rechecks: [], webhooks: [], stripe: [], commands: [] };
  const retries = [];
  const counts = {};
  const errors = [];
  const services = {
    table,
    queues: {
      send: async (queue, message) => void sent[queue].push(message),
      retryAfter: async (_, receiptHandle, seconds) => void retries.push({ receiptHandle, seconds }),
    },
    book: builtInPriceBook(),
    settings: settingsSchema.parse(settings),
    log: { info() {}, warn() {}, error: (message, fields) => errors.push({ message, ...fields }) },
    metrics: { count: (name, value = 1) => (counts[name] = (counts[name] ?? 0) + value), flush() {} },
    now: () => clock.now,
    random: seeded(1).next,
  };
  const handlers = Object.fromEntries(Object.entries(HANDLERS).map(([name, create]) => [name, create(services)]));
  const invoke = (name, event, seconds = 120) => handlers[name](event, invocationContext(name, seconds));

  return {
    services,
    sent,
    retries,
    counts,
    errors,
    invoke,
    wait: (ms) => (clock.now += ms),
    /** Ingests events, one to a message, and has their grader tokens billed. Throws if a message fails. */
    async send(events, batchSize = 100) {
      for (let i = 0; i < events.length; i += batchSize) {
        await invoke('ingest', sqsEvent(events.slice(i, i + batchSize)));
        if (sent.graders.length > 0) await invoke('bill-graders', sqsEvent(sent.graders.splice(0)));
      }
      if (errors.length > 0) throw errors.splice(0)[0].error;
    },
    job: async (id) => (await findJob(services, id))?.job,
    charges: (id) => Array.fromAsync(storedCharges(services.table, id)),
    attention: () => Array.fromAsync(attentionItems(services)),
    reconcile: () => reconcileNow(confined('recheck', services), () => Infinity),
  };
}
