/*
 * Jobs that share budgets, on a platform that listens to billing: it trains until it is told to pause. Billing meets
 * the same races and crashes as in `run.ts`. Amounts here are whole dollars, and 36 seconds of training cost one.
 */
import assert from 'node:assert/strict';
import { readRecord } from '../../lib/jobs/store/records.ts';
import { attentionItems } from '../../lib/operations/attention.ts';
import { CUSTOMER, LIST } from '../support/platform/tariffs.ts';
import { seeded } from '../support/random.ts';
import { billOf } from './invariants.ts';
import { moveJobsUnderBudgets } from './moves.ts';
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
    /** The job will have spent this much when it has used up what was set aside for it. */
    authorizedUpTo: 0,
  }));
  const budgets = someBudgets(random, jobs);
  const isUnruly = random.chance(0.3);
  const authorizes = random.chance(0.5);

  const customer = ['/billing/customers', { id: CUSTOMER.id, name: 'Acme', project_ids: CUSTOMER.projectIds }];
  for (const request of [customer, ...budgets.flatMap(({ kind, limit }) => BUDGETS[kind].set(String(limit)))]) {
    api.post(...request);
    await workers.drain();
  }
  if (authorizes) await authorizeAtOnce(run, jobs, budgets);
  await train(run, jobs, budgets, { isUnruly, authorizes });
  await reconcileUntilAtRest(run);

  assert.deepEqual(world.violations, []);
  // This checks that all of a job's reports are accounted for.
  for (const { id } of jobs) await billOf(observer, id);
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
  await checkAllIsFreed(run);
  const jobsAuthorized = jobs.filter(({ authorizedUpTo }) => authorizedUpTo > 0).length;
  const jobsMoved = await moveJobsUnderBudgets(run);
  return { figures: { budgets: budgets.length, budgetsPassed: passed.length, jobsAuthorized, jobsMoved } };
}

/** Asks for an amount for a job, beside whatever else is under way. A refusal leaves the job's earlier amount. */
function authorize({ api }, job, amount, others = []) {
  const spent = job.price * job.steps;
  // Billing can keep no reserve for a running job whose step it has not seen, so that job's first two may overrun the amount.
  const unseen = others.filter((other) => other !== job && other.steps === 0);
  const overrun = unseen.reduce((sum, { price }) => sum + 2 * price, 0);
  const body = { project_id: job.projectId, job_id: job.id, model: 'o4-mini', estimated_amount: String(amount) };
  api.post('/billing/authorize', body, ({ status, body: answer }) => {
    assert.equal(status, 200, JSON.stringify(answer));
    if (answer.allowed) Object.assign(job, { authorizedUpTo: spent + amount, overrun });
  });
}

/**
 * Some jobs are authorized before they are created, and so are some that never come. They all ask at once, and together
 * for no more than leaves every job room to start. Then jobs that never come race for all the rest, and give it back.
 */
async function authorizeAtOnce(run, jobs, budgets) {
  const { random, workers } = run;
  const shared = budgets.filter(({ kind }) => kind !== 'job_limit');
  const absent = (id) => ({ id, projectId: 'proj-a', price: 0, steps: 0, authorizedUpTo: 0 });
  const askers = [...jobs.filter(() => random.chance(0.6)), absent('never-comes')];
  const spare = ({ kind, limit }) => limit - 3 * totalOver(jobs, kind, ({ price }) => price);
  const most = Math.floor(Math.min(...shared.map(spare)) / askers.length);
  for (const job of askers) authorize(run, job, random.int(1, most));
  await workers.drain();
  assert.ok(
    askers.every(({ authorizedUpTo }) => authorizedUpTo > 0),
    'estimates that fit together are all authorized',
  );

  const rivals = Array.from({ length: random.int(2, 4) }, (_, index) => absent(`rival-${index}`));
  const rest = Math.min(
    ...shared.map(({ kind, limit }) => limit - totalOver(askers, kind, (job) => job.authorizedUpTo)),
  );
  for (const rival of rivals) authorize(run, rival, rest);
  await workers.drain();
  assert.equal(rivals.filter(({ authorizedUpTo }) => authorizedUpTo > 0).length, 1, 'one rival gets the rest');
  // The winner goes first. A crash may have left a loser's amount in one pool, and it is refused while the other is full.
  for (const rival of rivals.sort((a, b) => b.authorizedUpTo - a.authorizedUpTo)) {
    authorize(run, rival, 0);
    await workers.drain();
  }
}

/** A shared budget pauses an authorized job only when what is left of its amount is less than its reserve of two steps. */
function checkPause({ id, price, steps, authorizedUpTo, overrun = 0 }, ownLimit) {
  const reach = price * (steps + 2);
  const isAtOwnLimit = id === 'job-0' && reach > ownLimit;
  assert.ok(
    reach > authorizedUpTo - overrun || isAtOwnLimit,
    `${id} is paused at $${price * steps} of its $${authorizedUpTo}`,
  );
}

async function checkAllIsFreed({ api, world }) {
  for (const holder of ['projects/proj-a', `customers/${CUSTOMER.id}`])
    assert.equal((await api.read(`/billing/${holder}/spend_limit`)).set_aside, '0.00', 'nothing stays set aside');
  assert.equal(await readRecord(world.table, 'never-comes'), undefined, 'a job that never comes has no record');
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
async function train(run, jobs, budgets, { isUnruly, authorizes }) {
  const { random, world, workers, send, reconcile, weather } = run;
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
    hearCommands();

    // A running job asks for more, while the others have steps in their quiet windows.
    const job = random.pick(jobs);
    if (authorizes && job.stopsAt === Infinity && random.chance(0.3)) {
      authorize(run, job, Math.max(job.authorizedUpTo - job.price * job.steps, 0) + job.price * random.int(1, 8), jobs);
      await workers.drain();
      hearCommands();
    }
  }

  function hearCommands() {
    for (const { body } of world.queues.commands.splice(0)) {
      const job = jobs.find(({ id }) => id === JSON.parse(body).job_id);
      if (!isUnruly && job.stopsAt === Infinity) checkPause(job, ownLimit);
      if (!(isUnruly && random.chance(0.5))) job.stopsAt = Math.min(job.stopsAt, job.steps + 1);
    }
  }
}
