import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { trainUntilPaused } from './fleet.ts';

test.each([1300, 1700, 100, 36_999])(
  'the parts of a second in steps of %i ms do not carry a job past its limit',
  async (ms) => {
    const passed = [];
    for (let cents = 0; cents < 12; cents++) {
      const limit = (Math.ceil((5 * ms) / 360) + 3 + cents) / 100;
      const { spent } = await trainUntilPaused(await inMemoryApi(), [ms], {
        created: { spend_limit: limit.toFixed(2) },
      });
      if (spent > limit) passed.push({ limit, spent });
    }
    expect(passed).toEqual([]);
  },
);
