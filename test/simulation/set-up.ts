import assert from 'node:assert/strict';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { DAY_MS, MINUTE_MS } from '../../lib/core/time.ts';
import { settingsSchema } from '../../lib/platform/settings.ts';
import { bookOf } from '../support/platform/tariffs.ts';
import { connectApi } from './api.ts';
import { messagesOf } from './jobs.ts';
import { createOutside } from './outside.ts';
import { FAULTS } from './weather.ts';
import { createWorkers } from './workers.ts';
import { createWorld } from './world.ts';

/** Billing, with nothing in its table, and the means to drive it. Its clock starts at `startMs`. */
export async function setUp(random, { weather, tariff, startMs }) {
  const book = priceBookSchema.parse(bookOf(tariff));
  const gradersBilled = random.pick(['after_training', 'each_settlement']);
  const settings = settingsSchema.parse({ gradersBilled, ...(weather.delivers && { stripeSecretId: 'stripe' }) });
  const outside = createOutside(() => world.now);
  const world = createWorld(random, weather.faults, startMs);
  const workers = createWorkers(world, random, { ...weather, book, settings, outside });
  /** Services that reach the table directly, with no fault and no turn to wait for. */
  const observer = {
    table: world.table,
    book,
    settings,
    now: () => world.now,
    log: { info() {}, warn() {}, error: (message, { error }) => assert.fail(`${message}: ${error?.stack}`) },
    metrics: { count() {}, flush() {} },
  };
  const api = await connectApi(world, workers, observer);
  return {
    random,
    weather,
    tariff,
    world,
    workers,
    outside,
    api,
    observer,
    reconcile: () => api.tryOnce('/billing/reconcile', {}),
    /** Puts some jobs' events on the queue. */
    send(logs) {
      for (const events of messagesOf(random, logs, weather.eventsPerMessage)) {
        if (world.happens('lostMessage')) workers.lostEvents.push({ body: JSON.stringify(events) });
        else world.send('events', events);
      }
    },
  };
}

/** Reconciles once under faults, and then without any over two days. From then on no message is lost. */
export async function reconcileUntilAtRest({ weather: { faults }, world, workers, reconcile }) {
  const stormy = { ...faults };
  workers.invoke('reconcile', {});
  reconcile();
  await workers.drain();
  for (const fault of Object.keys(FAULTS)) faults[fault] = 0;
  for (const wait of [5 * MINUTE_MS, 2 * DAY_MS]) {
    world.wait(wait);
    world.table.catchUp();
    workers.invoke('reconcile', {});
    await workers.drain();
  }
  world.table.catchUp();
  Object.assign(faults, stormy, { lostMessage: 0 });
}
