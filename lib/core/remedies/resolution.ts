/* How an operator's decision on a job's doubts bears on its bill, also once more has been reported. */

import type { Doubt } from '../doubts/doubt.ts';
import { allRuns, type JobLog } from '../lineage/job-log.ts';
import { usageIn } from '../lineage/run-usage.ts';
import type { Run } from '../lineage/runs.ts';
import type { Usage } from '../metering/usage.ts';
import { positive } from '../money/money.ts';
import type { Billable } from '../settlement/billable.ts';
import type { Resolution } from './remedied.ts';

export const least = (a: bigint, b: bigint): bigint => (a < b ? a : b);

export function isResolved({ code, cents }: Doubt, resolution: Resolution | undefined): boolean {
  const resolved = resolution?.doubts[code];
  return resolved !== undefined && cents <= BigInt(resolved);
}

export function lostUsage(log: JobLog, kept: readonly Run[]): Usage {
  const isKept = new Set(kept);
  return usageIn(
    log,
    allRuns(log).filter((run) => !isKept.has(run)),
  );
}

/**
 * What the rules would bill, as the log's resolution leaves it. What had been reported is billed as was decided, or
 * less if it has since been corrected. What is reported later is judged as ever, and a hold is back only for that.
 */
export function asResolved(log: JobLog, billable: Billable): Billable {
  const { resolution } = log;
  if (!resolution) return billable;
  const [usage, payable] = [new Map(billable.usage), new Map(billable.payable)];
  for (const [meter, then] of Object.entries(resolution.meters)) {
    const reported = usage.get(meter) ?? 0n;
    const newlyHeld = positive(reported - (payable.get(meter) ?? 0n) - BigInt(then.held));
    const counted = least(reported, BigInt(then.billed) + positive(reported - BigInt(then.reported)));
    usage.set(meter, counted);
    payable.set(meter, positive(counted - newlyHeld));
  }
  const added = Object.entries(resolution.added);
  const lost = added.length > 0 ? lostUsage(log, billable.runs) : undefined;
  for (const [meter, { quantity, otherLost }] of added) {
    // Once a correction puts that work on the path, it is no longer lost, and so is not billed twice.
    const more = least(BigInt(quantity), positive((lost?.get(meter) ?? 0n) - BigInt(otherLost)));
    for (const each of [usage, payable]) each.set(meter, (each.get(meter) ?? 0n) + more);
  }
  const isSomeHeld = [...usage.keys()].some((meter) => usage.get(meter) !== (payable.get(meter) ?? 0n));
  const holds = billable.holds.flatMap((hold) => {
    if (!(hold.code in resolution.doubts)) return hold;
    const cents = positive(hold.cents - BigInt(resolution.doubts[hold.code] ?? 0));
    return isSomeHeld || cents > 0n ? { ...hold, cents } : [];
  });
  const used = (all: Usage): Usage => new Map([...all].filter(([, quantity]) => quantity > 0n));
  return { ...billable, usage: used(usage), payable: used(payable), holds };
}
