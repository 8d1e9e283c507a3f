import { least } from '../../core/money/money.ts';
import { NO_RESOLUTION, type Remedied, type Resolution } from '../../core/remedies/remedied.ts';
import type { BillingState } from '../../core/settlement/billing-state.ts';
import type { JobRecord, Requested } from './job-record.ts';

interface Format2Resolution {
  /** The cents that were in doubt under each code that was ended. */
  doubts: Record<string, string>;
  /** Of a meter in doubt: how much had been reported, how much of that the rules held, and how much is to be billed. */
  meters: Record<string, { reported: string; held: string; billed: string }>;
  added: NonNullable<Resolution['earlier']>['added'];
}

export interface Format2Record extends Omit<JobRecord, 'state' | 'requested'> {
  state: Omit<BillingState, 'remedied'> & {
    remedied?: Omit<Remedied, 'resolution'> & { resolution?: Format2Resolution };
  };
  requested?: Omit<Requested, 'resumes'>;
}

/** Format 2 gave this hold no price, and no later report could bring it back once it was written off. */
const ANY_AMOUNT = String(Number.MAX_SAFE_INTEGER);

function upgradeResolution(
  { doubts: all, meters, added }: Format2Resolution,
  stillShown: readonly string[],
): Resolution {
  const doubts = Object.fromEntries(Object.entries(all).filter(([code]) => !stillShown.includes(code)));
  // Format 2 held a whole line where only its excess is withheld now. Where the line was cut, the cut covers that excess.
  const released = Object.entries(meters).map(([meter, { reported, held, billed }]) => {
    const cut = BigInt(reported) - BigInt(billed);
    return [meter, String(cut > 0n ? least(BigInt(held), cut) : held)];
  });
  const ceilings = Object.entries(meters).map(([meter, { reported, billed }]) => [meter, { reported, billed }]);
  const cents = { ...doubts, ...('shared_id' in doubts && { shared_id: ANY_AMOUNT }) };
  return {
    ...NO_RESOLUTION,
    ceilings: Object.fromEntries(ceilings),
    earlier: { cents, released: Object.fromEntries(released), added },
  };
}

export function upgradeFormat2Record({
  state: { remedied, ...state },
  requested,
  ...record
}: Format2Record): JobRecord {
  const { resolution, ...remedies } = remedied ?? { done: [] };
  // Format 2 let a job that its customer had paused run on once its platform restarted it, and such a job is left to run.
  const isOver = requested?.state === 'done' && record.listed?.status !== 'paused';
  // A settled job's flag that came back after it was resolved stays up.
  const stillShown = record.open ? [] : record.attention.map(({ code }) => code);
  return {
    ...record,
    // Its next report then settles it, which ties those decisions to what has been reported so far.
    ...(resolution && { quiet: null }),
    state: {
      ...state,
      ...(remedied && {
        remedied: { ...remedies, ...(resolution && { resolution: upgradeResolution(resolution, stillShown) }) },
      }),
      ...(!record.open && { keepsItsBill: true }),
    },
    // Today's rules may bill what it held, and no further event need come to set that off.
    ...(record.open && record.dueAt === null && { dueAt: 0 }),
    ...(requested && !isOver && { requested: { ...requested, resumes: requested.pauses } }),
  };
}
