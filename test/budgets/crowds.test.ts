import { expect, test } from 'vitest';
import { withoutFailure } from '../support/crowd.ts';
import { anArrayOfJobs, STEP_DOLLARS, startedJobs } from './array-job.ts';

test('a thousand jobs under one limit report their first step at once, with few writes and no hot partition', async () => {
  const jobs = await startedJobs(1000, 'limit', 300);
  const first = withoutFailure(await jobs.takeAStep());
  expect(first['writes each']).toBeLessThanOrEqual(5);
  expect(first["a partition's write units a second"]).toBeLessThanOrEqual(1000);
  // Each job was given a quiet window, so that its next step writes only itself.
  expect(withoutFailure(await jobs.takeAStep())['writes each']).toBe(1);
  expect(await jobs.office.get('/billing/projects/proj-1/spend_limit')).toMatchObject({ spend: '20000.00' });
});

test.each([
  ['limit', 2.5, {}],
  ['both', 4.3, {}],
  ['limit', 2.2, { crashChance: 0.002, seed: 1 }],
  ['balance', 3.5, { crashChance: 0.002, seed: 2 }],
  ['both', 6, { crashChance: 0.002, indexLagMs: 500, seed: 3 }],
])('a crowd stops under a %s of %d steps each, with %j', async (budget, steps, weather) => {
  const count = 100;
  const jobs = await startedJobs(count, budget, steps, weather);
  let crashes = 0;
  for (let step = 1; jobs.running().length > 0; step++) {
    expect(step).toBeLessThan(2 * steps + 2);
    const outcome = await jobs.takeAStep();
    withoutFailure(outcome);
    crashes += outcome.crashes;
  }
  expect(crashes > 0).toBe('crashChance' in weather);
  expect(jobs.spent()).toBeLessThanOrEqual(jobs.limit);
  expect(jobs.spent()).toBeGreaterThanOrEqual(jobs.limit - count * STEP_DOLLARS);
  await jobs.office.reconcile();
  const limit = await jobs.office.get('/billing/projects/proj-1/spend_limit');
  expect(limit).toMatchObject({ spend: `${jobs.spent()}.00`, reserved: '0.00' });
  expect(await jobs.office.attention()).toEqual([]);
});

test('when a crowd finds its limit too small, one invocation recalls the jobs and the others do not', async () => {
  const first = withoutFailure(await (await startedJobs(300, 'limit', 2.5)).takeAStep());
  expect(first['requests each']).toBeLessThan(100);
});

test.each([{}, { crashChance: 0.002 }])(
  'of a crowd that asks at once, as many are authorized as fit, with %j',
  async (weather) => {
    const jobs = await anArrayOfJobs(200, 'balance', 3, weather);
    const outcome = await jobs.areAuthorized(100);
    withoutFailure(outcome);
    expect(outcome.answers.filter(({ allowed }) => allowed)).toHaveLength(60);
    expect(await jobs.office.get('/billing/customers/acme/balance')).toMatchObject({ set_aside: '6000.00' });
  },
);
