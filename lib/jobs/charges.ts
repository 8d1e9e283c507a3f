import type { JobCharge } from '../core/settlement/charge.ts';
import { isCorrection, withCorrected } from '../core/settlement/explanation.ts';
import type { Table } from '../platform/table/table.ts';
import { storedCharges } from './store/charges.ts';
import type { JobRecord } from './store/job-record.ts';
import { outboxCharges } from './store/job-record.ts';

/**
 * The charges that `record` has counted, in order, whether or not its outbox has stored them yet. So they add up to
 * what that record says was charged.
 */
export async function chargesOf(
  table: Table,
  record: JobRecord,
  afterSequence = 0,
  count = Infinity,
): Promise<JobCharge[]> {
  const last = Math.min(record.state.chargeCount, afterSequence + count);
  if (last <= afterSequence) return [];
  const charges = new Map<number, JobCharge>();
  for await (const charge of storedCharges<JobCharge>(table, record.jobId, afterSequence, last - afterSequence)) {
    charges.set(charge.sequence, charge);
    if (charge.sequence >= last) break;
  }
  for (const charge of outboxCharges(record)) charges.set(charge.sequence, charge);
  const wanted = [...charges.values()].filter(({ sequence }) => sequence > afterSequence && sequence <= last);
  return wanted
    .sort((a, b) => a.sequence - b.sequence)
    .map((charge) => ({ ...charge, customer_id: charge.customer_id ?? charge.project_id }));
}

/** What a period's end gives back was paid for lately, so a job that is charged daily need not read a year of charges. */
const LATEST_CHARGES = 100;

/** A job's new charges, each correction with the charges that it corrects. The earlier ones are read only for a correction. */
export async function withCorrections(table: Table, record: JobRecord, charges: JobCharge[]): Promise<JobCharge[]> {
  if (!charges.some(isCorrection)) return charges;
  const { remedied, chargeCount } = record.state;
  const isRoutine = charges.every(({ reason, corrected_steps }) => reason === 'period_end' && !corrected_steps?.length);
  const after = Math.max((remedied?.billedFrom ?? 1) - 1, isRoutine ? chargeCount - LATEST_CHARGES : 0);
  const earlier = await chargesOf(table, record, after);
  return charges.map((charge) => withCorrected(charge, [...earlier, ...charges]));
}
