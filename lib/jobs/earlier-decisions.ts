/* Part of the upgrade from format 2, which can be done only once a job's events have been read. */
import { withEarlierDecisionsTied } from '../core/settlement/earlier-rules.ts';
import type { Services } from '../platform/services.ts';
import { assess, type Occasion } from './assessment.ts';
import { logOf } from './read-log.ts';
import { readEvents } from './store/events.ts';
import type { JobRecord } from './store/job-record.ts';

/** Ties an operator's decisions in format 2 to the reports that came before this occasion. The same record where it has none. */
export async function withDecisionsTied(services: Services, record: JobRecord, occasion: Occasion): Promise<JobRecord> {
  const { remedied } = record.state;
  if (!remedied || Object.keys(remedied.resolution?.earlier?.released ?? {}).length === 0) return record;
  const isNew = new Set(occasion.work?.map(({ attempt, step }) => `${attempt} ${step}`));
  const entries = await readEvents(services.table, record.jobId);
  const log = logOf(
    record,
    entries.filter((entry) => !('duration_ms' in entry && isNew.has(`${entry.attempt} ${entry.step}`))),
  );
  const resolution = withEarlierDecisionsTied(log, (await assess(services, record, log, occasion)).settlement);
  return { ...record, state: { ...record.state, remedied: { ...remedied, resolution } } };
}
