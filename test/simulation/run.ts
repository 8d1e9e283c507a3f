import assert from 'node:assert/strict';
import { builtInPriceBook } from '../../lib/core/pricing/price-book.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../lib/core/time.ts';
import { settingsSchema } from '../../lib/platform/settings.ts';
import { simulateJob } from '../support/platform.ts';
import { seeded } from '../support/random.ts';
import { assertInvoicesRight, openOffice, PROJECTS } from './finance.ts';
import { assertAllAudited, assertJobRight, assertNothingStuckQuietly, awaitsRecheck } from './invariants.ts';
import { createOutside } from './outside.ts';
import { FAULTS, START_MS, weatherOf } from './weather.ts';
import { createWorkers } from './workers.ts';
import { createWorld } from './world.ts';

const book = builtInPriceBook();

/** One run, wholly decided by its seed. It throws if any invariant fails, and otherwise says what it did. */
export async function simulate(seed) {
  const random = seeded(seed);
  const { faults, startMs, mostAtOnce, batchSize, eventsPerMessage, reconcileChance } = weatherOf(random);
  const delivers = random.chance(0.3);
  const gradersBilled = random.pick(['after_training', 'each_settlement']);
  const settings = settingsSchema.parse({ gradersBilled, ...(delivers && { stripeSecretId: 'stripe' }) });
  const outside = createOutside();
  const world = createWorld(random, faults, startMs);
  const workers = createWorkers(world, random, { book, settings, mostAtOnce, batchSize, outside });
  const office = await openOffice(world, workers, random, delivers);
  const observer = { table: world.table, book, settings, now: () => world.now };
  const jobs = someJobs(random);

  for (const events of messagesOf(random, jobs, eventsPerMessage)) {
    if (world.happens('lostMessage')) workers.lostEvents.push({ body: JSON.stringify(events) });
    else world.send('events', events);
  }
  const meanwhile = () => {
    world.now += world.happens('clockJump') ? random.pick([-HOUR_MS, 7 * HOUR_MS, 2 * DAY_MS, 31 * DAY_MS]) : 1000;
    if (random.chance(reconcileChance)) random.pick([() => workers.invoke('reconcile', {}), office.reconcile])();
    if (random.chance(0.03)) office.grantCredit();
  };
  await workers.drain(meanwhile);

  // With no message lost, the bill is right once the queues are empty, and reconciliation is no excuse for being late.
  if (!world.injected.lostMessage && reconcileChance === 0) {
    for (const job of jobs) if (!(await awaitsRecheck(observer, job.jobId))) await assertJobRight(observer, world, job);
  }

  async function reconcileInPeace() {
    const stormy = { ...faults };
    workers.invoke('reconcile', {});
    office.reconcile();
    await workers.drain();
    for (const fault of Object.keys(FAULTS)) faults[fault] = 0;
    for (const wait of [5 * MINUTE_MS, 2 * DAY_MS]) {
      world.now += wait;
      world.table.catchUp();
      workers.invoke('reconcile', {});
      await workers.drain();
    }
    world.table.catchUp();
    Object.assign(faults, stormy, { lostMessage: 0 });
  }

  world.now = Math.max(world.now, ...jobs.map(({ endMs }) => endMs));
  if (workers.lostEvents.length > 0) {
    // A message that was lost after its events were stored is in the dead-letter queue, which has its own alarm.
    const wereNeverTried = workers.lostEvents.every(({ receives }) => !receives);
    await reconcileInPeace();
    if (wereNeverTried) await assertNothingStuckQuietly(observer, jobs);
    for (const { body } of workers.lostEvents.splice(0)) world.send('events', JSON.parse(body));
    await workers.drain(meanwhile);
  }
  await reconcileInPeace();
  // Long enough for a paused job's grader tokens to be billed, and then for their month to close.
  for (const wait of [31 * DAY_MS, 34 * DAY_MS]) {
    world.now += wait;
    await reconcileInPeace();
  }

  assert.deepEqual(world.violations, []);
  for (const job of jobs) await assertJobRight(observer, world, job);
  await assertAllAudited(observer, jobs);
  await assertNothingStuckQuietly(observer, jobs);
  const events = jobs.reduce((sum, job) => sum + job.events.length, 0);
  return {
    jobs: jobs.length,
    events,
    invoices: await assertInvoicesRight(observer, office.credits, delivers && outside),
    charges: workers.metrics.ChargesMade ?? 0,
    injected: world.injected,
    table: world.table,
  };
}

function someJobs(random) {
  return Array.from({ length: random.int(1, 5) }, (_, index) =>
    simulateJob(random, {
      jobId: `job-${index}`,
      projectId: random.pick(PROJECTS),
      startMs: START_MS + random.int(-DAY_MS, DAY_MS),
      // Only a long job has summaries.
      burst: random.chance(0.12) ? 100 : 4,
      spendLimit: random.chance(0.2) ? `${random.int(1, 300)}.00` : undefined,
    }),
  );
}

function messagesOf(random, jobs, most) {
  const inOrder = jobs.flatMap(({ events }) => events).sort((a, b) => a.time - b.time);
  const events = random.pick([
    () => inOrder,
    () => inOrder,
    () => inOrder.toReversed(),
    () => random.shuffled(inOrder),
  ])();
  const messages = [];
  while (events.length > 0) messages.push(events.splice(0, random.int(1, most)));
  return messages;
}
