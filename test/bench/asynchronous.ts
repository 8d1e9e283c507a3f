import { capacityMeter, metered } from '../support/capacity.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { longJob } from '../support/long-job.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';
import { cpuMillisecondsOf } from './figures.ts';

const STEP_MS = 30_000;

/** When each step begins, in milliseconds from the job's start, and how long it takes. */
const SHAPES = {
  contiguous: (step) => [(step - 1) * STEP_MS, 2 * STEP_MS],
  gaps: (step, random) => [(step - 1) * STEP_MS, random.int(20_000, 29_000)],
  // One step in fifty runs on while up to 200 later ones finish.
  stragglers: (step, random) => [
    (step - 1) * STEP_MS,
    step % 50 === 0 ? random.int(2, 200) * STEP_MS : random.int(20_000, 29_000),
  ],
  // One step in 200 is reported in its turn, and began up to 100 steps before it.
  'early starts': (step, random) => {
    const earlyMs = step % 200 === 0 ? random.int(2, 100) * STEP_MS : 0;
    return [(step - 1) * STEP_MS - earlyMs, earlyMs + random.int(20_000, 29_000)];
  },
};

/** A job's events in the order in which they happen, and the seconds that its steps cover. */
function asynchronousJob(shape, steps, created) {
  const random = seeded(steps);
  const [creation, start, ...rest] = longJob(random, { jobId: 'job', steps, created }).events;
  const startMs = start.time * 1000;
  let [coveredMs, coveredTo] = [0, 0];
  const spans = rest.slice(0, steps).map((event) => [event, ...SHAPES[shape](event.step, random)]);
  for (const [, began, ms] of spans.toSorted((a, b) => a[1] - b[1])) {
    coveredMs += Math.max(began + ms - Math.max(began, coveredTo), 0);
    coveredTo = Math.max(coveredTo, began + ms);
  }
  const reports = spans.map(([event, began, ms]) => ({
    ...event,
    time: (startMs + began + ms) / 1000,
    duration_ms: ms,
  }));
  const ends = rest.slice(steps).map((event) => ({ ...event, time: (startMs + coveredTo) / 1000 }));
  return {
    events: [creation, { ...start, overlapping: true }, ...reports.sort((a, b) => a.time - b.time), ...ends],
    coveredSeconds: Math.floor(coveredMs / 1000),
  };
}

/** The capacity and the CPU time that an asynchronous job takes for each step, when each arrives by itself. */
export async function costOfAsynchronousStep({ shape, steps, limited }) {
  const { events, coveredSeconds } = asynchronousJob(shape, steps, limited && { spend_limit: '9000000.00' });
  const meter = capacityMeter();
  const system = inMemorySystem({ table: metered(memoryTable(), meter) });
  const cpuMs = await cpuMillisecondsOf(() => system.send(events, 1));
  const used = meter.takePer(steps);
  const { billing, usage_metrics } = await system.job('job');
  if (billing.state !== 'settled' || usage_metrics.training_time_seconds !== coveredSeconds)
    throw new Error(
      `The job was billed ${usage_metrics.training_time_seconds} s for ${coveredSeconds}, and is ${billing.state}.`,
    );
  return { ...used, cpuMs: cpuMs / steps };
}

export async function asynchronous() {
  const rows = {};
  for (const [shape, limited] of [
    ['contiguous'],
    ['gaps'],
    ['stragglers'],
    ['early starts'],
    ['gaps', true],
    ['stragglers', true],
  ]) {
    const small = await costOfAsynchronousStep({ shape, steps: 1000, limited });
    const large = await costOfAsynchronousStep({ shape, steps: 10_000, limited });
    rows[`${shape}${limited ? ', with a spend limit' : ''}`] = {
      '1,000 steps, µ$': small.microdollars,
      '10,000 steps, µ$': large.microdollars,
      'write units': large.writeUnits,
      'read units': large.readUnits,
      'CPU ms': large.cpuMs,
      'CPU ratio': large.cpuMs / small.cpuMs,
    };
  }
  return rows;
}
