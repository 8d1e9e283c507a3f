import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { newCustomer } from '../journal/customer.ts';
import { aJob, at, minutes } from '../support/story.ts';

const MIDNIGHT = Date.UTC(2026, 0, 6);

/** A prepaid customer's job does $10 steps from 22:00, on a platform that obeys. No reconciliation runs meanwhile. */
async function trainsOverMidnight(...grants) {
  const api = await inMemoryApi({ now: '2026-01-05T22:00:00Z' });
  await api.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'], payment: 'prepaid' });
  for (const [index, grant] of grants.entries())
    await api.post('/billing/credits', { id: `grant-${index}`, customer_id: 'acme', note: '', ...grant });
  const job = aJob()
    .waits(minutes(22 * 60))
    .starts();
  await api.send(job.news());
  let steps = 0;
  for (let isLast = false; !isLast && steps < 100; ) {
    isLast = api.sent.commands.length > 0;
    api.wait(minutes(6));
    job.trains(minutes(6));
    steps++;
    await api.send((isLast ? job.pauses(at(1, steps)) : job).news());
  }
  const stoppedAt = api.services.now();
  api.wait(minutes(60));
  await api.reconcile();
  return { api, steps, stoppedAt, balance: await api.get('/billing/customers/acme/balance') };
}

test('a job whose only credit is about to expire is paused in time, and that credit pays for all its work', async () => {
  const { api, steps, stoppedAt, balance } = await trainsOverMidnight({ amount: '5000', expires_on: '2026-01-06' });
  expect(MIDNIGHT - stoppedAt).toBe(minutes(6));
  expect(balance).toMatchObject({ available: '0.00', not_in_force: `${5000 - 10 * steps}.00` });
  expect(await api.attention()).toEqual([]);
});

test('a job trains on past an expiry, and then stops within the credit that is left', async () => {
  const { api, steps, balance } = await trainsOverMidnight(
    { amount: '5000', expires_on: '2026-01-06' },
    { amount: '105' },
  );
  // Nineteen steps end before midnight, and ten more fit in $105.
  expect(steps).toBe(29);
  expect(balance.available).toBe('5.00');
  expect(await api.attention()).toEqual([]);
});

test('a grant that begins at midnight takes over from one that expires then', async () => {
  const { steps, balance } = await trainsOverMidnight(
    { amount: '300', expires_on: '2026-01-06' },
    { amount: '105', starts_on: '2026-01-06', repeat: 'monthly' },
  );
  expect([steps, balance.available]).toEqual([29, '5.00']);
});

test('work that an expired grant paid for may be done again when it is lost, and frees nothing for other jobs', async () => {
  const acme = await newCustomer('prepaid');
  await acme.grant('trial', '900', { expires_on: '2026-01-06' });
  const job = aJob('long', { project_id: 'acme' }).starts();
  for (let step = 0; step < 5; step++) job.trains(minutes(60));
  acme.setTime('2026-01-05T05:00:00Z');
  await acme.send(job.news());
  await acme.grant('cash', '200', { kind: 'prepaid' });
  await acme.reconcileAt('2026-01-06T00:05:00Z');
  await acme.send(
    job
      .waits(minutes(19 * 60 + 4))
      .crashes(null)
      .restartsFrom(null)
      .news(),
  );
  expect(await acme.balance()).toMatchObject({ accrued: '-500.00', set_aside: '500.00', available: '700.00' });
  expect(await acme.post('/billing/authorize', { project_id: 'acme' })).toMatchObject({ available: '200.00' });
  expect(acme.sent.commands).toEqual([]);

  await acme.send(job.fails(null).news());
  expect(await acme.balance()).toMatchObject({ set_aside: '0.00', available: '200.00' });
});

test('a refund of work that an expired grant paid for is not available, not even before its credit note', async () => {
  const acme = await newCustomer('prepaid');
  await acme.grant('trial', '500', { expires_on: '2026-01-10' });
  await acme.runs('job', '2026-01-05', 300);
  await acme.closeThrough('2026-01');
  await acme.post('/billing/jobs/job/refund', { id: 'refund', amount: '300', note: 'Sorry' });
  expect((await acme.balance()).available).toBe('0.00');
  await acme.reconcile();
  expect((await acme.balance()).available).toBe('0.00');
});

test("a refund of the last month's work leaves this month's allowance as it is, before that month has closed", async () => {
  const acme = await newCustomer('prepaid');
  await acme.grant('free', '150', { repeat: 'monthly' });
  await acme.runs('january', '2026-01-05', 100);
  await acme.closeThrough('2026-01');
  await acme.runs('february', '2026-02-05', 100);
  acme.setTime('2026-03-01T06:00:00Z');
  await acme.post('/billing/jobs/february/refund', { id: 'refund', amount: '100', note: 'Sorry' });
  expect((await acme.balance()).available).toBe('150.00');
  await acme.reconcile();
  expect((await acme.balance()).available).toBe('150.00');
});

test('the first reconciliation after an expiry charges a running job, though nothing else is due for that job', async () => {
  const acme = await newCustomer('prepaid');
  await acme.grant('trial', '900', { expires_on: '2026-01-06' });
  await acme.grant('cash', '400', { kind: 'prepaid' });
  acme.setTime('2026-01-05T23:00:00Z');
  await acme.send(
    aJob('long', { project_id: 'acme' })
      .waits(minutes(22 * 60))
      .starts()
      .trains(minutes(60))
      .news(),
  );
  await acme.reconcile();
  await acme.reconcileAt('2026-01-06T00:05:00Z');
  expect(await acme.charges('long')).toMatchObject([{ reason: 'period_end', amount: '100.00' }]);
  expect(await acme.balance()).toMatchObject({ available: '400.00', accrued: '0.00' });
});
