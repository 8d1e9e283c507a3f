/* Part of the upgrade from format 2, which can be done only once a job's events have been read. */
import { withheldFrom } from '../core/doubts/withheld.ts';
import { extentOf } from '../core/lineage/fates.ts';
import type { JobLog } from '../core/lineage/job-log.ts';
import type { MeterKey } from '../core/metering/meters.ts';
import { NO_USAGE, packUsage, sharedUsage, sumUsage, unpackUsage, withoutUsage } from '../core/metering/usage.ts';
import type { Resolution } from '../core/remedies/remedied.ts';
import { decisionKeyOf } from '../core/remedies/resolution.ts';
import { billableOf } from '../core/settlement/billable.ts';
import type { Settlement } from '../core/settlement/settlement.ts';
import { assess, type Occasion } from '../jobs/assessment.ts';
import { logOf } from '../jobs/read-log.ts';
import { readEvents } from '../jobs/store/events.ts';
import type { JobRecord } from '../jobs/store/job-record.ts';
import type { Services } from '../platform/services.ts';

/** Ties an operator's decisions in format 2 to the reports that came before this occasion. The same record where it has none. */
export async function withDecisionsTied(services: Services, record: JobRecord, occasion: Occasion): Promise<JobRecord> {
  const { remedied } = record.state;
  if (!remedied || Object.keys(remedied.resolution?.blanket?.released ?? {}).length === 0) return record;
  const isNew = new Set(occasion.work?.map(({ attempt, step }) => `${attempt} ${step}`));
  const entries = await readEvents(services.table, record.jobId);
  const log = logOf(
    record,
    entries.filter((entry) => !('duration_ms' in entry && isNew.has(`${entry.attempt} ${entry.step}`))),
  );
  const resolution = tied(log, (await assess(services, record, log, occasion)).settlement);
  return { ...record, state: { ...record.state, remedied: { ...remedied, resolution } } };
}

/**
 * Format 2 decided on whole lines, which is more than today's rules withhold, and the rest of such a decision would cover
 * later misreports in silence. So it is tied to the occurrences that the job has, and the rest is dropped.
 */
function tied(log: JobLog, { state, prices, paid }: Settlement): Resolution | undefined {
  const { resolution } = log;
  if (!prices || !resolution?.blanket) return resolution;
  const released = unpackUsage(resolution.blanket.released);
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
  return { ...resolution, decided, believed: [...believed], blanket: { ...resolution.blanket, released: {} } };
}
