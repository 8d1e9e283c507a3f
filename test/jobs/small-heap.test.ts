import { expect, test } from 'vitest';
import { inSmallHeap } from '../bench/long-jobs.ts';

const RIGHT = { state: 'settled', isRight: true, findings: [] };

test.each([
  [10_000, 100],
  [100_000, 0],
])('%i steps with %i restarts settle in one go and audit clean, in a 256 MB heap', async (steps, restarts) => {
  expect(await inSmallHeap('settle-at-once.ts', steps, restarts)).toMatchObject(RIGHT);
});

test('1,000 pauses in 30,000 steps wait for an early step, and are each charged once it comes, in a 256 MB heap', async () => {
  expect(await inSmallHeap('stuck-pauses.ts', 30_000, 1000)).toMatchObject({
    before: { state: 'waiting', charged: '0.00', missing: ['step 3 of attempt 1'] },
    ...RIGHT,
  });
});
