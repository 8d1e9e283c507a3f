import { revisionOf } from '../core/events/identity.ts';
import { placeOf } from '../core/events/job-log.ts';
import { comparePositions, isAtOrBefore } from '../core/lineage/position.ts';
import { highest } from '../core/lineage/reports.ts';
import type { Services } from '../platform/services.ts';
import { MOST_RACES } from '../platform/table/documents.ts';
import { type Arrival, reactionTo } from './reaction.ts';
import { settle } from './settle.ts';
import { type JobRecord, readRecord, writeRecord } from './store/records.ts';
import { withoutSummariesOf } from './summaries.ts';

/** Brings a job's record into line with events that have just been stored. Gives the record. */
export async function followUp(services: Services, jobId: string, arrivals: readonly Arrival[]): Promise<JobRecord> {
  const events = arrivals.map(({ event }) => event).filter(({ type }) => type !== 'checkpoint.saved');
  const [earliest] = events.flatMap((event) => ('attempt' in event ? [placeOf(event)] : [])).sort(comparePositions);
  const phaseAt = highest(events.map((event) => (event.type === 'phase.started' ? event.time : 0)));
  const isCorrected = events.some((event) => revisionOf(event) > 0);
  const amend = (record: JobRecord): JobRecord => ({
    ...(earliest ? withoutSummariesOf(record, earliest) : record),
    lastPhaseAt: Math.max(record.lastPhaseAt, phaseAt),
    audited: false,
  });

  for (let race = 0; race < MOST_RACES; race++) {
    const stored = await readRecord(services.table, jobId);
    if (!stored) return (await settle(services, jobId, { by: 'ingest', amend })).record;
    const record = stored.data;
    const reactions = new Set(arrivals.map((arrival) => reactionTo(record, arrival)));
    // Another delivery may have crashed after its commit and before its errands.
    const isUnfinished = record.check === 'pending' && arrivals.some(({ isRedelivered }) => isRedelivered);

    if (reactions.has('settle') || isUnfinished) {
      const mustWrite =
        isCorrected || phaseAt > record.lastPhaseAt || (earliest && isAtOrBefore(earliest, record.fence));
      return (await settle(services, jobId, { by: 'ingest', stored, amend: mustWrite ? amend : undefined })).record;
    }
    if (!reactions.has('recheck')) return record;

    // With the fence pulled back, the next late report costs no write.
    const amended = amend(record);
    const stale: JobRecord = { ...amended, fence: amended.summaries.at(-1)?.upTo ?? null, check: 'stale', dueAt: 0 };
    if (await writeRecord(services.table, stale, stored.version)) return stale;
  }
  throw new Error(`Job ${jobId} kept changing while its events were being taken in.`);
}
