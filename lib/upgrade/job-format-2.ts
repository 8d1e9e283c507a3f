import { least } from '../core/money/money.ts';
import type { JobPrices } from '../core/pricing/job-prices.ts';
import { SECTIONS } from '../core/pricing/rates.ts';
import { NO_RESOLUTION, type Remedied, type Resolution } from '../core/remedies/remedied.ts';
import type { BillingState } from '../core/settlement/billing-state.ts';
import type { Intake, JobRecord, Noted, Requested, Schedule } from '../jobs/store/job-record.ts';
import type { SnapshotGuard } from '../jobs/watermark.ts';
import type { Listing } from '../platform/table/indexes.ts';

interface Format2Resolution {
  /** The cents that were in doubt under each code that was ended. */
  doubts: Record<string, string>;
  /** Of a meter in doubt: how much had been reported, how much of that the rules held, and how much is to be billed. */
  meters: Record<string, { reported: string; held: string; billed: string }>;
  added: NonNullable<Resolution['blanket']>['added'];
}

type Format2Prices = JobPrices & { discountPercent?: string };

/** Format 2 kept the fields of all a record's parts side by side. */
export interface Format2Record
  extends Listing,
    Intake,
    Noted,
    SnapshotGuard,
    Schedule,
    Pick<JobRecord, 'attention' | 'outbox'> {
  spendLimit?: string | null;
  operatorLimit?: string | null;
  alertPercents?: number[];
  alerted: string[];
  state: Omit<BillingState, 'remedied' | 'prices'> & {
    prices: Format2Prices | null;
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
    blanket: { cents, released: Object.fromEntries(released), added },
  };
}

/** Format 2 had one discount for all that a job buys. */
function upgradePrices({ discountPercent, ...prices }: Format2Prices): JobPrices {
  if (!discountPercent) return prices;
  return { ...prices, discounts: Object.fromEntries(SECTIONS.map((section) => [section, discountPercent])) };
}

export function upgradeFormat2Record(stored: Format2Record): JobRecord {
  const { jobId, projectId, customerId, createdAt, open, listed, attention, outbox, requested, spendLimit } = stored;
  const { remedied, ...state } = stored.state;
  const { resolution, ...remedies } = remedied ?? { done: [] };
  // Format 2 let a job that its customer had paused run on once its platform restarted it, and such a job is left to run.
  const isOver = requested?.state === 'done' && listed?.status !== 'paused';
  // A settled job's flag that came back after it was resolved stays up.
  const stillShown = open ? [] : attention.map(({ code }) => code);
  // Its next report then settles it, which ties those decisions to what has been reported so far.
  const quiet = resolution ? null : stored.quiet;
  // Today's rules may bill what it held, and no further event need come to set that off.
  const dueAt = stored.dueAt ?? (open ? 0 : null);
  return {
    jobId,
    projectId,
    customerId,
    createdAt,
    open,
    ...(listed && { listed }),
    state: {
      ...state,
      prices: state.prices && upgradePrices(state.prices),
      ...(remedied && {
        remedied: { ...remedies, ...(resolution && { resolution: upgradeResolution(resolution, stillShown) }) },
      }),
      ...(!open && { keepsItsBill: true }),
    },
    limit: {
      ...(spendLimit !== undefined && { amount: spendLimit }),
      operatorAmount: stored.operatorLimit,
      alertPercents: stored.alertPercents,
    },
    told: {
      alerted: stored.alerted,
      ...(requested && !isOver && { requested: { ...requested, resumes: requested.pauses } }),
    },
    intake: { watch: stored.watch, quiet, lateUpTo: stored.lateUpTo, hardware: stored.hardware },
    noted: {
      changedSteps: stored.changedSteps,
      lastPhaseAt: stored.lastPhaseAt,
      firstCheckpoint: stored.firstCheckpoint,
    },
    guard: { watermark: stored.watermark, rewinds: stored.rewinds, rewoundTo: stored.rewoundTo },
    schedule: { check: stored.check, gradersDue: stored.gradersDue, audited: stored.audited, dueAt },
    attention,
    outbox,
  };
}
