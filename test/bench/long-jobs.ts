import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { withEngine } from './engine.ts';

/** Runs a script of this folder in a heap of 256 MB, and gives what it prints. */
export async function inSmallHeap(script, ...args) {
  const command = ['--max-old-space-size=256', join(import.meta.dirname, script), ...args];
  return JSON.parse((await promisify(execFile)(process.execPath, command)).stdout);
}

/** The most work that one job can ask of one invocation. */
export async function longJobs() {
  const runs = await withEngine(async (endpoint) => ({
    '10,000 steps, 100 restarts': await inSmallHeap('settle-at-once.ts', 10_000, 100, endpoint),
    '100,000 steps': await inSmallHeap('settle-at-once.ts', 100_000, 0, endpoint),
    '30,000 steps, 1,000 pauses that waited': await inSmallHeap('stuck-pauses.ts', 30_000, 1000),
  }));
  return Object.fromEntries(
    Object.entries(runs).map(([name, { isRight, settleMs, auditMs, peakMb }]) => {
      if (!isRight) throw new Error('The job was billed wrongly.');
      return [name, { settleMs, auditMs, peakMb }];
    }),
  );
}
