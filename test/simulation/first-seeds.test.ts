import { test } from 'vitest';
import { simulateBooks } from './books/index.ts';
import { simulate } from './run.ts';
import { simulateRunningJob } from './running-jobs.ts';
import { simulateTopUps } from './top-ups.ts';

/* A quick sample of simulation.test.ts. */
test.each([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])('npm run simulate -- --seed %i breaks no invariant', (seed) =>
  simulate(seed),
);

test.each([0, 1, 2, 3, 4, 5])("the customers' books of seed %i break no invariant", (seed) => simulateBooks(seed));

test.each([0, 1, 2, 3])('the running job of seed %i breaks no invariant', (seed) => simulateRunningJob(seed));

test.each([0, 1, 2])('the top-ups of seed %i break no invariant', (seed) => simulateTopUps(seed));
