import { expect, test } from 'vitest';
import { capacityPerEvent } from '../bench/growth.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { longJob } from '../support/long-job.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';
import { billOf } from '../support/story.ts';

async function runningJob(steps, restarts) {
  const meter = capacityMeter();
  const system = inMemorySystem({ table: metered(memoryTable(), meter) });
  const events = longJob(seeded(1), { jobId: 'job', steps, restarts }).events.slice(0, -1);
  await system.send(events, 10);
  meter.takePer(1);
  return { system, meter, events };
}

test.each([
  ['in order', false],
  ['shuffled', false],
  ['in order', true],
  ['shuffled', true],
])('a step takes about one write unit, in a job of any size (%s, spend limit: %s)', async (order, limited) => {
  const small = await capacityPerEvent({ steps: 300, restarts: 3, order, limited });
  const large = await capacityPerEvent({ steps: 3000, restarts: 30, order, limited });
  expect(large.writeUnits).toBeLessThan(1.25);
  expect(large.microdollars / small.microdollars).toBeLessThan(1.2);
});

test('reports that come newest first do not each rewrite the record', async () => {
  expect((await capacityPerEvent({ steps: 1000, restarts: 10, order: 'reversed' })).writeUnits).toBeLessThan(1.5);
});

test.each([0, 100])(
  'a lookup of 10,000 steps with %i restarts reads the record, the snapshot and a few pages, and is exact',
  async (restarts) => {
    const { system, meter, events } = await runningJob(10_000, restarts);
    const { charges: _, ...expected } = billOf({ events });
    expect(await system.job('job')).toEqual(expected);
    const { requests, readUnits } = meter.takePer(1);
    expect(requests).toBe(3);
    expect(readUnits).toBeLessThanOrEqual(20);
  },
);

test('a correction far behind the front shows in the next lookup', async () => {
  const { system, events } = await runningJob(1000, 3);
  const correction = { ...events[50], revision: 1, duration_ms: 0 };
  await system.send([correction]);
  expect((await system.job('job')).usage_metrics).toEqual(billOf({ events: [...events, correction] }).usage_metrics);
});

test('a step that never comes does not make lookups slow for good', async () => {
  const meter = capacityMeter();
  const system = inMemorySystem({ table: metered(memoryTable(), meter) });
  const { events } = longJob(seeded(1), { jobId: 'job', steps: 3000 });
  await system.send(events.slice(0, -1).toSpliced(40, 1), 10);
  meter.takePer(1);
  await system.job('job');
  expect(meter.takePer(1).readUnits).toBeLessThanOrEqual(10);
});

test('sending a long log again costs no more than sending it did', async () => {
  const { system, meter, events } = await runningJob(3000, 30);
  await system.send(events, 1);
  expect(meter.takePer(events.length).microdollars).toBeLessThan(0.85);
});
