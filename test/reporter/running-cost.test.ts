import { expect, test } from 'vitest';
import { monthOfJob } from '../bench/aws-bill.ts';

test('a job with four-minute steps costs under 5 cents a month', async () => {
  const month = await monthOfJob({ validatesEvery: 10, savesEvery: 10 }, 1);
  // One for each step, validation and checkpoint.
  expect(month['requests a step']).toBeCloseTo(1.2, 1);
  expect(month.cents).toBeLessThan(5);
});
