import type { Services } from '../platform/services.ts';
import { RACED, untilWritten } from '../platform/table/races.ts';
import { withDecisionsTied } from '../upgrade/earlier-decisions.ts';
import type { Assessment, Occasion } from './assessment.ts';
import { assess } from './assessment.ts';
import { isMoving } from './budgets/moves.ts';
import type { PoolId } from './budgets/pools.ts';
import { rebalance } from './budgets/rebalance.ts';
import type { Control } from './control.ts';
import { control } from './control.ts';
import { nextRecord } from './next-record.ts';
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
  /** The same, for an operator's change to what the job owes. */
  remedy?: ((job: Assessment) => Promise<Assessment>) | undefined;
}

export interface Settled {
  record: JobRecord;
  chargesMade: number;
  /** Why the request's command was not taken. */
  declined: Control['declined'];
  /** Whether a budget has had the job paused. */
  isNewlyPaused: boolean;
  /** Its pools that have promised more than they have. */
  overcommitted: PoolId[];
}

/** Settles a job, and then makes room in any pool of its own that needs it. */
export async function settle(services: Services, jobId: string, request: SettleRequest): Promise<Settled> {
  const settled = await settleAlone(services, jobId, request);
  let { record } = settled;
  for (const id of settled.overcommitted) {
    await rebalance(services, id, async (other) => {
      const recalled = await settleAlone(services, other, { by: request.by, recalledBy: id });
      if (other === jobId) record = recalled.record;
    });
  }
  return { ...settled, record };
}

/**
 * Writes the difference between what a job owes and what it has been charged. Nothing is charged because a message
 * came, so a replay, a retry and a repair are all this one routine.
 *
 * Ingest stores events and then reads the record; this reads the record and then the events, and after a write that
 * matters it looks again. So of two racing writers, one always sees the other.
 */
export async function settleAlone(services: Services, jobId: string, request: SettleRequest): Promise<Settled> {
  const { table } = services;
  const load = async (): Promise<StoredRecord> =>
    (await readRecord(table, jobId)) ?? { data: newRecord(jobId, services.now()), version: 0 };
  let { amend, command, remedy, work } = request;
  let declined: Settled['declined'];
  let isNewlyPaused = false;
  let chargesMade = 0;
  let passes = 0;

  /** Gives the outcome, or the record that it has committed if that must be looked at again. */
  async function pass(stored: StoredRecord): Promise<Settled | StoredRecord | typeof RACED> {
    if (++passes > MOST_PASSES) throw new Error(`Job ${jobId} kept changing while it was being settled.`);
    const amended = amend ? amend(stored.data) : stored.data;
    const before = await withDecisionsTied(services, amended, { ...request, work });
    await drainOutbox(services, stored, request);
    const reading = await readLog(table, before);
    const assessed = await assess(services, before, reading.log, request);
    const job = remedy ? await remedy(assessed) : assessed;
    // The answer to a command or to a stray worker depends on the job's budgets. So it waits until a move is committed.
    const toAnswer = isMoving(job) ? { command: undefined, work: undefined } : { command, work };
    const controlled = await control(services, job, stored.version, { ...request, ...toAnswer });
    const { record, change } = nextRecord(services, job, controlled, request);
    const outcome = (last: JobRecord): Settled => ({
      record: last,
      chargesMade,
      declined,
      isNewlyPaused,
      overcommitted: controlled.grant?.overcommitted ?? [],
    });
    if (toAnswer.command) declined = controlled.declined;
    // While much is on its way, the next late report would undo a snapshot. Reconciliation makes one for a job that is stuck.
    const keepSnapshot = async (): Promise<void> => {
      if (!record.intake.watch.scattered || request.by === 'reconcile') await saveSnapshot(table, before, reading);
    };
    if (change === 'none' && !amend && before === amended) {
      await keepSnapshot();
      return outcome(before);
    }

    // Once the stored snapshot has seen every rewind, none of them matters.
    if (reading.stored?.data.rewinds === record.guard.rewinds) record.guard = { ...record.guard, rewoundTo: null };
    await writeMarkers(table, stored.data, record, job.log);
    if (!(await writeRecord(table, record, stored.version))) return RACED;
    chargesMade += report(services, before, record);
    isNewlyPaused ||= record.outbox.some(
      (message) => message.kind === 'webhook' && message.type === 'spend_limit.reached',
    );
    await keepSnapshot();
    // After a long read, a second pass can make a snapshot up to the watermark that this one committed.
    const wasLong = passes === 1 && !record.intake.watch.scattered && countReports(reading.log) > LONG_READ_REPORTS;
    const mustLookAgain = change === 'material' || wasLong;
    if (!mustLookAgain) return outcome(record);
    [amend, remedy] = [undefined, undefined];
    if (!isMoving(job)) [command, work] = [undefined, undefined];
    return { data: record, version: stored.version + 1 };
  }

  return untilWritten(table, `Job ${jobId}`, async (races) => {
    let result = await pass((races === 0 && request.stored) || (await load()));
    while (result !== RACED && 'version' in result) result = await pass(result);
    return result;
  });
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
