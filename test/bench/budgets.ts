import { inMemoryApi } from '../api/in-memory-api.ts';
import { trainUntilPaused } from '../budgets/fleet.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';

const STEPS_A_JOB = 300;
/** The budgets that each number of jobs is run under. A thousand jobs take minutes for each. */
const BUDGETS = { 1: ['job', 'project', 'balance'], 50: ['project', 'balance'], 1000: ['project'] };

/** Jobs with steps of $1 to $3, from their creation until a budget has paused them all. With none, as many steps. */
async function run(count, budget) {
  const random = seeded(count);
  const stepMs = Array.from({ length: count }, () => 360 * random.int(100, 300));
  // Every job trains for the same time, and so spends the same.
  const limit = 2 * STEPS_A_JOB * count;
  const meter = capacityMeter();
  const api = await inMemoryApi({ table: metered(memoryTable(), meter) });
  if (budget === 'project') await api.post('/billing/projects/proj-1/spend_limit', { amount: String(limit) });
  if (budget === 'balance') {
    await api.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'], payment: 'prepaid' });
    await api.post('/billing/credits', {
      id: 'cr',
      customer_id: 'acme',
      amount: String(limit),
      kind: 'prepaid',
      note: '',
    });
  }
  meter.takePer(1);
  const created = budget === 'job' ? { spend_limit: String(limit) } : {};
  const result = await trainUntilPaused(api, stepMs, { created, ...(!budget && { mostSteps: STEPS_A_JOB }) });
  return { ...result, limit, microdollars: meter.takePer(result.steps).microdollars };
}

/** One report to a batch, which is the dearest way for them to arrive. */
export async function budgets(counts = Object.keys(BUDGETS).map(Number)) {
  const rows = {};
  for (const count of counts) {
    // Without a budget jobs share nothing, so a few show what a step costs.
    const plain = await run(Math.min(count, 50));
    for (const budget of BUDGETS[count]) {
      const { limit, spent, oneStepOfEach, microdollars } = await run(count, budget);
      rows[`${count} under a ${budget === 'balance' ? budget : `${budget}'s limit`}`] = {
        'overshoot, $': Math.max(spent - limit, 0),
        'unspent, $': limit - spent,
        'in steps of each': (limit - spent) / oneStepOfEach,
        'a step, µ$': microdollars,
        'against no budget': microdollars / plain.microdollars,
      };
    }
  }
  return rows;
}
