/* How an operator's decision on a job's doubts bears on its bill, also once more has been reported. */
import type { Doubt } from '../doubts/doubt.ts';
import { mapUsage, NO_USAGE, sharedUsage, sumUsage, type Usage, unpackUsage, withoutUsage } from '../metering/usage.ts';
import { least, positive } from '../money/money.ts';
import type { Resolution } from './remedied.ts';

export function decisionKeyOf({ code, occurrence }: Pick<Doubt, 'code' | 'occurrence'>): string {
  return `${code} ${occurrence}`;
}

/**
 * What is left of `doubts` after an operator's decisions, and the withheld usage that those decisions leave unbilled.
 * A decision covers as much as was in doubt then. So a correction can lower it, and later reports are in doubt anew.
 */
export function undecided(
  doubts: readonly Doubt[],
  resolution: Resolution | undefined,
): { doubts: Doubt[]; unbilled: Usage } {
  if (!resolution) return { doubts: [...doubts], unbilled: NO_USAGE };
  const unbilled: Usage[] = [];
  let releasedInAll = unpackUsage(resolution.blanket?.released ?? {});
  const open = doubts.flatMap((doubt) => {
    // Decisions on lost work are kept as steps, which the rules have left out already.
    if (doubt.runs) return doubt;
    const decision = resolution.decided[decisionKeyOf(doubt)];
    const released = doubt.isWithheld ? sharedUsage(doubt.usage, releasedInAll) : NO_USAGE;
    releasedInAll = withoutUsage(releasedInAll, released);
    const notBilled = withoutUsage(doubt.usage, sumUsage([released, unpackUsage(decision?.billed ?? {})]));
    const writtenOff = sharedUsage(notBilled, unpackUsage(decision?.unbilled ?? {}));
    if (doubt.isWithheld) unbilled.push(writtenOff);
    const usage = withoutUsage(notBilled, writtenOff);
    if (resolution.believed.includes(doubt.code)) return [];
    return usage.size > 0 || (!decision && released.size === 0) ? { ...doubt, usage } : [];
  });
  return { doubts: open, unbilled: sumUsage(unbilled) };
}

/** What had been reported of a meter that was written off is billed no further than was decided. What came later is billed. */
export function underCeilings(usage: Usage, { ceilings }: Resolution): Usage {
  return mapUsage(usage, (quantity, meter) => {
    const ceiling = ceilings[meter];
    return ceiling ? least(quantity, BigInt(ceiling.billed) + positive(quantity - BigInt(ceiling.reported))) : quantity;
  });
}

/** Left-out work that a blanket decision bills. Once a correction puts it on the path it is not `lost`, and so is not billed twice. */
export function addedByQuantity({ blanket }: Resolution, lost: () => Usage): Usage {
  if (!blanket) return NO_USAGE;
  return mapUsage(lost(), (quantity, meter) => {
    const added = blanket.added[meter];
    return added ? least(BigInt(added.quantity), positive(quantity - BigInt(added.otherLost))) : 0n;
  });
}
