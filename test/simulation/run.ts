import assert from 'node:assert/strict';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../lib/core/time.ts';
import { someTariff } from '../support/platform/tariffs.ts';
import { seeded } from '../support/random.ts';
import { finance } from './finance.ts';
import {
  assertAllAudited,
  assertJobRight,
  assertJobUnflagged,
  assertNothingStuckQuietly,
  awaitsRecheck,
} from './invariants.ts';
import { someJobs } from './jobs.ts';
import { assertLostWorkReported } from './lost-work.ts';
import { operator } from './operator.ts';
import { assertWorkBounded } from './outages.ts';
import { reconcileUntilAtRest, setUp } from './set-up.ts';
import { weatherOf } from './weather.ts';

/**
 * Those who use billing while the platform reports to it. To add one, write a file like `operator.ts` and list it here.
 * Each is given the run, and may return any of these:
 *
 * - `meanwhile()`, called after each batch of events is handed to a worker;
 * - `whenAllIsReported()`, called once the events are in and two days have passed. What it starts runs under faults;
 * - `atTheEnd()`, called once all is at rest and every month has closed. It asserts, and may return figures to print.
 */
const PARTICIPANTS = [finance, operator];

/** One run, wholly decided by its seed. It throws if any invariant fails, and otherwise says what it did. */
export async function simulate(seed) {
  const random = seeded(seed);
  const [weather, tariff] = [weatherOf(random), someTariff(random)];
  const jobs = someJobs(random, tariff);
  // Any event may be the first to arrive, and none arrives before it has happened.
  const startMs = Math.max(weather.startMs, ...jobs.map(({ endMs }) => endMs));
  const run = { ...(await setUp(random, { weather, tariff, startMs })), jobs };
  const { world, workers, observer } = run;
  const honest = jobs.filter(({ misreport }) => !misreport);
  const participants = [];
  for (const join of PARTICIPANTS) participants.push(await join(run));

  function meanwhile() {
    world.wait(world.happens('clockJump') ? random.pick([-HOUR_MS, 7 * HOUR_MS, 2 * DAY_MS, 31 * DAY_MS]) : 1000);
    if (random.chance(weather.reconcileChance)) random.pick([() => workers.invoke('reconcile', {}), run.reconcile])();
    for (const each of participants) each.meanwhile?.();
  }

  /** Sends again, as an operator would, each message of events that went missing. */
  async function redrive() {
    if (workers.lostEvents.length === 0) return;
    // A message that was lost after its events were stored is in the dead-letter queue, which has its own alarm.
    const wereNeverTried = workers.lostEvents.every(({ receives }) => !receives);
    await reconcileUntilAtRest(run);
    if (wereNeverTried) await assertNothingStuckQuietly(observer, jobs);
    for (const { body } of workers.lostEvents.splice(0)) world.send('events', JSON.parse(body));
    await workers.drain(meanwhile);
  }

  world.outage = weather.outage;
  run.send(jobs.map(({ events }) => events));
  await workers.drain(meanwhile);
  if (weather.outage) await outlastOutage(run);
  // With no message lost, the bill is right once the queues are empty, and reconciliation is no excuse for being late.
  if (!weather.outage && !world.injected.lostMessage && weather.reconcileChance === 0) {
    for (const job of honest)
      if (!(await awaitsRecheck(observer, job.jobId))) await assertJobRight(observer, world, job);
  }
  await redrive();
  await reconcileUntilAtRest(run);

  for (const each of participants) await each.whenAllIsReported?.();
  await workers.drain(meanwhile);
  // Long enough for a paused job's grader tokens to be billed, and then for their month to close.
  for (const wait of [31 * DAY_MS, 34 * DAY_MS]) {
    world.wait(wait);
    await reconcileUntilAtRest(run);
  }

  assert.deepEqual(world.violations, []);
  for (const job of honest) await assertJobRight(observer, world, job);
  for (const job of honest) await assertJobUnflagged(observer, job);
  await assertAllAudited(observer, jobs);
  await assertNothingStuckQuietly(observer, jobs);
  await assertLostWorkReported(run, jobs, honest);
  const figures = {
    jobs: jobs.length,
    misreported: jobs.length - honest.length,
    events: jobs.reduce((sum, job) => sum + job.events.length, 0),
    charges: workers.metrics.ChargesMade ?? 0,
  };
  for (const each of participants) Object.assign(figures, await each.atTheEnd?.());
  return { figures, injected: world.injected, table: world.table };
}

/** Reconciliation meets the outage too, over a month's end. Then it is over, and the dead letters are redriven. */
async function outlastOutage({ jobs, world, workers }) {
  for (const wait of [5 * MINUTE_MS, 5 * MINUTE_MS, 5 * DAY_MS]) {
    world.wait(wait);
    workers.invoke('reconcile', {});
    await workers.drain();
  }
  const { api = 0, reconcile } = workers.invoked;
  assertWorkBounded(world, jobs.flatMap(({ events }) => events).length + (api + reconcile) * jobs.length);
  world.outage = null;
  for (const tryAgain of workers.deadLetters.splice(0)) tryAgain();
  await workers.drain();
}
