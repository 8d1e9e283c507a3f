import * as fc from 'fast-check';
import { test } from 'vitest';
import { collectFacts } from '../../lib/core/events/job-log.ts';
import { builtInPriceBook } from '../../lib/core/pricing/price-book.ts';
import { NEW_ACCOUNT } from '../../lib/core/settlement/account.ts';
import { admit, billLog } from '../../lib/core/settlement/bill.ts';
import { jobObject } from '../../lib/core/settlement/job.ts';
import { settlementOf } from '../../lib/core/settlement/settlement.ts';
import { standingOf } from '../../lib/core/settlement/standing.ts';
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
    let account = NEW_ACCOUNT;
    let job = null;
    for (let count = 1; count <= events.length; count++) {
      const facts = collectFacts('job', events.slice(0, count));
      const settlement = settlementOf(facts, account, { ...terms, billsGraders: true });
      account = settlement.account;
      charges.push(...settlement.charges);
      job = jobObject(facts, standingOf(facts, account, settlement), settlement.prices, null);
    }
    assertBilledRight(job, charges, truth);
  });
});
