import { simulateBudgets } from './budgets.ts';
import { simulateRemedies } from './remedies.ts';
import { simulate } from './run.ts';
import { billHonestJob, billMisreportedJob } from './through-bill.ts';

/** All that is done with one seed, the quickest first. Each throws if an invariant fails. */
export const CHECKS = {
  honest: billHonestJob,
  misreported: billMisreportedJob,
  queue: simulate,
  budgets: simulateBudgets,
  remedies: simulateRemedies,
};
