import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { localClientOptions } from '../../lib/local/loopback.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { sqsEvent } from '../support/in-memory.ts';
import { longJob } from '../support/long-job.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';
import { startSystem } from '../support/system.ts';
import { interleaved, median, millisecondsOf, withSpread } from './figures.ts';

/** List prices in us-east-1, in millionths of a dollar for each request. Lambda's time is left out of both ways. */
const PRICE = { sqs: 0.4, lambda: 0.2, httpApi: 1 };
/** A message is sent alone, and received and deleted in a batch of ten. */
const CARRIAGE = { queue: PRICE.sqs + (2 * PRICE.sqs + PRICE.lambda) / 10, HTTP: PRICE.httpApi + PRICE.lambda };
const JOBS = 10;
const ROUNDS = 3;

/** A job's start, and then its steps in messages of `size`. */
function workload(jobId, size, steps) {
  const { events } = longJob(seeded(1), { jobId, steps });
  const messages = Array.from({ length: steps / size }, (_, i) => events.slice(2 + i * size, 2 + (i + 1) * size));
  return { jobId, start: events.slice(0, 2), messages, steps };
}

async function costPerEvent(way, size) {
  const meter = capacityMeter();
  const api = await inMemoryApi({ table: metered(memoryTable(), meter) });
  const { start, messages, steps } = workload('job', size, 1000);
  const { key } = await api.post('/billing/keys', { job_id: 'job' });
  await api.send(start);
  meter.takePer(1);
  for (const message of messages)
    await (way === 'HTTP' ? api.post('/billing/events', message, key) : api.invoke('ingest', sqsEvent([message])));
  const table = meter.takePer(steps).microdollars;
  return { 'table µ$': table, 'with requests µ$': table + CARRIAGE[way] / size };
}

/** Events over HTTP beside the queue's: the cost of each, and how fast `serve` stores those of ten jobs at once. */
export async function httpEvents() {
  const system = await startSystem();
  const sqs = new SQSClient(localClientOptions(system.sqsEndpoint));
  const QueueUrl = system.queueUrls.events;
  const senders = {
    queue: (message) => sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: JSON.stringify(message) })),
    HTTP: (message) => system.post('/billing/events', message),
  };

  async function rate(way, size, round) {
    const steps = size === 1 ? 40 : 400;
    const jobs = Array.from({ length: JOBS }, (_, i) => workload(`${way}-${size}-${round}-${i}`, size, steps));
    await system.send(jobs.flatMap(({ start }) => start));
    const ms = await millisecondsOf(async () => {
      const sendAll = async ({ messages }) => {
        for (const message of messages) await senders[way](message);
      };
      await Promise.all(jobs.map(sendAll));
      await system.idle();
    });
    for (const { jobId } of jobs)
      if ((await system.get(`/fine_tuning/jobs/${jobId}`)).current_step !== steps) throw new Error('A step was lost.');
    return (1000 * JOBS * steps) / ms;
  }

  try {
    const rows = {};
    for (const size of [1, 100]) {
      const contender = (way) => (round) => rate(way, size, round);
      const rates = await interleaved(ROUNDS, { queue: contender('queue'), HTTP: contender('HTTP') });
      for (const way of ['queue', 'HTTP']) {
        rows[`${size} a request: ${way}`] = {
          ...(await costPerEvent(way, size)),
          'events a second': withSpread(rates[way]),
          "of the queue's": median(rates[way]) / median(rates.queue),
        };
      }
    }
    return rows;
  } finally {
    sqs.destroy();
    await system.stop();
  }
}
