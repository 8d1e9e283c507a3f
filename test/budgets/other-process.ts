import { setImmediate } from 'node:timers/promises';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { seeded } from '../support/random.ts';

/** Another process on the same table, which runs `intrude` before its call of this number. */
export async function processOn({ services }, callNumber, intrude) {
  let calls = -Infinity;
  let intrusion = Promise.resolve();
  const interrupted = Object.entries(services.table).map(([name, call]) => [
    name,
    async (...asked) => {
      if (calls++ === callNumber) intrusion = intrude();
      await intrusion;
      return call(...asked);
    },
  ]);
  const api = await inMemoryApi({ table: Object.fromEntries(interrupted) });
  Object.assign(api.services, { settings: services.settings, now: services.now, random: seeded(2).next });
  calls = 0;
  return api;
}

/** Does `work` in a process that is killed before its call of this number. False if it made fewer calls. */
export async function isKilledAt(api, callNumber, work) {
  const killed = Promise.withResolvers();
  const doomed = await processOn(api, callNumber, () => new Promise(() => killed.resolve(true)));
  const isKilled = await Promise.race([killed.promise, work(doomed).then(() => false)]);
  // The calls that it had already made still arrive.
  await setImmediate();
  return isKilled;
}
