import type { JobLog } from '../core/lineage/job-log.ts';
import { payerOf } from '../customers/payer.ts';
import type { Services } from '../platform/services.ts';
import { MOST_RACES } from '../platform/table/documents.ts';
import { currentBook } from '../prices/current-book.ts';
import { nextRecord, type Occasion } from './next-record.ts';
import { drainOutbox } from './outbox.ts';
import { readLog, saveSnapshot } from './read-log.ts';
import { writeMarkers } from './search/markers.ts';
import type { JobRecord, StoredRecord } from './store/job-record.ts';
import { newRecord, outboxCharges } from './store/job-record.ts';
import { readRecord, writeRecord } from './store/records.ts';
import { countReports, STRIDE_STEPS } from './watermark.ts';

export interface SettleRequest extends Occasion {
  /** The record, if the caller has just read it. */
  stored?: StoredRecord | undefined;
  /** A change of the caller's own, which is committed with the first write. */
  amend?: ((record: JobRecord) => JobRecord) | undefined;
}

export interface Settled {
  record: JobRecord;
  chargesMade: number;
}

/**
 * Writes the difference between what a job owes and what it has been charged. Nothing is charged because a message
 * came, so a replay, a retry and a repair are all this one routine.
 *
 * Ingest stores events and then reads the record; this reads the record and then the events, and after a write that
 * matters it looks again. So of two racing writers, one always sees the other.
 */
export async function settle(services: Services, jobId: string, request: SettleRequest): Promise<Settled> {
  const { table } = services;
  const load = async (): Promise<StoredRecord> =>
    (await readRecord(table, jobId)) ?? { data: newRecord(jobId, services.now()), version: 0 };
  let { amend } = request;
  let stored = request.stored ?? (await load());
  let chargesMade = 0;

  for (let races = 0, passes = 0; races < MOST_RACES && passes < MOST_PASSES; passes++) {
    const before = amend ? amend(stored.data) : stored.data;
    await drainOutbox(services, before, request);
    const reading = await readLog(table, before);
    const [book, customerId] = await Promise.all([currentBook(services), customerOf(services, before, reading.log)]);
    const { record, change } = nextRecord(services, before, reading.log, { ...request, book, customerId });
    // While much is on its way, the next late report would undo a snapshot. Reconciliation makes one for a job that is stuck.
    const keepSnapshot = async (): Promise<void> => {
      if (!record.watch.scattered || request.by === 'reconcile') await saveSnapshot(table, before, reading);
    };
    if (change === 'none' && !amend) {
      await keepSnapshot();
      return { record: before, chargesMade };
    }

    // Once the stored snapshot has seen every rewind, none of them matters.
    if (reading.stored?.data.rewinds === record.rewinds) record.rewoundTo = null;
    await writeMarkers(table, stored.data, record, reading.log);
    if (await writeRecord(table, record, stored.version)) {
      chargesMade += report(services, before, record);
      await keepSnapshot();
      // After a long read, a second pass can make a snapshot up to the watermark that this one committed.
      const wasLong = passes === 0 && !record.watch.scattered && countReports(reading.log) > LONG_READ_REPORTS;
      const mustLookAgain = change === 'material' || wasLong;
      if (!mustLookAgain) return { record, chargesMade };
      stored = { data: record, version: stored.version + 1 };
      amend = undefined;
    } else {
      races++;
      stored = await load();
    }
  }
  throw new Error(`Job ${jobId} kept changing while it was being settled.`);
}

/** A job stays with the customer that its project had when `job.created` arrived. */
async function customerOf({ table, now }: Services, record: JobRecord, { created }: JobLog): Promise<string | null> {
  if (!created) return null;
  return (created.project_id === record.projectId && record.customerId) || payerOf(table, created.project_id, now());
}

const MOST_PASSES = 200;
const LONG_READ_REPORTS = 4 * STRIDE_STEPS;

/** Logs and counts what a commit did, and gives the number of its charges. */
function report({ log, metrics }: Services, before: JobRecord, after: JobRecord): number {
  const charges = outboxCharges(after);
  for (const { job_id, id, kind, reason, amount } of charges)
    log.info('Charged', { job_id, charge_id: id, kind, reason, amount });
  if (charges.length > 0) metrics.count('ChargesMade', charges.length);
  if (JSON.stringify(before.state.givenUp) !== JSON.stringify(after.state.givenUp)) {
    log.warn('Gave up on missing steps', { job_id: after.jobId, steps: after.state.givenUp });
  }
  return charges.length;
}
