import assert from 'node:assert/strict';
import { ledgerCharges } from '../../lib/accounts/ledger/ledger.ts';
import { isActive } from '../../lib/core/settlement/status.ts';
import { viewJob } from '../../lib/jobs/read.ts';
import { storedCharges } from '../../lib/jobs/store/charges.ts';
import { readEvents } from '../../lib/jobs/store/events.ts';
import { readRecord } from '../../lib/jobs/store/records.ts';
import { attentionItems } from '../../lib/operations/attention.ts';
import { payerOf } from '../support/platform/tariffs.ts';
import { assertBilledRight, assertUnflagged, flagsOf, unitsIn } from '../support/truth.ts';
import { assertAccountedFor } from './accounted.ts';

const END_OF_TIME = 9_999_999_999;
const byId = (a, b) => (a.id < b.id ? -1 : 1);

export function ledgerOf({ table }, customerId) {
  return Array.fromAsync(ledgerCharges(table, customerId, 0, END_OF_TIME));
}

/** The job is billed as the platform counted it, its charges are all in the ledger, and a limit has had its pause. */
export async function assertJobRight(services, world, { jobId, projectId, tariff, truth }) {
  const record = (await readRecord(services.table, jobId)).data;
  const view = await viewJob(services, record);
  const charges = await Array.fromAsync(storedCharges(services.table, jobId));
  assertBilledRight(view.job, charges, truth);

  const posted = (await ledgerOf(services, payerOf(tariff, projectId))).filter(({ job_id }) => job_id === jobId);
  assert.deepEqual(posted.sort(byId), charges.sort(byId), "the ledger holds the job's charges");

  const limit = view.job.billing.spend_limit;
  if (limit === null || !isActive(truth.status)) return;
  const spend = unitsIn(view.job.billing.charged) + unitsIn(view.job.billing.accrued);
  if (spend < unitsIn(limit)) return;
  assert.ok(
    world.queues.commands.some(({ body }) => JSON.parse(body).job_id === jobId),
    'a job at its limit is told to pause',
  );
}

/** A job as the API shows it, its charges, and all that tells an operator of a doubt about it. */
export async function billOf(services, jobId) {
  const view = await viewJob(services, (await readRecord(services.table, jobId)).data);
  assertAccountedFor(await readEvents(services.table, jobId), view);
  const { job } = view;
  const charges = await Array.fromAsync(storedCharges(services.table, jobId));
  const items = (await Array.fromAsync(attentionItems(services))).filter(({ job_id }) => job_id === jobId);
  const flags = flagsOf(
    job,
    items.map(({ kind, reason }) => `${kind}: ${reason}`),
  );
  // These jobs' logs are fixed beforehand, so they pass their limits and obey no command. That says nothing of a bill.
  const isOfItsLimit = (flag) => job.billing.spend_limit !== null && /has been passed by|asked to pause/.test(flag);
  return { job, charges, flags: flags.filter((flag) => !isOfItsLimit(flag)) };
}

export async function assertJobUnflagged(services, { jobId, truth }) {
  const { flags } = await billOf(services, jobId);
  // A log that stops while the job runs is a silence, and is rightly flagged as one.
  assertUnflagged(
    flags.filter((flag) => !(isActive(truth.status) && flag.startsWith('silent'))),
    truth,
  );
}

/** True where the record itself asks to be settled again by reconciliation, after a write that was retried or repeated. */
export async function awaitsRecheck({ table }, jobId) {
  const { check, dueAt } = (await readRecord(table, jobId)).data.schedule;
  return check === 'stale' && dueAt === 0;
}

/** A job that lacks events may be short of the truth, but not stuck without a word. */
export async function assertNothingStuckQuietly(services, jobs) {
  const attention = await Array.fromAsync(attentionItems(services));
  for (const { jobId } of jobs) {
    const stored = await readRecord(services.table, jobId);
    if (!stored) continue;
    const { job } = await viewJob(services, stored.data);
    const kinds = attention.filter(({ job_id }) => job_id === jobId).map(({ kind }) => kind);
    const { state } = job.billing;
    if (state === 'waiting' || state === 'held')
      assert.ok(kinds.includes(state), `${jobId} is ${state} and not on the attention list`);
    else if (isActive(job.status))
      assert.ok(kinds.includes('silent'), `${jobId} is silent and not on the attention list`);
    else if (job.status !== 'paused') assert.equal(state, 'settled', `${jobId} has ended and is not settled`);
  }
}

export async function assertAllAudited({ table, now }, jobs) {
  const mismatches = (await Array.fromAsync(attentionItems({ table, now }))).filter(({ kind }) => kind === 'mismatch');
  assert.deepEqual(mismatches, []);
  for (const { jobId, truth, misreport, cure } of jobs) {
    const { schedule, outbox } = (await readRecord(table, jobId)).data;
    const { audited, dueAt } = schedule;
    assert.deepEqual(outbox, [], `${jobId} has messages left in its outbox`);
    if (truth.isFinal && (!misreport || cure))
      assert.deepEqual({ audited, dueAt }, { audited: true, dueAt: null }, `${jobId} is not audited and at rest`);
  }
}
