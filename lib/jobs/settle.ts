import type { Services } from '../platform/services.ts';
import { MOST_RACES } from '../platform/table/documents.ts';
import { newRecord, nextRecord, type Occasion } from './next-record.ts';
import { drainOutbox } from './outbox.ts';
import { withFacts } from './read.ts';
import { type JobRecord, outboxCharges, readRecord, type StoredRecord, writeRecord } from './store/records.ts';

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
 * Ingest stores facts and then reads the record; this reads the record and then the facts, and after a write that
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
    await drainOutbox(services, before);
    const { record, change, canSummariseMore } = await withFacts(table, before, (facts) =>
      nextRecord(services, before, facts, request),
    );
    if (change === 'none' && !amend) return { record: before, chargesMade };

    if (await writeRecord(table, record, stored.version)) {
      chargesMade += report(services, before, record);
      const mustLookAgain = change === 'material' || (canSummariseMore && passes === 0);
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

const MOST_PASSES = 200;

/** Logs and counts what a commit did, and gives the number of its charges. */
function report({ log, metrics }: Services, before: JobRecord, after: JobRecord): number {
  const charges = outboxCharges(after);
  for (const { job_id, id, kind, reason, amount } of charges)
    log.info('Charged', { job_id, charge_id: id, kind, reason, amount });
  if (charges.length > 0) metrics.count('ChargesMade', charges.length);
  if (JSON.stringify(before.account.givenUp) !== JSON.stringify(after.account.givenUp)) {
    log.warn('Gave up on missing steps', { job_id: after.jobId, steps: after.account.givenUp });
  }
  return charges.length;
}
