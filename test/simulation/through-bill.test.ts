import { test } from 'vitest';
import { billHonestJob, billMisreportedJob, KINDS } from './through-bill.ts';

function replayable(check, seed) {
  try {
    check(seed);
  } catch (cause) {
    throw new Error(`Replay with: npm run simulate -- --seed ${seed}`, { cause });
  }
}

test('an honest job, however awkward, is billed exactly, with no flag and no hold', () => {
  for (let seed = 0; seed < 1500; seed++) replayable(billHonestJob, seed);
});

test.each(KINDS)('%s: the bill is right, or lower and flagged, and right once cured', (kind) => {
  for (let turn = 0; turn < 12; turn++) replayable(billMisreportedJob, KINDS.indexOf(kind) + turn * KINDS.length);
});
