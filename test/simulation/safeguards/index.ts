import { AGAINST_BROKEN_BOOKS, AGAINST_INVENTED_CREDIT } from './books.ts';
import { AGAINST_MISDATED_CREDIT } from './credit.ts';
import { AGAINST_FALSE_ALARMS, AGAINST_MISREPORTS, AGAINST_WORKERS } from './doubts.ts';
import { AGAINST_FAULTS, AGAINST_OVERSPENDING } from './faults.ts';
import { AGAINST_WRONG_PERIODS } from './running-jobs.ts';
import { AGAINST_NEEDLESS_CHARGES } from './top-ups.ts';
import { AGAINST_MISCOUNTED_USAGE } from './usage.ts';

/**
 * Safeguards to take out, one at a time: in `file`, `cut` is replaced by `put`. A simulation that cannot notice their
 * absence proves nothing. `check` names the one of `CHECKS` that should, and is `queue` unless it says otherwise.
 * `isLikely` picks the seeds to try, where only some kinds of run can notice.
 */
export const MUTATIONS = {
  ...AGAINST_FAULTS,
  ...AGAINST_OVERSPENDING,
  ...AGAINST_MISREPORTS,
  ...AGAINST_WORKERS,
  ...AGAINST_FALSE_ALARMS,
  ...AGAINST_WRONG_PERIODS,
  ...AGAINST_BROKEN_BOOKS,
  ...AGAINST_INVENTED_CREDIT,
  ...AGAINST_MISCOUNTED_USAGE,
  ...AGAINST_MISDATED_CREDIT,
  ...AGAINST_NEEDLESS_CHARGES,
};
