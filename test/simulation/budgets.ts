/*
 * Jobs that share budgets, on a platform that listens to billing: it trains until it is told to pause. Billing meets
 * the same races and crashes as in `run.ts`. Amounts here are whole dollars, and 36 seconds of training cost one.
 */
import assert from 'node:assert/strict';
import { attentionItems } from '../../lib/operations/attention.ts';
import { CUSTOMER, LIST } from '../support/platform/tariffs.ts';
import { seeded } from '../support/random.ts';
import { reconcileUntilAtRest, setUp } from './set-up.ts';
import { weatherOf } from './weather.ts';

const START_MS = Date.UTC(2026, 0, 5);
const DOLLAR_MS = 36_000;
const MOST_ROUNDS = 600;

/** Which jobs each kind of budget covers, and the requests that set it. */
const BUDGETS = {
  job_limit: { covers: ({ id }) => id === 'job-0', set: () => [] },
  project_limit: {
    covers: ({ projectId }) => projectId === 'proj-a',
    set: (amount) => [['/billing/projects/proj-a/spend_limit', { amount }]],
  },
  customer_limit: {
    covers: () => true,
    set: (amount) => [[`/billing/customers/${CUSTOMER.id}/spend_limit`, { amount }]],
  },
  balance: {
    covers: () => true,
    set: (amount) => [
      [`/billing/customers/${CUSTOMER.id}`, { payment: 'prepaid' }],
      ['/billing/credits', { id: 'top-up', customer_id: CUSTOMER.id, amount, kind: 'prepaid', note: '' }],
    ],
  },
};

/** While reports are prompt and commands are obeyed, no budget is passed. Otherwise one that is passed is flagged. */
export async function simulateBudgets(seed) {
  const random = seeded(seed);
  const weather = weatherOf(random);
  weather.faults.lostMessage = 0;
  const run = await setUp(random, { weather, tariff: LIST, startMs: START_MS });
  const { world, workers, api, observer } = run;
  const jobs = Array.from({ length: random.int(2, 6) }, (_, index) => ({
    id: `job-${index}`,
    projectId: index === 0 ? 'proj-a' : random.pick(CUSTOMER.projectIds),
    price: random.int(4, 12),
    steps: 0,
    stopsAt: Infinity,
  }));
  const budgets = someBudgets(random, jobs);
  const isUnruly = random.chance(0.3);

  const customer = ['/billing/customers', { id: CUSTOMER.id, name: 'Acme', project_ids: CUSTOMER.projectIds }];
  for (const request of [customer, ...budgets.flatMap(({ kind, limit }) => BUDGETS[kind].set(String(limit)))]) {
    api.post(...request);
    await workers.drain();
  }
  await train(run, jobs, budgets, isUnruly);
  await reconcileUntilAtRest(run);

  assert.deepEqual(world.violations, []);
  const passed = budgets.flatMap(({ kind, limit }) => {
    const spent = totalOver(jobs, kind, ({ price, steps }) => price * steps);
    assert.ok(isUnruly || spent <= limit, `$${spent} is spent under a ${kind} of $${limit}`);
    return spent > limit ? [`${spent - limit}.00`] : [];
  });
  const flagged = (await Array.fromAsync(attentionItems(observer))).filter(({ kind }) => kind === 'over_budget');
  assert.deepEqual(
    flagged.map(({ amount }) => amount).sort(),
    passed.sort(),
    'a passed budget is flagged with the amount',
  );
  return { figures: { budgets: budgets.length, budgetsPassed: passed.length } };
}

function totalOver(jobs, kind, figure) {
  return jobs.filter(BUDGETS[kind].covers).reduce((sum, job) => sum + figure(job), 0);
}

/** One that covers every job, and perhaps others. Each has room for all its jobs to report a step and do two more. */
function someBudgets(random, jobs) {
  const forAll = random.pick(['customer_limit', 'balance']);
  const kinds = Object.keys(BUDGETS).filter((kind) => kind === forAll || random.chance(0.3));
  return kinds.map((kind) => {
    const oneStepOfEach = totalOver(jobs, kind, ({ price }) => price);
    return { kind, limit: random.int(6 * oneStepOfEach, 25 * oneStepOfEach) };
  });
}

/** Until every job has paused. An unruly platform loses commands, and holds reports back for a few steps. */
async function train({ random, world, workers, send, reconcile, weather }, jobs, budgets, isUnruly) {
  const endOf = ({ price, steps }) => START_MS + DOLLAR_MS * price * (steps + 1);
  const eventOf = ({ id }, type, timeMs, fields) => ({ type, job_id: id, time: timeMs / 1000, ...fields });
  const ownLimit = budgets.find(({ kind }) => kind === 'job_limit')?.limit;
  let unsent = jobs.flatMap((job, index) => [
    eventOf(job, 'job.created', START_MS, {
      project_id: job.projectId,
      model: 'o4-mini',
      spend_limit: index === 0 ? ownLimit?.toString() : undefined,
    }),
    eventOf(job, 'attempt.started', START_MS, { attempt: 1, from: null }),
  ]);

  for (let round = 0; unsent.length > 0 || jobs.some(({ steps, stopsAt }) => steps < stopsAt); round++) {
    assert.ok(round < MOST_ROUNDS, 'every job is paused in the end');
    // The steps that end before any job's next one does, so that each report arrives while that next step is under way.
    const running = jobs.filter(({ steps, stopsAt }) => steps < stopsAt);
    const horizon = Math.min(...running.map((job) => endOf(job) + DOLLAR_MS * job.price));
    for (const job of running.filter((each) => endOf(each) < horizon)) {
      const time = endOf(job);
      const position = { attempt: 1, step: ++job.steps };
      unsent.push(eventOf(job, 'step.completed', time, { ...position, duration_ms: DOLLAR_MS * job.price }));
      if (job.steps === job.stopsAt) unsent.push(eventOf(job, 'job.paused', time, { checkpoint: position }));
      world.wait(Math.max(time - world.now, 0));
    }
    const late = unsent.filter(() => isUnruly && random.chance(0.4));
    send([unsent.filter((event) => !late.includes(event))]);
    unsent = late;
    if (random.chance(weather.reconcileChance)) random.pick([() => workers.invoke('reconcile', {}), reconcile])();
    await workers.drain();

    for (const { body } of world.queues.commands.splice(0)) {
      const job = jobs.find(({ id }) => id === JSON.parse(body).job_id);
      if (!(isUnruly && random.chance(0.5))) job.stopsAt = Math.min(job.stopsAt, job.steps + 1);
    }
  }
}
