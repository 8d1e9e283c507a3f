import { isDeepStrictEqual } from 'node:util';
import pMap from 'p-map';
import { BehindSummary, placeOf, type Summary } from '../core/events/job-log.ts';
import { isAtOrBefore } from '../core/lineage/position.ts';
import { onlyReports } from '../core/lineage/reports.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { type Finding, mismatchesOf } from '../core/settlement/mismatches.ts';
import { suspicionsOf } from '../core/settlement/suspicions.ts';
import { asNotices, isFromAudit } from '../jobs/notices.ts';
import { type JobView, viewOf, viewWholeJob } from '../jobs/read.ts';
import { settle } from '../jobs/settle.ts';
import { storedCharges } from '../jobs/store/charges.ts';
import { readCheckpoints } from '../jobs/store/events.ts';
import { type JobRecord, readRecord, writeRecord } from '../jobs/store/records.ts';
import { postedCharge } from '../ledger/ledger.ts';
import type { Services } from '../platform/services.ts';

export interface Audit {
  findings: Finding[];
  chargesMade: number;
}

const LEDGER_READS_AT_ONCE = 8;
const MOST_TRIES = 5;

/** Recomputes a job from its stored facts alone, compares, and puts what it finds on the job's record. */
export async function auditJob(services: Services, jobId: string): Promise<Audit> {
  const { table, metrics, log } = services;
  let chargesMade = 0;
  let disputed: Finding[] | undefined;
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const stored = await readRecord(table, jobId);
    if (!stored) throw new Error(`There is no job ${jobId} to audit.`);
    const record = stored.data;
    const whole = record.check === 'done' ? await viewWholeJob(services, record) : undefined;
    const findings = whole && (await findingsOf(services, whole));
    const mismatches = findings?.filter(({ kind }) => kind === 'mismatch');

    // An event that is still being taken in, or whose message was lost half way, looks like a mismatch. Settling
    // afresh from all the facts mends those; only what is still wrong after that is one.
    if (!whole || !findings || (mismatches?.length && !isDeepStrictEqual(mismatches, disputed))) {
      disputed = mismatches;
      const amend = (current: JobRecord): JobRecord => ({ ...current, summaries: [] });
      chargesMade += (await settle(services, jobId, { by: 'reconcile', amend })).chargesMade;
      continue;
    }

    const notices = [
      ...record.notices.filter((notice) => !isFromAudit(notice)),
      ...asNotices(findings, record.notices, services.now()),
    ];
    const summaries = record.summaries.filter((summary) => agrees(services, whole, summary));
    if (!(await writeRecord(table, { ...record, notices, summaries, audited: true }, stored.version))) continue;
    if (mismatches?.length) {
      log.error('The audit found a mismatch', { job_id: jobId, mismatches });
      metrics.count('AuditMismatches');
    }
    // Works out whether reconciliation need look again.
    if (record.dueAt === 0) chargesMade += (await settle(services, jobId, { by: 'reconcile' })).chargesMade;
    return { findings, chargesMade };
  }
  throw new Error(`Job ${jobId} kept changing while it was being audited.`);
}

async function findingsOf({ table }: Services, whole: JobView): Promise<Finding[]> {
  const { record } = whole;
  const checkpoints = await readCheckpoints(table, record.jobId);
  const charges: Charge[] = [];
  for await (const charge of storedCharges(table, record.jobId)) charges.push(charge);
  const ledger = await pMap(charges, (charge) => postedCharge(table, charge), { concurrency: LEDGER_READS_AT_ONCE });
  return [
    ...mismatchesOf(record.account, whole.settlement, charges, ledger),
    ...suspicionsOf(whole.facts, checkpoints),
  ];
}

/** Whether the job looks the same with a summary in place of the reports that it stands for. */
function agrees(services: Services, whole: JobView, summary: Summary): boolean {
  const later = onlyReports(
    whole.facts,
    (report) => report.step === undefined || !isAtOrBefore(placeOf(report), summary.upTo),
  );
  try {
    return isDeepStrictEqual(viewOf(services, whole.record, { ...later, summary }).job, whole.job);
  } catch (error) {
    // A summary that cannot answer is never used.
    if (error instanceof BehindSummary) return true;
    throw error;
  }
}
