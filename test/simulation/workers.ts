import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { HANDLERS } from '../../lib/local/handlers.ts';
import { FUNCTIONS, MAX_RECEIVES } from '../../lib/platform/topology.ts';
import { InjectedFault } from './world.ts';

const MOST_TURNS = 500_000;
/** Losing race after race is a fair reason to hand a message back. */
const CONTENTION = /kept changing|changed \d+ times/;

function isExcused(error) {
  if (error instanceof AggregateError) return error.errors.every(isExcused);
  return [error, error?.cause].some((each) => each instanceof InjectedFault) || CONTENTION.test(error?.message);
}

/** Runs the real handlers in `world`, as Lambda would: several at once, and a message again until it is acknowledged. */
export function createWorkers(world, random, { book, settings, mostAtOnce, batchSize, outside }) {
  let running = 0;
  let invocations = 0;
  const metrics = {};
  /** Event messages that went missing, before or after a try. */
  const lostEvents = [];
  /** What has failed too often during an outage, each as a function that tries it again. */
  const deadLetters = [];
  const invoked = {};

  function logError(message, { error, ...fields }) {
    if (isExcused(error)) return;
    world.violations.push(`${message} ${JSON.stringify(fields)} ${inspect(error)}`);
  }

  /** `then` gets the handler's result, or undefined if it crashed or threw. */
  function invoke(name, event, then = () => {}) {
    running++;
    invoked[name] = (invoked[name] ?? 0) + 1;
    let isOver = false;
    const finish = (result) => {
      if (isOver) return;
      isOver = true;
      running--;
      then(result);
    };
    const { call, ...connection } = world.connect(FUNCTIONS[name].trigger.queue, finish);
    const services = {
      ...connection,
      book,
      settings,
      log: { info() {}, warn() {}, error: logError },
      metrics: { count: (metric, value = 1) => (metrics[metric] = (metrics[metric] ?? 0) + value), flush() {} },
      now: () => world.now,
      random: random.next,
    };
    const context = { getRemainingTimeInMillis: () => (world.happens('outOfTime') ? 1000 : 100_000) };
    HANDLERS[name](services, outside.reachedBy(call)[name])(event, context).then(finish, (error) => {
      logError(`${name} threw`, { error });
      finish();
    });
  }

  function deliver(queue, name) {
    const messages = world.queues[queue];
    const reach = random.pick([1, 3, 10]);
    const batch = Array.from({ length: Math.min(random.int(1, batchSize), messages.length) }, () => {
      const index = world.happens('delayedMessage')
        ? messages.length - 1
        : random.int(0, Math.min(reach, messages.length) - 1);
      return messages.splice(index, 1)[0];
    });
    const Records = batch.map((message, index) => ({
      messageId: `${++invocations}-${index}`,
      receiptHandle: 'handle',
      body: message.body,
      attributes: { ApproximateReceiveCount: String(++message.receives) },
    }));
    invoke(name, { Records }, (result) => {
      const failed = result?.batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
      for (const [index, message] of batch.entries()) {
        if (failed && !failed.includes(Records[index].messageId)) continue;
        if (queue === 'events' && world.happens('lostMessage')) lostEvents.push(message);
        else if (!world.outage || message.receives < MAX_RECEIVES) messages.push(message);
        else deadLetters.push(() => messages.push({ ...message, receives: 0 }));
      }
    });
  }

  const CONSUMED = {
    events: 'ingest',
    graders: 'bill-graders',
    rechecks: 'recheck',
    webhooks: 'deliver-webhooks',
    stripe: 'send-to-stripe',
  };

  /** Runs until the queues are empty and every worker is done. `meanwhile` is called between turns while events remain. */
  async function drain(meanwhile = () => {}) {
    for (let turns = 0; turns < MOST_TURNS; turns++) {
      await world.settleDown();
      // A request that fails for a reason of its own would be retried without end.
      if (world.violations.length > 0) assert.deepEqual(world.violations, []);
      const ready = Object.keys(CONSUMED).filter((queue) => world.queues[queue].length > 0);
      if (ready.length > 0 && running < mostAtOnce && (!world.isBusy() || random.chance(0.4))) {
        const queue = random.pick(ready);
        deliver(queue, CONSUMED[queue]);
        if (queue === 'events') meanwhile();
      } else if (world.isBusy()) await world.takeTurn();
      else if (running === 0) return;
    }
    throw new Error('The system did not come to rest.');
  }

  return { invoke, drain, metrics, invoked, lostEvents, deadLetters };
}
