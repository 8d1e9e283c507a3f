import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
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
