/* What a running job adds to the AWS bill. docs/aws-bill.md gives the method and the assumptions. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import listPrices from '../../lib/core/pricing/list-prices.json' with { type: 'json' };
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../lib/core/time.ts';
import { FUNCTIONS } from '../../lib/platform/topology.ts';
import { billingOverHttp } from '../reporter/billing-over-http.ts';
import { capacityMeter, metered, sizeOf } from '../support/capacity.ts';
import { sqsEvent } from '../support/in-memory.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';

/** List prices in us-east-1, in millionths of a dollar. Bytes are priced by the thousand, and storage by the month. */
const PRICE = {
  httpApi: 1,
  kbOut: 0.09,
  sqs: 0.4,
  lambda: 0.2,
  gbSecond: 13.3,
  logKb: 0.5,
  keptLogKb: 0.03,
  keptKb: 0.45,
};
/** What only AWS could measure. Each table call is taken to wait for the one before it. */
const ASSUMED = {
  invocationMs: 15,
  tableCallMs: 5,
  logBytes: 700,
  accessLogBytes: 300,
  headerBytes: 300,
  itemBytes: 100,
};
const LAMBDA_GB = FUNCTIONS['receive-events'].memoryMb / 1024;
const RECONCILE_MS = FUNCTIONS.reconcile.trigger.everyMinutes * MINUTE_MS;
const MONTH_DAYS = 30;
const STEP_MS = 4 * MINUTE_MS;
const AMPLE = '1000000';

const book = priceBookSchema.parse({
  ...listPrices,
  meters: { train_tokens: { unit: 'tokens', per: 1e6, prices: [{ from: '2026-01-01', price: '0.737' }] } },
});

/** Runs `work` on a new deployment, with reconciliation on its schedule. Gives all that was used. */
async function usedBy(work) {
  const [table, meter, spillDir] = [memoryTable(), capacityMeter(), mkdtempSync(join(tmpdir(), 'rft-bench-'))];
  const billing = await billingOverHttp(spillDir, { table: metered(table, meter), now: '2026-01-01T00:00:00Z' });
  billing.services.book = book;
  const used = { messages: 0, reports: 0, batches: 0, schedules: 0 };
  let sinceReconcileMs = 0;

  /** `sharedBy` is the number of messages in the invocation, of which the others are other jobs'. */
  async function deliver(name, body, sharedBy = 1) {
    used.messages++;
    used.reports += Number(name === 'ingest');
    used.batches += 1 / sharedBy;
    await billing.invoke(name, sqsEvent([body]));
  }
  async function pass(ms) {
    billing.wait(ms);
    for (sinceReconcileMs += ms; sinceReconcileMs >= RECONCILE_MS; sinceReconcileMs -= RECONCILE_MS) {
      used.schedules++;
      await billing.invoke('reconcile', {});
      for (const body of billing.sent.rechecks.splice(0)) await deliver('recheck', body);
    }
  }

  try {
    const steps = await work({ billing, deliver, pass });
    const { graders, commands, webhooks } = billing.sent;
    for (const body of graders.splice(0)) await deliver('bill-graders', body);
    const trouble = [...billing.errors, ...billing.warnings, ...commands, ...webhooks, ...(await billing.attention())];
    if (trouble.length > 0) throw new Error(`The job did not run as usual: ${JSON.stringify(trouble[0])}`);
    const { requests: tableCalls, ...units } = meter.takePer(1);
    return {
      ...used,
      ...units,
      steps,
      tableCalls,
      requests: billing.requests.length,
      bytesOut: billing.receipts.reduce((sum, { body }) => sum + body.length + ASSUMED.headerBytes, 0),
      storedBytes: table.items().reduce((sum, item) => sum + sizeOf(item) + ASSUMED.itemBytes, 0),
    };
  } finally {
    await billing.stop();
    rmSync(spillDir, { recursive: true });
  }
}

/** In cents, for `times` as much as was used. */
function costOf(used, times) {
  const invocations = used.requests + used.batches + used.schedules;
  const seconds = (invocations * ASSUMED.invocationMs + used.tableCalls * ASSUMED.tableCallMs) / SECOND_MS;
  const logKb = (invocations * ASSUMED.logBytes + used.requests * ASSUMED.accessLogBytes) / 1000;
  const microdollars = {
    'API Gateway': used.requests * PRICE.httpApi + (used.bytesOut / 1000) * PRICE.kbOut,
    // A message is sent by itself, and received and deleted with its batch.
    SQS: (used.messages + 2 * used.batches) * PRICE.sqs,
    Lambda: invocations * PRICE.lambda + seconds * LAMBDA_GB * PRICE.gbSecond,
    logs: logKb * PRICE.logKb,
    DynamoDB: used.microdollars,
    storage: (used.storedBytes / 1000) * PRICE.keptKb + logKb * PRICE.keptLogKb,
  };
  const cents = Object.entries(microdollars).map(([name, amount]) => [name, (amount * times) / 10_000]);
  return { ...Object.fromEntries(cents), cents: cents.reduce((sum, [, amount]) => sum + amount, 0) };
}

function idling(days) {
  return ({ pass }) => pass(days * DAY_MS).then(() => 0);
}

const SHARED_BUDGETS = {
  async balance({ post }) {
    await post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['p'], payment: 'prepaid' });
    await post('/billing/credits', { id: 'c', customer_id: 'acme', amount: AMPLE, kind: 'goodwill', note: '' });
  },
  monthly: ({ post }) => post('/billing/projects/p/spend_limit', { amount: AMPLE }),
};

/** Jobs that train side by side, each under a limit of its own. Their steps have a grader and a token meter. */
function training(
  days,
  { validatesEvery = Infinity, savesEvery = Infinity, messagesPerBatch = 0, jobs = 1, budget = '' },
) {
  return async ({ billing, deliver, pass }) => {
    await SHARED_BUDGETS[budget]?.(billing);
    const sqs = { send: ({ input }) => deliver('ingest', input.MessageBody, messagesPerBatch) };
    const queue = messagesPerBatch ? { sqs, queueUrl: 'http://127.0.0.1/events' } : undefined;
    const hyperparameters = validatesEvery < Infinity ? { eval_interval: validatesEvery } : {};
    const workers = [];
    for (let i = 0; i < jobs; i++) {
      const jobId = `ftjob-abc123def456ghi789jkl01${i}`;
      const { reporter, job } = await billing.newJob(jobId, { hyperparameters, spend_limit: AMPLE }, queue);
      workers.push({ jobId, reporter, job, attempt: job.startAttempt({ from: null, rank: 0 }) });
      await (queue ? reporter.flush(MINUTE_MS) : job.askForCommand());
    }
    const random = seeded(1);

    async function everyJob(begin, ms) {
      const begun = workers.map(({ attempt }) => attempt[begin]());
      await pass(ms);
      for (const [index, work] of begun.entries()) {
        const usage = { prompt_tokens: random.int(90_000, 130_000), completion_tokens: random.int(30_000, 70_000) };
        work.addUsage({ model: 'gpt-4.1-2025-04-14', usage }, 'accuracy');
        if (begin === 'beginStep') work.addMeter('train_tokens', random.int(3e6, 4e6));
        await work.end();
        // The clock here runs too fast for what a reporter sends in the background.
        await workers[index].reporter.flush(MINUTE_MS);
      }
    }
    const steps = (days * DAY_MS) / STEP_MS;
    for (let step = 1; step <= steps && (queue || !workers.some(({ job }) => job.command)); step++) {
      const validationMs = step % validatesEvery === 0 ? MINUTE_MS / 2 : 0;
      await everyJob('beginStep', STEP_MS - validationMs);
      if (validationMs) await everyJob('beginValidation', validationMs);
      for (const { attempt, reporter } of step % savesEvery === 0 ? workers : []) {
        await attempt.checkpoint(() => {}, `checkpoint-${step}`);
        await reporter.flush(MINUTE_MS);
      }
    }
    for (const { jobId, reporter, job, attempt } of workers) {
      job.succeeded({ checkpoint: await attempt.checkpoint(() => {}) });
      await reporter.flush(MINUTE_MS);
      const { current_step, billing: bill } = await billing.job(jobId);
      if (current_step !== steps || bill.charged === '0.00') throw new Error('A job was not billed in full.');
    }
    return steps * jobs;
  };
}

/** An orchestrator that reads a paused job's `command` every second. */
function watching(days) {
  return async ({ billing, pass }) => {
    const { reporter, job } = await billing.newJob('ftjob-watched');
    job.paused({ checkpoint: null });
    await reporter.flush(MINUTE_MS);
    const fetches = [];
    const { fetch } = globalThis;
    globalThis.fetch = (...request) => fetches[fetches.push(fetch(...request)) - 1];
    try {
      for (let ms = 0; ms < days * DAY_MS && !job.command; ms += SECOND_MS) {
        await Promise.all(fetches.splice(0));
        await pass(SECOND_MS);
      }
    } finally {
      globalThis.fetch = fetch;
    }
    return 0;
  };
}

/** What `work` uses beyond an idle deployment in `days`, and what a month of that costs for each job. */
async function monthOf(work, days, idle, jobs = 1) {
  const all = await usedBy(work);
  const used = Object.fromEntries(Object.entries(all).map(([name, amount]) => [name, amount - idle[name]]));
  const perStep = used.steps > 0 && {
    'requests a step': (used.requests + used.reports) / used.steps,
    'write units': used.writeUnits / used.steps,
    'read units': used.readUnits / used.steps,
  };
  return { ...perStep, ...costOf(used, MONTH_DAYS / days / jobs) };
}

export async function monthOfJob(shape, days) {
  return monthOf(training(days, shape), days, await usedBy(idling(days)));
}

export async function awsBill() {
  const DAYS = 3;
  const idle = await usedBy(idling(DAYS));
  const usual = { validatesEvery: 10, savesEvery: 10 };
  const shapes = {
    'the usual job': usual,
    'no validation or checkpoint': {},
    'a checkpoint at each step': { ...usual, savesEvery: 1 },
    'a validation too': { validatesEvery: 1, savesEvery: 1 },
    'alone under a monthly limit': { ...usual, budget: 'monthly' },
    'alone under a balance': { ...usual, budget: 'balance' },
    'one of ten under a balance': { ...usual, budget: 'balance', jobs: 10 },
    'queue, 1 message a batch': { ...usual, messagesPerBatch: 1 },
    'queue, 8 messages a batch': { ...usual, messagesPerBatch: 8 },
  };
  const rows = {};
  for (const [name, shape] of Object.entries(shapes))
    rows[name] = await monthOf(training(DAYS, shape), DAYS, idle, shape.jobs);
  rows['an orchestrator that polls'] = await monthOf(watching(0.25), 0.25, await usedBy(idling(0.25)));
  return { ...rows, 'idle reconciliation': costOf(idle, MONTH_DAYS / DAYS) };
}
