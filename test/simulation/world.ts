import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { withBatchedReads } from '../../lib/platform/table/batched-reads.ts';
import { memoryTable } from '../support/memory-table.ts';
import { OUTAGES } from './outages.ts';

export class InjectedFault extends Error {}

const NEVER = () => new Promise(() => {});
/** Items that must never change once written. */
const IMMUTABLE = /^(charge|invoice|commit)#/;

/**
 * A table, queues and a clock whose every call waits its turn. The seed decides whose call goes next, and what goes
 * wrong with it. `faults` holds the chance of each fault, and may be changed as the run goes.
 */
export function createWorld(random, faults, startMs) {
  const table = memoryTable({ indexesLag: true });
  const waiting = [];
  const world = {
    table,
    now: startMs,
    /** The furthest that the clock has been. */
    latestMs: startMs,
    /** Moves the clock. It can be set back, but not to before `startMs`. */
    wait(ms) {
      world.now = Math.max(world.now + ms, startMs);
      world.latestMs = Math.max(world.latestMs, world.now);
    },
    /** Messages that wait to be received. */
    queues: { events: [], graders: [], rechecks: [], webhooks: [], stripe: [], commands: [] },
    violations: [],
    injected: {},
    /** The name of a fault that lasts until this is cleared. */
    outage: null,
    /** What the functions have done, failed tries included. */
    effort: { messages: 0, reads: 0 },
    /** Lets every worker run up to its next call. */
    settleDown: () => setImmediate(),
    isBusy: () => waiting.length > 0,
    happens(fault) {
      if (!faults[fault] || !random.chance(faults[fault])) return false;
      world.injected[fault] = (world.injected[fault] ?? 0) + 1;
      return true;
    },
    /** Carries out one waiting call. A stalled one is passed over while others run whole invocations past it. */
    async takeTurn() {
      const ready = waiting.filter((call) => !(call.stalledFor-- > 0));
      if (ready.length === 0) return;
      await waiting.splice(waiting.indexOf(random.pick(ready)), 1)[0]();
      table.catchUp(world.happens('staleIndex') ? 0 : random.int(1, 4));
    },
    /** Does something once about this many other calls have had their turn. */
    afterTurns(turns, act) {
      waiting.push(Object.assign(() => act(), { stalledFor: turns }));
    },
    /** Every item that a function has stored and every message that was sent, in the order in which that happened. */
    history: [],
    send(queue, message) {
      world.history.push({ queue, message });
      for (let copies = world.happens('repeatedMessage') ? 2 : 1; copies > 0; copies--) {
        world.queues[queue].push({ body: JSON.stringify(message), receives: 0 });
      }
    },
    connect,
  };

  /** One invocation's view of the world. After it crashes, none of its calls is ever answered. */
  function connect(ownQueue, onCrash) {
    let isDead = false;
    const crash = () => {
      isDead = true;
      onCrash();
    };

    /**
     * Of the kinds that change something, the AWS SDK retries a `write` by itself, and nothing retries a `request`.
     * `target` says what is called, for an outage to pick from.
     */
    function call(perform, kind, target = {}) {
      const isWrite = kind !== 'read';
      if (isDead) return NEVER();
      return new Promise((resolve, reject) => {
        const turn = async () => {
          // A request that was on its way when its sender died may still arrive.
          if (isDead) return random.chance(0.5) && perform();
          if (world.happens('crashBefore')) return crash();
          if (world.outage && OUTAGES[world.outage](target)) {
            world.injected[world.outage] = (world.injected[world.outage] ?? 0) + 1;
            return reject(new InjectedFault(world.outage));
          }
          if (world.happens('throttle')) return reject(new InjectedFault('throttled'));
          if (isWrite && world.happens('lateWrite')) {
            waiting.push(Object.assign(() => perform(), { stalledFor: random.int(0, 60) }));
            return reject(new InjectedFault('timed out, and will yet be written'));
          }
          const result = await perform();
          if (world.happens('crashAfter')) return crash();
          if (isWrite && world.happens('writtenThenFailed'))
            return reject(new InjectedFault('written, and answered with a 500'));
          resolve(kind === 'write' && world.happens('retriedWrite') ? call(perform, kind) : result);
        };
        waiting.push(Object.assign(turn, { stalledFor: world.happens('stall') ? random.int(5, 60) : 0 }));
      });
    }

    const calls = {
      put: (item, condition) => call(() => put(item, condition), 'write', { put: item }),
      setIfAbsent: (key, attributes) => call(() => table.setIfAbsent(key, attributes), 'write'),
      compareAndSet: (...change) => call(() => table.compareAndSet(...change), 'write'),
      query: (query, after) => call(() => page(query, after), 'read'),
    };
    return {
      call,
      table: withBatchedReads(calls, (keys) => call(() => batch(keys), 'read')),
      queues: {
        send(queue, message) {
          world.effort.messages++;
          if (queue === ownQueue) world.violations.push(`The function that reads ${queue} sends to it`);
          const isLost = () => queue !== 'commands' && world.happens('lostMessage');
          return call(() => void (isLost() || world.send(queue, message)), 'write', { send: queue });
        },
        retryAfter: () => call(() => {}, 'read'),
      },
    };
  }

  async function put(item, condition) {
    const before = table.peek(item);
    const isCharge = item.sk.startsWith('charge#');
    const isWritten = await table.put(item, condition);
    if (isWritten) world.history.push({ item });
    if (before && IMMUTABLE.test(item.sk) && (isWritten || isCharge) && !isDeepStrictEqual(before.data, item.data)) {
      world.violations.push(`${item.pk} ${item.sk} was ${before.data}, and then ${item.data}`);
    }
    return isWritten;
  }

  async function batch(keys) {
    world.effort.reads++;
    const unread = keys.slice(1).filter(() => world.happens('unprocessedKey'));
    const items = await Promise.all(keys.filter((key) => !unread.includes(key)).map(table.get));
    return { items: items.filter(Boolean), unread };
  }

  /** Other calls get in between pages, so a query is no snapshot. */
  async function page(query, after) {
    // Pages that a fault has cut short are no doing of billing's.
    if (!after) world.effort.reads++;
    if (world.happens('emptyPage')) return { items: [], next: after ?? FROM_THE_START };
    const pageSize = world.happens('shortPage')
      ? Math.min(random.int(1, 3), query.pageSize ?? Infinity)
      : query.pageSize;
    return table.query({ ...query, pageSize }, after === FROM_THE_START ? undefined : after);
  }

  return world;
}

const FROM_THE_START = { pk: '', sk: '' };
