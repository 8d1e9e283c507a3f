import type { Doubt } from './doubt.ts';

const ANY = 'bill_as_reported, bill_clock_time or write_off';

/** The actions of `resolve` that end a doubt, where they are not `bill_as_reported` and `write_off`. */
const ACTIONS: Record<string, string | null> = {
  overlap: ANY,
  idle_time: ANY,
  time: ANY,
  price: 'write_off',
  shared_id: 'write_off',
  customer: null,
};

/** A doubt whose cure also says what an operator can do where the platform cannot send anything again. */
export function withRemedy<Each extends Doubt>(doubt: Each): Each {
  const { [doubt.code]: actions = 'bill_as_reported or write_off' } = ACTIONS;
  return actions ? { ...doubt, cure: `${doubt.cure} Or an operator can resolve the job, with ${actions}.` } : doubt;
}
