import { expect, test } from 'vitest';
import { postForInvoicing } from '../../lib/accounts/ledger/post.ts';
import { reconcileNow } from '../../lib/operations/reconcile.ts';
import { aCharge } from '../invoices/office.ts';
import { inMemorySystem, sqsEvent } from '../support/in-memory.ts';
import { aJob, days, hours, minutes } from '../support/story.ts';

async function withWaitingJobs(count) {
  const system = inMemorySystem();
  // A deployment's first run also looks for jobs of earlier versions.
  await system.reconcile();
  for (let number = 0; number < count; number++) {
    await system.send([aJob(`job-${number}`).trains(hours(1)).trains(hours(1)).succeeds().events.toSpliced(1, 1)]);
  }
  return system;
}

/** A charge on a day that is over has that day to be summed. */
const makeCustomerDue = ({ services }) => postForInvoicing(services, aCharge('billed', '2026-01-10', '1.00'));

test('the schedule shares its work out in bounded messages, which are safe to run twice at once', async () => {
  const system = await withWaitingJobs(60);
  await makeCustomerDue(system);
  system.wait(days(1));
  await system.invoke('reconcile', {});
  expect(system.sent.rechecks.map(({ due }) => due.length)).toEqual([1, 25, 25, 10]);

  await Promise.all([1, 2].map(() => system.invoke('recheck', sqsEvent(system.sent.rechecks), 600)));
  expect(system.counts).toMatchObject({ ChargesMade: 60, ReconcileRuns: 1 });
  expect(await system.reconcile()).toMatchObject({ jobs_checked: 0, charges_made: 0 });
});

test('a stalled recheck is sent ten copies in a day, and once it runs, work that is still due is queued at once', async () => {
  const system = await withWaitingJobs(1);
  const copies = () => system.sent.rechecks.filter(({ due }) => due[0].id === 'job-0').length;
  for (let run = 0; run < 288; run++) {
    await system.invoke('reconcile', {});
    system.wait(minutes(5));
  }
  expect(copies()).toBe(10);

  const tooFewSeconds = 30;
  await system.invoke('recheck', sqsEvent(system.sent.rechecks.splice(0)), tooFewSeconds);
  await system.invoke('reconcile', {});
  expect(copies()).toBe(1);
});

test('a request that runs out of time queues the rest', async () => {
  const system = await withWaitingJobs(30);
  await makeCustomerDue(system);
  let calls = 0;
  expect(await reconcileNow(system.services, () => (calls++ < 10 ? 29_000 : 0))).toMatchObject({
    jobs_checked: 10,
    queued: 21,
  });
  expect(system.sent.rechecks.map(({ due }) => due.length)).toEqual([1, 20]);
});

test('one broken job is named, and does not stop the rest', async () => {
  const system = await withWaitingJobs(3);
  const { table } = system.services;
  table.overwrite({ ...table.peek({ pk: 'job#job-1', sk: 'record' }), format: '99' });
  system.wait(days(1));
  expect(await system.reconcile()).toMatchObject({ charges_made: 2, failed: ['job-1'] });
  expect(system.errors).toMatchObject([{ job_id: 'job-1', error: { message: expect.stringContaining('format 99') } }]);
  expect(system.counts.ReconcileFailures).toBe(1);
});

test('a job that has waited a moment raises no alarm, and one that has waited long does', async () => {
  const system = await withWaitingJobs(2);
  await system.invoke('reconcile', {});
  expect(system.counts).toMatchObject({ JobsWaiting: 0, JobsHeld: 0 });
  system.wait(minutes(15));
  await system.invoke('reconcile', {});
  expect(system.counts.JobsWaiting).toBe(2);
});

test('a job that is training costs reconciliation nothing', async () => {
  const system = inMemorySystem({ now: '2026-01-05T02:00:00Z' });
  await system.send(aJob().trains(hours(1)).events);
  expect((await system.reconcile()).jobs_checked).toBe(0);
});
