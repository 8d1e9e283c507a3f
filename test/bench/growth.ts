import { capacityMeter, metered } from '../support/capacity.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { longJob } from '../support/long-job.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';

/** The capacity that one job's whole log takes for each event, in batches of `batchSize`. */
export async function capacityPerEvent({ steps, restarts, order, limited, batchSize = 1 }) {
  const random = seeded(steps);
  const { events, keptSeconds } = longJob(random, {
    jobId: 'job',
    steps,
    restarts,
    created: limited && { spend_limit: '9000000.00' },
  });
  const meter = capacityMeter();
  const system = inMemorySystem({ table: metered(memoryTable(), meter) });
  await system.send(
    { 'in order': events, shuffled: random.shuffled(events), reversed: events.toReversed() }[order],
    batchSize,
  );
  const used = meter.takePer(events.length);

  const { billing, usage_metrics } = await system.job('job');
  if (billing.state !== 'settled' || usage_metrics.training_time_seconds !== keptSeconds)
    throw new Error('The job was billed wrongly.');
  return used;
}

/** Cost per event as a job grows tenfold, one event to a batch: the dearest way for a job to arrive. */
export async function growth() {
  const rows = {};
  for (const [order, limited] of [['in order'], ['in order', true], ['shuffled', true], ['reversed', true]]) {
    const small = await capacityPerEvent({ steps: 1000, restarts: 10, order, limited });
    const large = await capacityPerEvent({ steps: 10_000, restarts: 100, order, limited });
    rows[`${order}${limited ? ', with a spend limit' : ''}`] = {
      '1,000 steps, µ$': small.microdollars,
      '10,000 steps, µ$': large.microdollars,
      'write units': large.writeUnits,
      'read units': large.readUnits,
      ratio: large.microdollars / small.microdollars,
    };
  }
  return rows;
}
