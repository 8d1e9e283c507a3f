import { hasJobKeyReports, type JobLog } from '../lineage/job-log.ts';
import { FURTHER_METERS, meterOf } from '../metering/meters.ts';
import type { Usage } from '../metering/usage.ts';
import { toCents } from '../money/money.ts';
import { emptyLinesOf, type Line, linesOf, type Pricing } from '../pricing/lines.ts';
import type { Billable } from './billable.ts';
import type { ChargedLine } from './charge.ts';

/**
 * The lines of `usage`, which is a part of `billable`. A doubt takes back what was charged, but not in a job that a job's
 * key reports to: that key could raise the doubt on purpose. There a line falls only as far as a correction, a confirmed
 * loss or a write-off lowers it.
 */
export function standingLines(
  log: JobLog,
  usage: Usage,
  { undoubted }: Billable,
  charged: readonly ChargedLine[],
  prices: Pricing,
): Line[] {
  const lines = linesOf(usage, prices);
  // Meters past the limit lose their names, so a worker could hide a charged one by naming many others before it.
  const hidesMeters = [...undoubted.keys()].some((key) => meterOf(key).name === FURTHER_METERS);
  if ((usage === undoubted && !hidesMeters) || charged.length === 0 || !hasJobKeyReports(log)) return lines;
  const wholes = linesOf(undoubted, prices);
  const hidden = hidesMeters
    ? emptyLinesOf(prices).filter((empty) => !wholes.some(({ key }) => key === empty.key))
    : [];
  return [...wholes, ...hidden].flatMap((whole) => {
    const line = lines.find(({ key }) => key === whole.key);
    const before = charged.find(({ key }) => key === whole.key);
    const cents = toCents(before?.amount ?? '0', prices.currency);
    if (!before || (line?.cents ?? 0n) >= cents) return line ?? [];
    return whole.cents <= cents && !hidesMeters ? whole : { ...whole, quantities: before.quantities, cents };
  });
}
