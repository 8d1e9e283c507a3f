import * as fc from 'fast-check';
import { test } from 'vitest';
import { jobLogOf } from '../../lib/core/lineage/job-log.ts';
import { builtInPriceBook } from '../../lib/core/pricing/price-book.ts';
import { admit, billLog } from '../../lib/core/settlement/bill.ts';
import { NEW_BILLING_STATE } from '../../lib/core/settlement/billing-state.ts';
import { jobObject } from '../../lib/core/settlement/job.ts';
import { settlementOf } from '../../lib/core/settlement/settlement.ts';
import { billingStatusOf } from '../../lib/core/settlement/status.ts';
import { readEvent } from '../../lib/input/event.ts';
import { simulateJob } from '../support/platform.ts';
import { seeded } from '../support/random.ts';
import { assertBilledRight } from '../support/truth.ts';

const book = builtInPriceBook();

function forSimulatedJobs(numRuns, check) {
  const property = fc.property(
    fc.nat(),
    fc.constantFrom('after_training', 'each_settlement'),
    (seed, gradersBilled) => {
      const random = seeded(seed);
      const { events, truth } = simulateJob(random, { jobId: 'job' });
      const arrivals = random.shuffled([...events, ...events.filter(() => random.chance(0.3))]);
      check(
        arrivals.map((event) => readEvent(event).event),
        truth,
        { book, now: Date.UTC(2026, 5), gradersBilled },
      );
    },
  );
  return fc.assert(property, { seed: 1, numRuns });
}

test("a whole log, in any order and with repeats, comes to the platform's own count", () => {
  return forSimulatedJobs(2000, (events, truth, terms) => {
    const log = new Map();
    for (const event of events) admit(log, event);
    const [{ job, charges }] = billLog(log, terms);
    assertBilledRight(job, charges, truth);
  });
});

test('so does settling after every single event', () => {
  return forSimulatedJobs(1000, (events, truth, terms) => {
    const charges = [];
    let state = NEW_BILLING_STATE;
    let job = null;
    const admitted = new Map();
    for (let count = 1; count <= events.length; count++) {
      admit(admitted, events[count - 1]);
      const log = jobLogOf('job', [...admitted.get('job').values()]);
      const settlement = settlementOf(log, state, { ...terms, billsGraders: true });
      state = settlement.state;
      charges.push(...settlement.charges);
      job = jobObject(log, billingStatusOf(log, state, settlement), settlement.prices, { spendLimit: null });
    }
    assertBilledRight(job, charges, truth);
  });
});
