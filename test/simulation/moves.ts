/* Jobs that are moved between customers' budgets, by an operator who tries each request once and never again. */
import assert from 'node:assert/strict';
import { entriesOf } from '../../lib/jobs/budgets/entries.ts';
import type { PoolId } from '../../lib/jobs/budgets/pools.ts';
import { addFigures, figuresIn, NO_FIGURES, readPool } from '../../lib/jobs/budgets/pools.ts';
import { readRecord } from '../../lib/jobs/store/records.ts';
import { attentionItems } from '../../lib/operations/attention.ts';
import { reconcileUntilAtRest } from './set-up.ts';

const CUSTOMERS = { north: ['north-1', 'north-2'], south: ['south-1'] };
const PROJECTS = Object.values(CUSTOMERS).flat();
const POOLS: PoolId[] = [
  ...Object.keys(CUSTOMERS).map((id) => ({ kind: 'customer', id }) as const),
  ...PROJECTS.map((id) => ({ kind: 'project', id }) as const),
];
/** Each step costs one dollar. */
const STEP_MS = 36_000;
const PICODOLLARS = 10n ** 12n;

/** Gives the number of jobs that end in another project than they began in. */
export async function moveJobsUnderBudgets(run) {
  const { random, world, workers, api, send, reconcile } = run;
  await giveAmpleBudgets(run);
  const jobs = Array.from({ length: random.int(1, 3) }, (_, index) => ({
    id: `mover-${index}`,
    firstProjectId: random.pick(PROJECTS),
    steps: 0,
    isRunning: true,
  }));
  const eventOf = ({ id }, type, fields) => ({ type, job_id: id, time: world.now / 1000, ...fields });
  const beginning = (job) => [
    eventOf(job, 'job.created', { project_id: job.firstProjectId, model: 'o4-mini' }),
    eventOf(job, 'attempt.started', { attempt: 1, from: null }),
  ];
  function nextStep(job) {
    const position = { attempt: 1, step: ++job.steps };
    job.isRunning = random.chance(0.75);
    const stop = eventOf(job, random.pick(['job.paused', 'job.succeeded']), { checkpoint: position });
    return [eventOf(job, 'step.completed', { ...position, duration_ms: STEP_MS }), ...(job.isRunning ? [] : [stop])];
  }
  send(jobs.map(beginning));
  await workers.drain();

  // An audit repairs what it finds, so runs with none show whether reconciliation is enough.
  const audits = random.chance(0.3);
  for (let round = 0; round < 5; round++) {
    world.wait(STEP_MS);
    send(jobs.filter(({ isRunning }) => isRunning).map(nextStep));
    for (let rebills = random.int(1, 2); rebills > 0; rebills--) {
      // With `reprice`, a rebill to the project that the job is in already is not refused.
      const body = { id: `move-${round}-${rebills}`, note: 'Drawn', project_id: random.pick(PROJECTS), reprice: true };
      api.tryOnce(`/billing/jobs/${random.pick(jobs).id}/rebill`, body);
    }
    if (audits) api.tryOnce(`/billing/jobs/${random.pick(jobs).id}/audit`, {});
    if (random.chance(run.weather.reconcileChance)) reconcile();
    await workers.drain();
  }
  await reconcileUntilAtRest(run);

  assert.deepEqual(world.violations, []);
  const mismatches = (await Array.fromAsync(attentionItems(run.observer))).filter(({ kind }) => kind === 'mismatch');
  assert.deepEqual(mismatches, []);
  const owned = await Promise.all(
    jobs.map(async (job) => ({ ...job, ...(await readRecord(world.table, job.id)).data })),
  );
  for (const id of POOLS) await assertCountsOnlyItsOwn(world.table, id, owned);
  return owned.filter(({ projectId, firstProjectId }) => projectId !== firstProjectId).length;
}

async function giveAmpleBudgets({ api, workers }) {
  const amount = '100000';
  const requests = [
    ...Object.entries(CUSTOMERS).flatMap(([id, project_ids]) => [
      ['/billing/customers', { id, name: id, project_ids }],
      [`/billing/customers/${id}`, { payment: 'prepaid' }],
      ['/billing/credits', { id: `for-${id}`, customer_id: id, amount, kind: 'prepaid', note: '' }],
    ]),
    ...PROJECTS.map((id) => [`/billing/projects/${id}/spend_limit`, { amount }]),
  ];
  for (const request of requests) {
    api.post(...request);
    await workers.drain();
  }
}

/** At rest a pool counts all that its own jobs have spent, holds no figures for any other job, and adds up. */
async function assertCountsOnlyItsOwn(table, id, jobs) {
  const pool = (await readPool(table, id)).data;
  const entries = await Array.fromAsync(entriesOf(table, id, pool, () => true));
  let sum = NO_FIGURES;
  for (const job of jobs) {
    const entry = entries.find(({ jobId }) => jobId === job.id);
    const figures = entry ? figuresIn(pool.month, entry.month, entry.figures) : NO_FIGURES;
    if ([job.projectId, job.customerId].includes(id.id))
      assert.equal(figures.spent, BigInt(job.steps) * PICODOLLARS, `${id.id} counts what its ${job.id} has spent`);
    else assert.deepEqual(figures, NO_FIGURES, `${id.id} holds figures for ${job.id}, which is not its own`);
    sum = addFigures(sum, 1n, figures);
  }
  assert.deepEqual(pool.totals, sum, `the totals of ${id.id} are the sum of its entries`);
}
