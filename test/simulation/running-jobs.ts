/*
 * A job that runs across a month's end, and is charged each day, each month or when a grant expires. It is reported as it happens to two
 * billing systems. One has that setting and meets the faults of `run.ts`. The other never charges a running job.
 */
import assert from 'node:assert/strict';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { DAY_MS } from '../../lib/core/time.ts';
import { readRecord } from '../../lib/jobs/store/records.ts';
import { createApiKey } from '../../lib/keys/api-keys.ts';
import { bookOf, someTariff } from '../support/platform/tariffs.ts';
import { someTraits } from '../support/platform/traits.ts';
import { simulateJob } from '../support/platform.ts';
import { seeded } from '../support/random.ts';
import { totalOf, unitsIn } from '../support/truth.ts';
import { CHEATS } from './cheats.ts';
import { assertAllAudited, billOf } from './invariants.ts';
import { kindsUnder, misreportedJob } from './misreports/index.ts';
import { reconcileUntilAtRest, setUp } from './set-up.ts';
import { billed } from './through-bill.ts';
import { FAULTS, weatherOf } from './weather.ts';

const JOB_ID = 'job';
const MONTH_END_MS = Date.UTC(2026, 1);

export async function simulateRunningJob(seed) {
  const random = seeded(seed);
  const tariff = { ...someTariff(random), hasCustomer: false };
  const every = random.pick(['daily', 'daily', 'monthly', 'never']);
  const reporter = random.pick(['platform', 'platform', 'worker', 'misreporter']);
  const job = someJob(random, tariff, reporter);
  const cheatChance = random.pick([0, 0, 0.4]);
  const weather = { ...weatherOf(random), outage: undefined };
  weather.faults.lostMessage = 0;
  const [charging, never] = [
    await systemOf(seed, weather, { ...tariff, chargesRunningJobs: every }, job),
    await systemOf(seed, { ...weather, faults: {} }, tariff, job),
  ];
  const figures = { jobs: 1, periodsCounted: assertFileRight(job, every), periodCharges: 0, periodRefunds: 0 };

  let hasCheated = false;
  async function inBoth(what, act) {
    for (const system of [charging, never]) await act(system);
    assert.deepEqual(await totalIn(charging), await totalIn(never), `After ${what}, the total differs under ${every}`);
  }
  const ends = endsDuring(job, every);
  if (every === 'never') ends.push(await grantUntil(charging, random.pick(endsDuring(job, 'daily')) ?? MONTH_END_MS));
  for (let sent = 0; sent < job.events.length; ) {
    while (ends[0] <= job.sentAt[sent]) {
      const end = ends.shift();
      // Otherwise the period is left to a later reconciliation, or to the job's next pause or its end.
      if (random.chance(0.2)) continue;
      await inBoth('a reconciliation', (system) => system.reconcileAt(end));
      // A pause's charge stands against a job's key, and takes in steps that a fast clock dates later.
      const mayHaveMore = hasPause(job.events.slice(0, sent)) && (reporter === 'worker' || job.traits.hasSkewedClocks);
      const counted = job.misreport || hasCheated || mayHaveMore ? undefined : job.totalBefore(end, sent);
      if (counted === undefined) continue;
      const { charges } = await billOf(charging.observer, JOB_ID);
      assert.equal(totalOf(charges), unitsIn(counted), `the charges at ${new Date(end).toISOString()} are the count`);
      assert.ok(charges.every(({ created_at }) => created_at * 1000 < end));
      figures.periodsCounted++;
    }
    const most = sent === 0 ? 1 : random.int(1, Math.min(Math.ceil(job.events.length / 3), 100));
    const next = job.events.slice(sent, sent + most).filter((_, index) => !(job.sentAt[sent + index] >= ends[0]));
    const isWorkers = reporter === 'worker' && sent > 0;
    sent += next.length;
    await inBoth('true reports', (system) => system.report(next, isWorkers, job.sentAt[sent - 1]));
    while (!job.misreport && random.chance(cheatChance)) {
      const name = random.pick(Object.keys(CHEATS));
      const events = CHEATS[name](job.events.slice(0, sent), random).map((event) => ({ ...event, job_id: JOB_ID }));
      hasCheated = true;
      await inBoth(name, (system) => system.report(events, true, 0));
    }
  }
  await inBoth('the last reconciliation', reconcileUntilAtRest);

  assert.deepEqual(charging.world.violations, []);
  await assertAllAudited(charging.observer, [{ ...job, truth: hasCheated || job.misreport ? {} : job.truth }]);
  const ofPeriods = (await billOf(charging.observer, JOB_ID)).charges.filter(({ reason }) => reason === 'period_end');
  for (const { created_at } of ofPeriods) assert.equal(((created_at + 1) * 1000) % DAY_MS, 0);
  figures.periodCharges = ofPeriods.length;
  figures.periodRefunds = ofPeriods.filter(({ refunded_steps }) => refunded_steps?.length).length;
  return { figures, injected: charging.world.injected };
}

/** The same job is drawn twice: once to learn its length, and again so that the month ends at some moment within it. */
function someJob(random, tariff, reporter) {
  const [seed, share] = [random.int(0, 2 ** 30), random.next()];
  const kind = reporter === 'misreporter' && random.pick(kindsUnder(tariff));
  // A job's key may not correct a step.
  const traits = { ...someTraits(random, tariff), ...(reporter === 'worker' && { corrects: false }) };
  const options = { jobId: JOB_ID, projectId: 'proj-a', tariff, traits, burst: random.pick([4, 12, 60, 200]) };
  const startingAt = (startMs) =>
    kind
      ? misreportedJob(seeded(seed), kind, { ...options, burst: 12, startMs })
      : simulateJob(seeded(seed), { ...options, startMs });
  const lengthMs = startingAt(MONTH_END_MS).endMs - MONTH_END_MS;
  const job = { traits, ...startingAt(MONTH_END_MS - Math.ceil(share * lengthMs)) };
  // Misreports add and drop events, so theirs are sent at an even pace.
  const evenly = (_, index, { length }) => Math.round(job.startMs + ((job.endMs - job.startMs) * (index + 1)) / length);
  return kind ? { ...job, sentAt: job.events.map(evenly) } : job;
}

function endsDuring({ startMs, endMs }, every) {
  const midnights = [];
  for (let end = (Math.floor(startMs / DAY_MS) + 1) * DAY_MS; end <= endMs; end += DAY_MS) midnights.push(end);
  return midnights.filter((end) => every === 'daily' || (every === 'monthly' && end === MONTH_END_MS));
}

async function grantUntil({ api, workers }, end) {
  const expires_on = new Date(end).toISOString().slice(0, 10);
  api.post('/billing/credits', {
    id: 'trial',
    customer_id: 'acme',
    amount: '25',
    kind: 'goodwill',
    note: '',
    expires_on,
  });
  await workers.drain();
  return end;
}

const hasPause = (events) => events.some(({ type }) => type === 'job.paused');

async function systemOf(seed, weather, tariff, { startMs }) {
  const run = await setUp(seeded(seed), { weather, tariff, startMs });
  const { world, workers, api } = run;
  const keyFor = async (fields) => (await createApiKey(world.table, { ...fields, createdAt: 0 })).secret;
  const keys = { worker: await keyFor({ role: 'job', jobId: JOB_ID }), platform: await keyFor({ role: 'operator' }) };
  api.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-a'] });
  await workers.drain();
  const goTo = (ms) => world.wait(Math.max(ms - world.now, 0));

  /** Reconciles under faults and then without, so that both systems have done all that is due. */
  async function reconcileAt(ms) {
    goTo(ms);
    const stormy = { ...weather.faults };
    for (const faults of [stormy, Object.fromEntries(Object.keys(FAULTS).map((fault) => [fault, 0]))]) {
      Object.assign(weather.faults, faults);
      world.table.catchUp();
      run.reconcile();
      await workers.drain();
    }
    Object.assign(weather.faults, stormy);
  }
  async function report(events, isWorkers, ms) {
    goTo(ms);
    api.post('/billing/events', events, () => {}, keys[isWorkers ? 'worker' : 'platform']);
    await workers.drain();
    // A charge that a crash has put off is made now, since what stands against a job's key depends on what was charged.
    api.post(`/billing/jobs/${JOB_ID}/audit`, {}, () => {});
    await workers.drain();
  }
  return { ...run, reconcileAt, report };
}

/** What the job comes to so far. Once it has ended, also what it has been charged and how it is flagged. */
async function totalIn({ observer }) {
  // Every event so far may have been refused.
  if (!(await readRecord(observer.table, JOB_ID))) return undefined;
  const { billing } = (await billOf(observer, JOB_ID)).job;
  const { charged, accrued, state, held, warnings } = billing;
  const total = unitsIn(charged) + unitsIn(accrued);
  return state === 'settled' ? { total, charged, held, warnings } : { total, warnings };
}

/** Billed from a file, the job has the same total, and each period's charges are the count. Gives how many periods had charges. */
function assertFileRight(job, every) {
  const bookFor = (chargesRunningJobs) => priceBookSchema.parse(bookOf({ ...job.tariff, chargesRunningJobs }));
  const [bill, plain] = [every, 'never'].map((setting) => billed(job.events, { book: bookFor(setting) }));
  if (plain.job.billing.state === 'settled') assert.deepEqual(bill.job, plain.job);
  if (job.misreport || !job.truth.isFinal || (job.traits.hasSkewedClocks && hasPause(job.events))) return 0;
  const ends = endsDuring(job, every).filter((end) =>
    job.paid.some(({ time }) => time * 1000 < end && time * 1000 >= end - DAY_MS),
  );
  const endedAt = job.events.find(({ type }) => type === `job.${job.truth.status}`).time * 1000;
  const passed = ends.filter((end) => end <= endedAt);
  for (const end of passed) {
    const charged = totalOf(bill.charges.filter(({ created_at }) => created_at * 1000 < end));
    assert.equal(charged, unitsIn(job.totalBefore(end)), `a file's charges before ${new Date(end).toISOString()}`);
  }
  return passed.length;
}
