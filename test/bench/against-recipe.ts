import { CreateTableCommand, DynamoDBClient, GetItemCommand, QueryCommand } from '@aws-sdk/client-dynamodb';
import { invocationContext } from '../../lib/local/invocation.ts';
import { localClientOptions } from '../../lib/local/loopback.ts';
import { ensureTable, localDynamoClient } from '../../lib/local/table-engine.ts';
import { AWS_CLIENT_OPTIONS } from '../../lib/platform/environment.ts';
import { dynamoTable } from '../../lib/platform/table/dynamo-table.ts';
import { capacityMeter } from '../support/capacity.ts';
import { inMemorySystem, sqsEvent } from '../support/in-memory.ts';
import { longJob } from '../support/long-job.ts';
import { seeded } from '../support/random.ts';
import { forkTableEngine } from './engine.ts';
import { interleaved, median, millisecondsOf, withSpread } from './figures.ts';
import { floorHandler } from './floor.ts';
import { recipeHandler } from './recipe.ts';

const LOADS = {
  'steady (10 events of 10 jobs)': { jobs: 10, stepsPerBatch: 1, steps: 128 },
  'backlog (100 events of 5 jobs)': { jobs: 5, stepsPerBatch: 20, steps: 320 },
};
/** Steps that each job has taken before the measure begins. Only `ingest` is sent them: the others keep no state of a job. */
const EARLIER_STEPS = 67;
const ROUNDS = 5;

/** Our `ingest`, the recipe and the floor, on one engine and the same events. */
export async function againstRecipe() {
  const engine = await forkTableEngine();
  const client = localDynamoClient(engine.endpoint);
  await Promise.all([
    ensureTable(client, 'ours'),
    plainTable(client, 'floor', ['pk', 'sk']),
    plainTable(client, 'recipe', ['pk', 'sk']),
    plainTable(client, 'recipe-idempotency', ['id']),
  ]);
  // The recipe's document client refuses to work with the SDK's cache of middleware, which the other two use.
  // They have the deployed options, with their time-outs.
  const newClient = (contender) =>
    new DynamoDBClient({ ...(contender !== 'recipe' && AWS_CLIENT_OPTIONS), ...localClientOptions(engine.endpoint) });
  const names = Object.keys(CONTENDERS);
  const clients = Object.fromEntries(names.map((contender) => [contender, newClient(contender)]));
  const meter = capacityMeter();
  const rows = {};
  let runs = 0;

  for (const [name, load] of Object.entries(LOADS)) {
    const eventsPerRun = load.jobs * load.steps;
    const run = async (contender, seed, through = clients[contender]) => {
      const { earlier, batches, check } = workload(load, seed, `run-${++runs}`);
      const { prepare, handle, msOf } = CONTENDERS[contender](through, client);
      await prepare?.(earlier);
      meter.takePer(1);
      const cpuBefore = process.cpuUsage();
      const ms = await millisecondsOf(async () => {
        for (const batch of batches) {
          if ((await handle(batch)).batchItemFailures.length > 0) throw new Error(`${contender} failed a message.`);
        }
      });
      const { user, system } = process.cpuUsage(cpuBefore);
      const used = meter.takePer(eventsPerRun);
      await check(msOf, Boolean(prepare));
      return { perSecond: (1000 * eventsPerRun) / ms, cpuMicroseconds: (user + system) / eventsPerRun, used };
    };

    // Counting makes requests of its own, so it has runs of its own. They also warm the code up.
    const used = {};
    for (const contender of names)
      used[contender] = (await run(contender, 0, counted(newClient(contender), client, meter))).used;
    const timed = await interleaved(
      ROUNDS,
      Object.fromEntries(names.map((contender) => [contender, (round) => run(contender, round + 1)])),
    );
    const rates = (contender) => timed[contender].map(({ perSecond }) => perSecond);
    const against = (other, contender, figure) =>
      withSpread(timed[contender].map((each, round) => each[figure] / timed[other][round][figure]));
    for (const contender of names) {
      const { requests, writeUnits, readUnits, microdollars } = used[contender];
      rows[`${name}: ${contender}`] = {
        requests,
        'write units': writeUnits,
        'read units': readUnits,
        µ$: microdollars,
        'times the floor': microdollars / used.floor.microdollars,
        'times cheaper': used.recipe.microdollars / microdollars,
        'CPU µs': median(timed[contender].map(({ cpuMicroseconds }) => cpuMicroseconds)),
        "of the floor's CPU": against('floor', contender, 'cpuMicroseconds'),
        'events a second': median(rates(contender)),
        'times faster': against('recipe', contender, 'perSecond'),
      };
    }
  }
  engine.stop();
  return rows;
}

const CONTENDERS = {
  ours(client) {
    const system = inMemorySystem({ table: dynamoTable(client, 'ours') });
    return {
      prepare: (events) => system.send(events),
      handle: (batch) => system.invoke('ingest', batch),
      msOf: async (jobId) => 1000 * (await system.job(jobId)).usage_metrics.training_time_seconds,
    };
  },
  recipe(client, plainClient) {
    const handler = recipeHandler(client, 'recipe', false);
    const handle = (batch) => handler(batch, invocationContext('recipe', 120));
    return {
      handle,
      async msOf(jobId) {
        const { Item } = await plainClient.send(
          new GetItemCommand({ TableName: 'recipe', Key: { pk: { S: jobId }, sk: { S: 'totals' } } }),
        );
        return Number(Item.duration_ms.N);
      },
    };
  },
  floor(client, plainClient) {
    const handle = floorHandler(client, 'floor');
    return {
      handle,
      async msOf(jobId) {
        const own = { KeyConditionExpression: 'pk = :pk', ExpressionAttributeValues: { ':pk': { S: jobId } } };
        const { Items } = await plainClient.send(new QueryCommand({ TableName: 'floor', ...own }));
        return Items.reduce((sum, { body }) => sum + JSON.parse(body.S).duration_ms, 0);
      },
    };
  },
};

function workload({ jobs, stepsPerBatch, steps }, seed, prefix) {
  const logs = Array.from({ length: jobs }, (_, index) =>
    longJob(seeded(100 * seed + index), { jobId: `${prefix}-${index}`, steps: EARLIER_STEPS + steps }),
  );
  const from = 2 + EARLIER_STEPS;
  const batches = Array.from({ length: steps / stepsPerBatch }, (_, batch) =>
    sqsEvent(
      logs.flatMap(({ events }) => events.slice(from + batch * stepsPerBatch, from + (batch + 1) * stepsPerBatch)),
    ),
  );
  async function check(msOf, hasEarlier) {
    for (const { events } of logs) {
      const ms = events.slice(hasEarlier ? 0 : from).reduce((sum, { duration_ms = 0 }) => sum + duration_ms, 0);
      if (Math.floor((await msOf(events[0].job_id)) / 1000) !== Math.floor(ms / 1000))
        throw new Error('A contender lost count.');
    }
  }
  return { earlier: logs.flatMap(({ events }) => events.slice(0, from)), batches, check };
}

function plainTable(client, TableName, keys) {
  return client.send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: keys.map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
      KeySchema: keys.map((AttributeName, index) => ({ AttributeName, KeyType: index ? 'RANGE' : 'HASH' })),
    }),
  );
}

/** Has a new client count each call's capacity from the item as it was before and after. */
function counted(client, plainClient, meter) {
  const plain = (item) =>
    item &&
    Object.fromEntries(
      Object.entries(item).map(([name, value]) => [name, value.S ?? value.N ?? JSON.stringify(value)]),
    );
  const count =
    (next, { commandName }) =>
    async (args) => {
      const { TableName, Key, Item, ConsistentRead } = args.input;
      if (commandName === 'BatchGetItemCommand') {
        const result = await next(args);
        meter.readEach(result.output.Responses.ours.map(plain), args.input.RequestItems.ours.Keys.length);
        return result;
      }
      if (commandName === 'QueryCommand') {
        const result = await next(args);
        meter.read(result.output.Items.map(plain), ConsistentRead);
        return result;
      }
      const key = Key ?? (Item.id ? { id: Item.id } : { pk: Item.pk, sk: Item.sk });
      const read = async () => plain((await plainClient.send(new GetItemCommand({ TableName, Key: key }))).Item);
      const before = await read();
      const result = await next(args).catch((error) => {
        meter.write(before, plain(Item) ?? before, false);
        throw error;
      });
      meter.write(before, await read(), true);
      return result;
    };
  client.middlewareStack.add(count, { step: 'finalizeRequest' });
  return client;
}
