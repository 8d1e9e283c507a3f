import { groupBy } from '../group-by.ts';
import type { JobLog } from '../lineage/job-log.ts';
import { allRuns } from '../lineage/job-log.ts';
import { usageIn } from '../lineage/run-usage.ts';
import { lastEndOf, type Run, totalOf } from '../lineage/runs.ts';
import { isTime } from '../metering/meters.ts';
import { MILLISECONDS, onAttempt, sumUsage, type Usage } from '../metering/usage.ts';
import { positive } from '../money/money.ts';
import { billableOf } from '../settlement/billable.ts';
import type { Settlement } from '../settlement/settlement.ts';
import type { BillingStatus } from '../settlement/status.ts';
import type { Resolution } from './remedied.ts';
import { asResolved, least, lostUsage } from './resolution.ts';

export const RESOLUTIONS = ['bill_as_reported', 'bill_clock_time', 'write_off'] as const;
export type Action = (typeof RESOLUTIONS)[number];

/** Nobody can say what these holds would come to, so they can only be written off. */
const NOT_BILLABLE = ['price', 'shared_id'];

/** The job's resolution once `action` has ended the doubts that it can. Undefined where there are none. */
export function resolutionFor(
  action: Action,
  log: JobLog,
  { prices, paid }: Settlement,
  billing: BillingStatus,
): Resolution | undefined {
  // A pause can be held for the job's age, which the bill so far is not compared with.
  const isOfPause = !log.final && paid?.holds.some(({ code }) => code === 'time');
  const byRules = billableOf({ ...log, resolution: undefined }, isOfPause && paid ? paid : billing.billable, prices);
  const now = asResolved(log, byRules);
  const attempts = [undefined, ...log.attempts.keys()];
  const holds = byRules.holds.filter((hold) => {
    if (!now.holds.some(({ code }) => code === hold.code)) return false;
    if (action === 'bill_clock_time') return attempts.some((attempt) => hold.covers(attempt, MILLISECONDS));
    return action === 'write_off' || !NOT_BILLABLE.includes(hold.code);
  });
  const flags = action === 'bill_clock_time' ? [] : billing.warnings;
  const unpriced = action === 'write_off' ? billing.lines.flatMap((line) => (line.isPriced ? [] : line.meters)) : [];
  if (holds.length + flags.length + unpriced.length === 0) return undefined;

  const before = log.resolution ?? { doubts: {}, meters: {}, added: {} };
  const meters = { ...before.meters };
  const clock = clockTime(log, byRules.runs);
  // Without what an earlier resolution added, which is kept apart.
  const counted = asResolved({ ...log, resolution: { ...before, added: {} } }, byRules);
  for (const [meter, reported] of byRules.usage) {
    const [all, payable] = [counted.usage.get(meter) ?? 0n, counted.payable.get(meter) ?? 0n];
    const isUnpriced = unpriced.includes(meter);
    if ((all === payable && !isUnpriced) || (action === 'bill_clock_time' && !isTime(meter))) continue;
    const billed = {
      bill_as_reported: all,
      bill_clock_time: payable + positive(least(all, clock.get(meter) ?? 0n) - payable),
      write_off: isUnpriced ? 0n : payable,
    }[action];
    const held = reported - (byRules.payable.get(meter) ?? 0n);
    meters[meter] = { reported: String(reported), held: String(held), billed: String(billed) };
  }

  const ended = [...holds, ...flags];
  const added = { ...before.added };
  if (action === 'bill_as_reported') {
    const lost = lostUsage(log, billing.billable.runs);
    const codes = ended.map(({ code }) => code);
    for (const [meter, quantity] of usageIn(log, leftOut(log, billing, codes)))
      added[meter] = { quantity: String(quantity), otherLost: String((lost.get(meter) ?? 0n) - quantity) };
  }
  const doubts = Object.fromEntries(ended.map(({ code, cents }) => [code, String(cents)]));
  return { doubts: { ...before.doubts, ...doubts }, meters, added };
}

/** The work that was reported, and that the doubts with these codes say the bill leaves out. */
function leftOut(log: JobLog, { unexplained }: BillingStatus, codes: readonly string[]): Run[] {
  const isBeforeItsStart = ({ attempt, last, steps }: Run): boolean =>
    steps > 0 && last <= (log.attempts.get(attempt)?.started?.from?.step ?? 0);
  return [
    ...new Set([
      ...(codes.includes('work_left_out') ? unexplained : []),
      ...(codes.includes('steps_before_start') ? allRuns(log).filter(isBeforeItsStart) : []),
    ]),
  ];
}

/** Each moment counts once, and none from before the attempt started or the job was created. */
function clockTime({ attempts, created }: JobLog, runs: readonly Run[]): Usage {
  const ofAttempt = ([number, own]: [number, Run[]]): Usage => {
    const started = attempts.get(number)?.started;
    const ms = Math.min(totalOf(own, 'clockMs'), lastEndOf(own) - (started?.time ?? created?.time ?? 0));
    return onAttempt(new Map([[MILLISECONDS, BigInt(Math.max(ms, 0))]]), started);
  };
  return sumUsage([...groupBy(runs, ({ attempt }) => attempt)].map(ofAttempt));
}
