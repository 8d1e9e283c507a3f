import { expect, test } from 'vitest';
import { simulateRemedies } from './remedies.ts';

test('remedies that race with events and with closing are each carried out once, and every month ties out', async () => {
  let [remedies, tiedOut] = [0, 0];
  for (let seed = 0; seed < 12; seed++) {
    const { figures } = await simulateRemedies(seed).catch((cause) => {
      throw new Error(`Replay with: npm run simulate -- --seed ${seed}`, { cause });
    });
    remedies += figures.remedies;
    tiedOut += figures.tiedOut;
  }
  expect(remedies).toBeGreaterThan(20);
  expect(tiedOut).toBeGreaterThan(3);
});
