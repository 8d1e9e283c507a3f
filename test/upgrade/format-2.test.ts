import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, at, hours, tokens } from '../support/story.ts';
import { fixture } from './released.ts';

const { deployment, released, records, justUpgraded } = fixture('format-2');
const SOON = '2026-03-10T12:05:00Z';
const NOW_SECONDS = Date.parse(deployment.now) / 1000;

const answers = released('answers');
const answerTo = (path) => answers.find((answer) => answer.path === path).body;
const settled = records.filter(({ open }) => !open).map(({ jobId }) => jobId);

/** Settled jobs that today's rules would bill otherwise: what each was billed, and the difference. */
const BILLED_OTHERWISE = {
  'settled-overlap-with-a-gap': ['130.00', '20.00'],
  'settled-small-excess': ['200.00', '-10.00'],
  'settled-clock-set-back': ['400.00', '-15.00'],
  'settled-per-gpu': ['106.40', '9.60'],
  'settled-nine-totals': ['540.00', '-360.00'],
  'settled-and-corrected': ['205.00', '-15.00'],
  'settled-and-sent-again': ['200.00', '-10.00'],
};

/** A job's state, what it has been charged, and the codes of its holds and flags. The audit must find nothing else. */
async function outcomeOf(system, id) {
  const { state, charged } = (await system.job(id)).billing;
  const { findings, charges_made } = await system.post(`/billing/jobs/${id}/audit`);
  expect.soft(charges_made, id).toBe(0);
  const { attention } = JSON.parse(system.services.table.peek({ pk: `job#${id}`, sk: 'record' }).data);
  const codes = new Set([...findings, ...attention].map(({ code }) => code));
  return [state, charged, ...codes].join(' ');
}

async function expectOutcomes(system, expected) {
  const outcomes = {};
  for (const id of Object.keys(expected)) outcomes[id] = await outcomeOf(system, id);
  expect(outcomes).toEqual(expected);
}

/** Each event arrives at its own time. */
async function sendInTime(system, events) {
  for (const event of events) {
    system.wait(Math.max(event.time * 1000 - system.services.now(), 0));
    await system.send([event]);
  }
}

test('the fixture holds every kind of thing that an upgrade meets', () => {
  const items = released('table');
  expect(new Set(items.map(({ format }) => format))).toEqual(new Set(['2']));
  const inLong = items.filter(({ pk }) => pk === 'job#long').map(({ sk }) => sk);
  expect(inLong).toEqual(expect.arrayContaining(['snapshot', 'outline']));
  const held = records.flatMap(({ attention }) => attention.filter(({ kind }) => kind === 'held'));
  expect(new Set(held.map(({ code }) => code))).toEqual(
    new Set(['overlap', 'idle_time', 'time', 'running_totals', 'price', 'shared_id']),
  );
  const outboxes = records.flatMap(({ outbox }) => outbox.map(({ kind }) => kind));
  expect(new Set(outboxes)).toEqual(new Set(['charge', 'bill_graders', 'command', 'webhook']));
  expect(new Set(records.flatMap(({ requested }) => requested?.pausedBy ?? []))).toEqual(
    new Set(['job_limit', 'project_limit', 'customer_limit', 'balance', 'customer']),
  );
});

test('before anything is written, the API answers as it did, but for the jobs that are judged anew', async () => {
  const system = await justUpgraded();
  const judgedAnew = [
    ...Object.keys(BILLED_OTHERWISE),
    ...['running-overlap', 'paused-overlap', 'overlap-with-graders-due', 'restart-resolved-running'],
    ...['held-overlap', 'held-overlap-running', 'held-overlap-paused', 'held-idle'],
  ];
  // Their customer's balance counts what they have accrued.
  const changed = [...judgedAnew.map((id) => `/fine_tuning/jobs/${id}`), '/billing/customers/proj-1/balance'];
  await system.expectAnswers(answers.filter(({ path }) => !changed.includes(path)));
  for (const id of judgedAnew)
    expect((await system.job(id)).billing.charged, id).toBe(answerTo(`/fine_tuning/jobs/${id}`).billing.charged);
});

test('no settled bill, closed invoice or statement changes under reconciliation and audits', async () => {
  const system = await justUpgraded();
  await system.emptyQueues();
  await system.reconcileAt(SOON);
  const unchanged = (id) => {
    const { charged } = answerTo(`/fine_tuning/jobs/${id}`).billing;
    return [id, `settled ${charged}${id in BILLED_OTHERWISE ? ' earlier_rules' : ''}`];
  };
  await expectOutcomes(system, Object.fromEntries(settled.map(unchanged)));
  const flagged = (await system.attention()).filter(({ job_id }) => job_id in BILLED_OTHERWISE);
  const shown = flagged.map(async ({ job_id, amount }) => [
    job_id,
    [(await system.job(job_id)).billing.charged, amount],
  ]);
  expect(Object.fromEntries(await Promise.all(shown))).toEqual(BILLED_OTHERWISE);

  await system.reconcileAt('2026-04-03T01:00:00Z');
  const isLasting = ({ path }) =>
    path.startsWith('/billing/statement') || settled.some((id) => path.startsWith(`/billing/jobs/${id}/charges`));
  await system.expectAnswers(answers.filter(isLasting));
  for (const invoice of answerTo('/billing/invoices?limit=100').data)
    expect(await system.get(`/billing/invoices/${invoice.id}`)).toMatchObject(invoice);
  expect(system.errors).toEqual([]);
});

test('a settled job keeps its bill when a correction is sent again, and is billed anew after a new one', async () => {
  const system = await justUpgraded();
  const job_id = 'settled-and-corrected';
  const time = answerTo(`/fine_tuning/jobs/${job_id}`).finished_at;
  const correction = { type: 'step.completed', job_id, time, ...at(1, 2), duration_ms: 63 * 60_000, revision: 1 };
  expect(await system.post('/billing/events', [correction], deployment.keys.platform)).toMatchObject({ refused: [] });
  await system.reconcileAt(SOON);
  expect(await outcomeOf(system, job_id)).toBe('settled 205.00 earlier_rules');

  await system.send([{ ...correction, duration_ms: hours(0.5), revision: 2 }]);
  expect(await outcomeOf(system, job_id)).toBe('settled 150.00');
});

test('the first reconciliation bills what was held of ended jobs and is no longer in doubt', async () => {
  const system = await justUpgraded();
  await system.emptyQueues();
  await system.reconcileAt(SOON);
  // Only the job that waits for a price is due again.
  expect((await system.reconcile()).jobs_checked).toBe(1);
  await expectOutcomes(system, {
    'held-overlap': 'settled 300.00 clock_time',
    'held-idle': 'settled 200.00 clock_time',
    'held-totals': 'held 220.00 running_totals',
    'held-time': 'held 200.00 time',
    'unpriced-held': 'held 100.00 price',
    'shared-id-held': 'held 100.00 shared_id',
  });
});

test('an audit does the same for a held job that is paused, without waiting for its next event', async () => {
  const system = await justUpgraded();
  expect(await system.post('/billing/jobs/held-overlap-paused/audit')).toMatchObject({ charges_made: 1 });
  expect(await outcomeOf(system, 'held-overlap-paused')).toBe('open 300.00 clock_time');
});

test('what a crash left in an outbox is sent once', async () => {
  const system = await justUpgraded();
  await system.emptyQueues();
  await system.reconcileAt(deployment.now);
  await expectOutcomes(system, {
    'outbox-with-a-charge': 'settled 110.00',
    'outbox-with-graders': 'settled 102.00',
    'overlap-with-graders-due': 'settled 112.00 clock_time',
  });
  expect(system.sent.commands).toMatchObject([{ command: 'pause', job_id: 'outbox-with-a-pause' }]);
  const webhook = new Webhook(deployment.webhookSecret);
  const sent = system.webhooks.map(({ body, headers }) => webhook.verify(body, headers));
  expect(new Set(sent.map(({ id }) => id)).size).toBe(sent.length);
  expect(sent.filter(({ type }) => type === 'charge.created')).toHaveLength(3);
  expect(sent.filter(({ type }) => type === 'spend_limit.reached')).toHaveLength(1);
});

test("running and paused jobs carry on to the right bills, and operators' decisions hold", async () => {
  const system = await justUpgraded();
  await system.emptyQueues();
  const resume = (id) => system.request('POST', `/fine_tuning/jobs/${id}/resume`);
  const paused = ['job-limit', 'project-limit', 'customer-limit', 'balance'].map((by) => `paused-by-${by}`);
  for (const id of paused) expect((await resume(id)).body.error?.code, id).toBe('spend_limit_reached');
  for (const owner of ['jobs/paused-by-job-limit', 'projects/limited-project', 'customers/limited'])
    await system.post(`/billing/${owner}/spend_limit`, { amount: '1000.00' });
  const credit = { id: 'more', customer_id: 'low-balance', amount: '650.00', kind: 'prepaid', note: 'More' };
  await system.post('/billing/credits', credit);
  for (const id of [...paused, 'paused-by-customer']) expect((await resume(id)).status, id).toBe(200);

  const later = released('later-events');
  const byWorker = later.filter(({ job_id }) => job_id === 'with-a-job-key');
  await sendInTime(
    system,
    later.filter((event) => !byWorker.includes(event)),
  );
  expect(await system.post('/billing/events', byWorker, deployment.keys.job)).toMatchObject({ refused: [] });
  await system.reconcileAt('2026-03-10T15:00:00Z');

  // Most of them have trained for one more hour, at $100.
  const expected = {
    'running-overlap': 'settled 210.00 clock_time',
    'paused-overlap': 'settled 210.00 clock_time',
    'held-overlap-running': 'settled 400.00 clock_time',
    'held-overlap-paused': 'settled 400.00 clock_time',
    'overlap-as-reported-running': 'settled 700.00',
    'overlap-by-clock-running': 'settled 400.00',
    'overlap-written-off-running': 'settled 100.00',
    'idle-as-reported-running': 'settled 500.00',
    'idle-by-clock-running': 'settled 300.00',
    'idle-written-off-running': 'settled 100.00',
    'time-as-reported-paused': 'settled 500.00',
    'time-by-clock-paused': 'settled 500.00',
    'time-written-off-paused': 'settled 100.00',
    // Five more minutes, and a thirteenth total of 130 runs at $1.
    'totals-as-reported-running': 'settled 1018.33',
    // Of that total only 10 runs are new, and the write-off does not cover the 120 that it repeats.
    'totals-written-off-running': 'held 118.33 running_totals',
    'left-out-as-reported-paused': 'settled 500.00',
    'left-out-written-off-paused': 'settled 200.00',
    'unpriced-written-off-running': 'settled 200.00',
    // This flag was resolved without a price, and so is shown once more, with one.
    'restart-resolved-running': 'settled 200.00 start_from_nothing',
    'short-steps-resolved-running': 'settled 0.50 short_steps',
    // 500 steps, each with $1 of time and $0.28 of tokens.
    long: 'settled 640.00',
    ...Object.fromEntries([...paused, 'paused-by-customer'].map((id) => [id, 'settled 400.00'])),
    'running-under-a-limit': 'settled 300.00',
    'with-a-job-key': 'settled 220.00',
    // Two hours on H100s at $48 and one on B200s at $88, each with $2 of tokens and $2 of runs.
    'on-named-nodes': 'settled 196.00',
  };
  expect(new Set(later.map(({ job_id }) => job_id))).toEqual(new Set(Object.keys(expected)));
  await expectOutcomes(system, expected);
  expect((await system.get('/billing/customers/low-balance/balance')).available).toBe('600.00');
  expect(system.errors).toEqual([]);
});

test.each([
  ['overlap-as-reported-running', '700.00'],
  ['overlap-written-off-running', '100.00'],
  ['idle-as-reported-running', '500.00'],
])('the decision on %s does not cover a later misreport', async (job_id, charged) => {
  const system = await justUpgraded();
  const from = at(1, answerTo(`/fine_tuning/jobs/${job_id}`).current_step);
  const end = at(2, from.step + 1);
  await sendInTime(system, [
    { type: 'attempt.started', job_id, time: NOW_SECONDS, attempt: 2, from },
    { type: 'step.completed', job_id, time: NOW_SECONDS + 3600, ...end, duration_ms: hours(2) },
    { type: 'job.succeeded', job_id, time: NOW_SECONDS + 3600, checkpoint: end },
  ]);
  expect(await outcomeOf(system, job_id)).toBe(`settled ${charged} clock_time`);
});

test('a line that was written off stays so once it has a price, and one that was held is billed', async () => {
  const system = await justUpgraded();
  const graders = { 'house-judge': [{ from: '2026-01-01', prompt: '3', cached: '1', completion: '9' }] };
  await system.post('/billing/prices', { id: 'judge', note: 'After the upgrade', prices: { graders } });
  await sendInTime(
    system,
    released('later-events').filter(({ job_id }) => job_id.startsWith('unpriced')),
  );
  await system.reconcileAt('2026-03-10T15:00:00Z');
  await expectOutcomes(system, {
    'unpriced-held': 'settled 103.00',
    'unpriced-written-off': 'settled 100.00',
    'unpriced-written-off-running': 'settled 200.00',
  });
});

test.each([
  ['settled-small-excess', 'bill_as_reported', '200.00'],
  ['settled-small-excess', 'write_off', '190.00'],
  ['settled-nine-totals', 'bill_as_reported', '540.00'],
  ['settled-nine-totals', 'write_off', '180.00'],
])('resolving %s with %s makes its bill %s', async (id, action, charged) => {
  const system = await justUpgraded();
  await system.post(`/billing/jobs/${id}/resolve`, { id: 'after', note: 'After the upgrade', action });
  expect(await outcomeOf(system, id)).toBe(`settled ${charged}`);
});

test("every job's statement adds up to its bill, and the long job's snapshot is made anew", async () => {
  const system = await justUpgraded();
  const cents = (amount) => BigInt(amount.replace('.', ''));
  for (const { jobId } of records) {
    const { timeline } = await system.get(`/billing/jobs/${jobId}/statement`);
    const { billing } = await system.job(jobId);
    for (const figure of ['charged', 'accrued']) {
      const sum = timeline.reduce((total, stretch) => total + cents(stretch[figure]), 0n);
      expect.soft(sum, `${jobId} ${figure}`).toBe(cents(billing[figure]));
    }
  }
  await sendInTime(
    system,
    released('later-events').filter(({ job_id }) => job_id === 'long'),
  );
  for (const sk of ['snapshot', 'outline'])
    expect(system.services.table.peek({ pk: 'job#long', sk }).format, sk).not.toBe('2');
});

test("a running job keeps format 2's one discount, also for a grader that it first uses now", async () => {
  const system = await inMemoryApi();
  const job = aJob().starts().trains(hours(1));
  await system.send(job.news());
  const { table } = system.services;
  const item = table.peek({ pk: 'job#job', sk: 'record' });
  const { state, ...listing } = JSON.parse(item.data);
  for (const price of Object.values(state.prices.byMeter)) price.discountPercent = '10';
  state.prices.discountPercent = '10';
  const data = JSON.stringify({ ...records.find(({ open }) => open), ...listing, state, quiet: null, watermark: null });
  await table.put({ ...item, format: '2', data }, { attribute: 'version', equals: item.version });

  await system.send(job.trains(hours(1), tokens('gpt-4.1', 5_000_000)).succeeds().news());
  await system.reconcile();
  expect((await system.job('job')).billing.charged).toBe('189.00');
});
