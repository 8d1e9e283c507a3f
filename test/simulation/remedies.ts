import assert from 'node:assert/strict';
import { DAY_MS, HOUR_MS } from '../../lib/core/time.ts';
import { assertRollsForward, assertTiesOut, closedMonth } from '../invoices/statements.ts';
import { decimal, someTariff } from '../support/platform/tariffs.ts';
import { seeded } from '../support/random.ts';
import { totalOf, unitsIn } from '../support/truth.ts';
import { finance, PROJECTS } from './finance.ts';
import { assertAllAudited, billOf } from './invariants.ts';
import { someJobs } from './jobs.ts';
import { assertLostWorkReported } from './lost-work.ts';
import { reconcileUntilAtRest, setUp } from './set-up.ts';
import { weatherOf } from './weather.ts';

/** An operator who asks for remedies at random, racing with events and with closing. Finance checks every invoice. */
export async function simulateRemedies(seed) {
  const random = seeded(seed);
  const [weather, tariff] = [{ ...weatherOf(random), outage: undefined }, someTariff(random)];
  const jobs = someJobs(random, tariff);
  const startMs = Math.max(weather.startMs, ...jobs.map(({ endMs }) => endMs));
  const run = await setUp(random, { weather, tariff, startMs });
  const { world, workers, api, observer } = run;
  const accounts = await finance(run);
  const answers = [];
  let asked = 0;

  function askForOne() {
    const { jobId } = random.pick(jobs);
    const [name, fields] = random.pick([
      ['refund', {}],
      ['refund', { amount: decimal(random.int(1, 500), tariff.places) }],
      ['rebill', { project_id: random.pick(PROJECTS) }],
      ['rebill', { reprice: true }],
      ['resolve', { action: random.pick(['bill_as_reported', 'bill_clock_time', 'write_off']) }],
      ['end', {}],
    ]);
    const id = `remedy-${asked++}`;
    for (let copies = random.int(1, 2); copies > 0; copies--) {
      api.post(`/billing/jobs/${jobId}/${name}`, { id, note: 'Drawn', ...fields }, ({ status, body }) => {
        if (status === 200) answers.push({ id, jobId, charges: body.charges });
      });
    }
  }
  function meanwhile() {
    world.wait(world.happens('clockJump') ? random.pick([7 * HOUR_MS, 2 * DAY_MS, 31 * DAY_MS]) : 1000);
    if (random.chance(weather.reconcileChance)) run.reconcile();
    if (asked < 12 && random.chance(0.15)) askForOne();
    accounts.meanwhile();
  }

  run.send(jobs.map(({ events }) => events));
  await workers.drain(meanwhile);
  for (const { body } of workers.lostEvents.splice(0)) world.send('events', JSON.parse(body));
  await workers.drain(meanwhile);
  world.wait(4 * DAY_MS);
  await reconcileUntilAtRest(run);
  // A month in which nothing happened does not close.
  const closed = async (month) =>
    (await api.read(`/billing/statement?month=${month}`)).closed ? closedMonth(api.read, month) : undefined;
  const january = await closed('2026-01');

  for (let more = 0; more < 4; more++) askForOne();
  run.send(jobs.map(({ events, cure }) => [...events, ...(cure ?? [])]));
  await workers.drain(meanwhile);
  for (const wait of [31 * DAY_MS, 34 * DAY_MS]) {
    world.wait(wait);
    await reconcileUntilAtRest(run);
  }

  assert.deepEqual(world.violations, []);
  if (january) assert.deepEqual(await closed('2026-01'), january, "a closed month's files never change");
  const february = january && tariff.places === 2 && (await closed('2026-02'));
  if (february) {
    assertRollsForward(february.statement, january.statement);
    assertTiesOut(february);
  }
  await assertAllAudited(
    observer,
    jobs.map((job) => ({ ...job, truth: {} })),
  );
  await assertLostWorkReported(run, jobs);
  for (const { jobId } of jobs)
    await assertRemediesStand(
      await billOf(observer, jobId),
      answers.filter((each) => each.jobId === jobId),
    );
  return {
    figures: {
      tiedOut: february ? 1 : 0,
      remedies: new Set(answers.map(({ id }) => id)).size,
      ...(await accounts.atTheEnd()),
    },
    injected: world.injected,
  };
}

export function assertRemediesStand({ job, charges }, answers) {
  assert.equal(totalOf(charges), unitsIn(job.billing.charged), `${job.id}'s charges add up`);
  assert.ok(totalOf(charges) >= 0n, `${job.id} totals below zero`);
  const others = charges.filter((each) => each.customer_id !== job.customer_id || each.project_id !== job.project_id);
  for (const own of Map.groupBy(others, ({ project_id }) => project_id).values())
    assert.equal(totalOf(own), 0n, `${job.id} leaves money with a project that it has left`);
  for (const same of Map.groupBy(answers, ({ id }) => id).values()) {
    for (const { id, charges: given } of same) {
      assert.deepEqual(given, same[0].charges, `${id} was carried out once`);
      assert.deepEqual(
        given,
        given.map(({ sequence }) => charges[sequence - 1]),
        `${id} gave the stored charges`,
      );
    }
  }
}
