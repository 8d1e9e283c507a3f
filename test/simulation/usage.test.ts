import { test } from 'vitest';
import { simulateUsage } from './usage.ts';

test.each([0, 1, 2, 15])('usage outside jobs is counted once under the faults of seed %i', (seed) =>
  simulateUsage(seed),
);
