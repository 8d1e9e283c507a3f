import { EventEmitter, once } from 'node:events';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { createGateway } from '../../lib/local/gateway.ts';
import { closeServer, listenOnLoopback, localClientOptions } from '../../lib/local/loopback.ts';
import { poll } from '../../lib/local/poller.ts';
import { createQueues, startQueueEngine } from '../../lib/local/queue-engine.ts';
import { ensureTable, localDynamoClient, startTableEngine } from '../../lib/local/table-engine.ts';
import { dynamoTable } from '../../lib/platform/table/dynamo-table.ts';
import { FUNCTIONS } from '../../lib/platform/topology.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { inMemorySystem, sqsEvent } from '../support/in-memory.ts';
import { longJob } from '../support/long-job.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';
import { cpuMillisecondsOf, interleaved, median, withSpread } from './figures.ts';

/** List prices in us-east-1, in millionths of a dollar for each request. Lambda's time is left out of both ways. */
const PRICE = { sqs: 0.4, lambda: 0.2, httpApi: 1 };
/** A message is sent alone, and received and deleted in a batch of ten. */
const CARRIAGE = { queue: PRICE.sqs + (2 * PRICE.sqs + PRICE.lambda) / 10, HTTP: PRICE.httpApi + PRICE.lambda };
const JOBS = 10;
const ROUNDS = 5;
const POLLERS = 2;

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

/** Invokes a function as Lambda does: in a container that is free, or else in a new one, which shares nothing with the others. */
function lambda(name, newTable) {
  const free = [];
  return async (event) => {
    const container = free.pop() ?? inMemorySystem({ table: newTable() });
    const result = await container.invoke(name, event, FUNCTIONS[name].timeoutSeconds);
    free.push(container);
    return result;
  };
}

/** Both ways in, on the stand-ins that `serve` uses. Each way sends jobs' messages, and resolves when they are all stored. */
async function startWaysIn() {
  const [tableEngine, queueEngine] = [await startTableEngine(), await startQueueEngine()];
  await ensureTable(localDynamoClient(tableEngine.endpoint), 'events');
  const newTable = () => dynamoTable(localDynamoClient(tableEngine.endpoint), 'events');
  const gateway = createGateway([{ pathPrefix: '/v1', invoke: lambda('receive-events', newTable) }], console);
  const url = `${await listenOnLoopback(gateway)}/v1/billing/events`;

  const client = new SQSClient(localClientOptions(queueEngine.endpoint));
  const queueUrl = (await createQueues(client)).queueUrls.events;
  const [ingest, progress, stopping] = [lambda('ingest', newTable), new EventEmitter(), new AbortController()];
  let waiting = 0;
  async function invoke(event) {
    const result = await ingest(event);
    waiting -= event.Records.length - result.batchItemFailures.length;
    if (waiting === 0) progress.emit('empty');
    return result;
  }
  const { batchSize } = FUNCTIONS.ingest.trigger;
  const mapping = { client, queueUrl, batchSize, concurrency: 1, invoke, log: console };
  const pollers = Array.from({ length: POLLERS }, () => poll(mapping, stopping.signal));

  const sendAll = (jobs, send) =>
    Promise.all(
      jobs.map(async ({ messages, key }) => {
        for (const message of messages) await send(JSON.stringify(message), key);
      }),
    );
  return {
    api: await inMemoryApi({ table: newTable() }),
    async queue(jobs) {
      waiting = jobs.flatMap(({ messages }) => messages).length;
      const send = (MessageBody) => client.send(new SendMessageCommand({ QueueUrl: queueUrl, MessageBody }));
      await Promise.all([once(progress, 'empty'), sendAll(jobs, send)]);
    },
    HTTP: (jobs) =>
      sendAll(jobs, async (body, key) => {
        const response = await fetch(url, { method: 'POST', headers: { authorization: `Bearer ${key}` }, body });
        const receipt = await response.json();
        if (!response.ok) throw new Error(JSON.stringify(receipt));
      }),
    async stop() {
      stopping.abort();
      await Promise.all(pollers);
      client.destroy();
      await Promise.all([closeServer(gateway), queueEngine.stop(), tableEngine.stop()]);
    },
  };
}

/** Events over HTTP with jobs' keys, beside the queue's: the cost of each, and how fast those of ten jobs at once are stored. */
export async function httpEvents() {
  const ways = await startWaysIn();
  const { api } = ways;

  async function run(way, size, round) {
    const steps = size === 1 ? 40 : 400;
    const jobs = Array.from({ length: JOBS }, (_, i) => workload(`${way}-${size}-${round}-${i}`, size, steps));
    await api.send(jobs.flatMap(({ start }) => start));
    for (const job of jobs) job.key = (await api.post('/billing/keys', { job_id: job.jobId })).key;
    const startedAt = performance.now();
    const cpuMs = await cpuMillisecondsOf(() => ways[way](jobs));
    const perSecond = (1000 * JOBS * steps) / (performance.now() - startedAt);
    for (const { jobId } of jobs)
      if ((await api.job(jobId)).current_step !== steps) throw new Error('A step was lost.');
    return { perSecond, perCpuSecond: (1000 * JOBS * steps) / cpuMs };
  }

  try {
    const rows = {};
    for (const size of [1, 100]) {
      const contender = (way) => (round) => run(way, size, round);
      const runs = await interleaved(ROUNDS, { queue: contender('queue'), HTTP: contender('HTTP') });
      for (const way of ['queue', 'HTTP']) {
        const ratios = (figure) => runs[way].map((each, round) => each[figure] / runs.queue[round][figure]);
        rows[`${size} a request: ${way}`] = {
          ...(await costPerEvent(way, size)),
          'events a second': median(runs[way].map(({ perSecond }) => perSecond)),
          "of the queue's": withSpread(ratios('perSecond')),
          'the same in CPU time': withSpread(ratios('perCpuSecond')),
        };
      }
    }
    return rows;
  } finally {
    await ways.stop();
  }
}
