import { fork } from 'node:child_process';
import { once } from 'node:events';
import { startTableEngine } from '../../lib/local/table-engine.ts';

/** dynalite in a process of its own, so that it takes no time from the code that is being timed. */
export async function forkTableEngine() {
  const child = fork(import.meta.filename);
  const [endpoint] = await once(child, 'message');
  return { endpoint, stop: () => child.disconnect() };
}

export async function withEngine(measure) {
  const engine = await forkTableEngine();
  return measure(engine.endpoint).finally(engine.stop);
}

if (import.meta.main) {
  process.on('disconnect', () => process.exit());
  process.send((await startTableEngine()).endpoint);
}
