import { DAY_MS } from '../../lib/core/time.ts';
import { someTraits } from '../support/platform/traits.ts';
import { simulateJob } from '../support/platform.ts';
import { PROJECTS } from './finance.ts';
import { kindsUnder, misreportedJob } from './misreports/index.ts';
import { START_MS } from './weather.ts';

/** The jobs of one run. Those that are misreported have a `misreport`, which names the kind. */
export function someJobs(random, tariff) {
  const kinds = kindsUnder(tariff);
  const misreportChance = kinds.length > 0 ? random.pick([0, 0.6]) : 0;
  return Array.from({ length: random.int(1, 5) }, (_, index) => {
    const options = {
      jobId: `job-${index}`,
      tariff,
      projectId: random.pick(PROJECTS),
      startMs: START_MS + random.int(-DAY_MS, DAY_MS),
      // Only a long job is read from a snapshot.
      burst: random.chance(0.06) ? 100 : 4,
      spendLimit: random.chance(0.2) ? String(random.int(1, 300)) : undefined,
    };
    return random.chance(misreportChance)
      ? misreportedJob(random, random.pick(kinds), options)
      : simulateJob(random, { ...options, traits: someTraits(random, tariff) });
  });
}

/** Packs the jobs' events into messages of up to `most`: in the order in which they happened, reversed or shuffled. */
export function messagesOf(random, logs, most) {
  const left = logs.map((events) => [...events]);
  const turns = random.shuffled(left.flatMap((events) => events.map(() => events)));
  const inOrder = turns.map((events) => events.shift());
  const events = random.pick([inOrder, inOrder, inOrder.toReversed(), random.shuffled(inOrder)]);
  const messages = [];
  while (events.length > 0) messages.push(events.splice(0, random.int(1, most)));
  return messages;
}
