import { expect, test } from 'vitest';
import { correctOnPaper } from './books/paper-history.ts';

const SEEDS = 3000;

test('after a correction, a customer stands where they would have stood had the invoice been right', async () => {
  let strict = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const { figures } = await correctOnPaper(seed).catch((cause) => {
      throw new Error(`Replay with: npm run simulate -- --seed ${seed}`, { cause });
    });
    strict += figures.strictOnPaper;
  }
  expect(strict, 'most histories are compared account by account').toBeGreaterThan(0.8 * SEEDS);
});
