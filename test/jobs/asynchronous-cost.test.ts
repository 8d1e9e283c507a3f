import { expect, test } from 'vitest';
import { costOfAsynchronousStep } from '../bench/asynchronous.ts';

const STEADY_STEP_MICRODOLLARS = 0.77;

test.each(['gaps', 'stragglers', 'early starts'])(
  'a step of a long asynchronous job with %s costs no more than twice a steady one',
  async (shape) => {
    const { microdollars } = await costOfAsynchronousStep({ shape, steps: 3000, limited: true });
    expect(microdollars).toBeLessThan(2 * STEADY_STEP_MICRODOLLARS);
  },
);
