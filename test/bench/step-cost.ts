import listPrices from '../../lib/core/pricing/list-prices.json' with { type: 'json' };
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { longJob } from '../support/long-job.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';

const METERS = ['prefill_tokens', 'sample_tokens', 'train_tokens'];
const MODELS = Object.keys(listPrices.graders);
const meterPrices = { unit: 'tokens', per: 1e6, prices: [{ from: '2026-01-01', price: '0.737' }] };
const book = priceBookSchema.parse({
  ...listPrices,
  meters: Object.fromEntries(METERS.map((id) => [id, meterPrices])),
});
const [EARLIER_STEPS, STEPS] = [131, 512];

/** What one more step costs in the table, when each arrives by itself. Graders have a name and cached tokens. */
export async function costOfStep(graderCount = 0, meterCount = 0, { byJobKey = false } = {}) {
  const random = seeded(1);
  const { events } = longJob(random, { jobId: 'ftjob-abc123def456ghi789jkl012', steps: EARLIER_STEPS + STEPS });
  for (const step of events.filter(({ type }) => graderCount > 0 && type === 'step.completed')) {
    step.graders = MODELS.slice(0, graderCount).map((model, index) => ({
      model,
      name: `rubric_${index}`,
      prompt_tokens: random.int(90_000, 130_000),
      cached_tokens: random.int(10_000, 40_000),
      completion_tokens: random.int(30_000, 70_000),
    }));
    step.usage = METERS.slice(0, meterCount).map((meter) => ({ meter, quantity: random.int(2e5, 4e6) }));
  }
  const meter = capacityMeter();
  const system = await inMemoryApi({ table: metered(memoryTable(), meter) });
  system.services.book = book;
  const from = 2 + EARLIER_STEPS;
  const { key } = await system.post('/billing/keys', { job_id: events[0].job_id });
  const send = async (some) => {
    for (const event of some) await (byJobKey ? system.post('/billing/events', event, key) : system.send([event]));
  };
  await system.send(events.slice(0, 1));
  await send(events.slice(1, from));
  meter.takePer(1);
  await send(events.slice(from, from + STEPS));
  const used = meter.takePer(STEPS);
  await system.send(events.slice(from + STEPS));
  if ((await system.job(events[0].job_id)).billing.state !== 'settled') throw new Error('The job was not billed.');
  return used;
}

export async function stepCost() {
  return {
    'a plain step': await costOfStep(),
    "a plain step, over HTTP with a job's key": await costOfStep(0, 0, { byJobKey: true }),
    'four graders': await costOfStep(4),
    'four graders and three meters': await costOfStep(4, 3),
    'eight graders': await costOfStep(8),
  };
}
