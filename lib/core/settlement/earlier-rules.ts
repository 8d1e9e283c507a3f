import { type Doubt, showDoubts } from '../doubts/doubt.ts';
import { withheldFrom } from '../doubts/withheld.ts';
import { extentOf } from '../lineage/fates.ts';
import type { JobLog } from '../lineage/job-log.ts';
import { isTime, type MeterKey, MILLISECONDS } from '../metering/meters.ts';
import {
  NO_USAGE,
  packUsage,
  sharedUsage,
  sumUsage,
  unpackUsage,
  usageWhere,
  withoutUsage,
} from '../metering/usage.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { priceOf, secondsOf } from '../pricing/lines.ts';
import type { Resolution } from '../remedies/remedied.ts';
import { decisionKeyOf, undecided } from '../remedies/resolution.ts';
import { SECOND_MS } from '../time.ts';
import { moneyText } from '../wording.ts';
import { billableOf } from './billable.ts';
import type { BillingState } from './billing-state.ts';
import type { Settlement } from './settlement.ts';
import type { BillingStatus } from './status.ts';

/**
 * Format 2 decided on whole lines, which is more than today's rules withhold, and the rest of such a decision would cover
 * later misreports in silence. So it is tied to the occurrences that the job has, and the rest is dropped.
 */
export function withEarlierDecisionsTied(log: JobLog, { state, prices, paid }: Settlement): Resolution | undefined {
  const { resolution } = log;
  if (!prices || !resolution?.earlier) return resolution;
  const released = unpackUsage(resolution.earlier.released);
  const [decided, believed] = [{ ...resolution.decided }, new Set(resolution.believed)];
  const wasBilledWhole = (meter: MeterKey): boolean =>
    resolution.ceilings[meter]?.billed === resolution.ceilings[meter]?.reported;
  // A pause may be held for the job's age, which the bill so far is not compared with.
  for (const bill of [billableOf(log, extentOf(log, log.final), prices, state), ...(paid ? [paid] : [])]) {
    let left = released;
    for (const doubt of withheldFrom({ log, prices, extent: bill, runs: bill.runs }, bill.reported)) {
      const covered = doubt.isWithheld ? sharedUsage(doubt.usage, left) : NO_USAGE;
      left = withoutUsage(left, covered);
      if (doubt.code === 'running_totals' && [...covered.keys()].some(wasBilledWhole)) believed.add(doubt.code);
      const key = decisionKeyOf(doubt);
      const before = resolution.decided[key];
      if (covered.size > 0 && decided[key] === before)
        decided[key] = { ...before, billed: packUsage(sumUsage([unpackUsage(before?.billed ?? {}), covered])) };
    }
  }
  return { ...resolution, decided, believed: [...believed], earlier: { ...resolution.earlier, released: {} } };
}

/** A job that an earlier version settled keeps its bill. Where today's rules would give another, it is only flagged. */
export function asBilledEarlier(
  log: JobLog,
  status: BillingStatus,
  state: BillingState,
  prices: JobPrices,
): BillingStatus {
  const { charged, currency, billable } = status;
  const today = priceOf(billable.payable, prices);
  const withheld = status.doubts.filter(({ isWithheld }) => isWithheld);
  const differs: Doubt = {
    code: 'earlier_rules',
    occurrence: String(today),
    reason: [
      `The job was billed ${moneyText(charged, currency)} by an earlier version's rules, and its reports now come to ${moneyText(today, currency)}.`,
      ...withheld.slice(0, 1).map(({ reason }) => reason),
    ].join(' '),
    cure: "To bill the difference, send the job's end again with a higher revision.",
    usage: NO_USAGE,
  };
  const { doubts } = undecided(today === charged ? [] : [differs], log.resolution);
  // Format 2 priced flags otherwise, or not at all, so today's price does not show that more is in doubt than was resolved.
  const resolved = log.resolution?.earlier?.cents ?? {};
  const others = [...status.holds, ...status.warnings].filter(
    ({ code }) => !(code in resolved) && !withheld.some((doubt) => doubt.code === code),
  );
  const open = status.doubts.filter(({ code, isWithheld }) => isWithheld || !(code in resolved));
  const usage = new Map(usageWhere(billable.usage, (key) => !isTime(key)));
  usage.set(MILLISECONDS, BigInt(secondsOf(state.lines) * SECOND_MS));
  return {
    ...status,
    state: 'settled',
    billable: status.spend === charged ? billable : { ...billable, usage },
    spend: charged,
    // Where today's rules give the same bill, there is nothing to decide about what they withhold.
    doubts: doubts.length > 0 ? [...open, ...doubts] : open.filter(({ isWithheld }) => !isWithheld),
    holds: [],
    warnings: [...others, ...showDoubts(doubts, () => today - charged)],
  };
}
