import type { LogEntry } from '../core/events/revisions.ts';
import type { JobLog, Reading } from '../core/lineage/job-log.ts';
import { allRuns, boundariesOf, jobLogOf } from '../core/lineage/job-log.ts';
import { isParted } from '../core/lineage/runs.ts';
import type { Versioned } from '../platform/table/documents.ts';
import type { Table } from '../platform/table/table.ts';
import { readEvents } from './store/events.ts';
import type { JobRecord } from './store/job-record.ts';
import type { Snapshot } from './store/snapshots.ts';
import { readSnapshot, writeSnapshot } from './store/snapshots.ts';
import type { Watermark } from './watermark.ts';
import { cutBack, trustedPart } from './watermark.ts';

/** A job's log, and the stored snapshot, of which it may have used all, some or nothing. */
export interface LogReading {
  log: JobLog;
  stored: Versioned<Snapshot> | undefined;
}

/** Runs end at round steps near the watermark, ever further apart, so that a rewind has little to read again. */
const LANDMARK_SPACINGS = [64, 512, 4096];
/** A snapshot is written again once it would spare its readers this many reports, and more for a large one. */
const LEAST_REPORTS_SPARED = 64;

/** The log of `entries`, with what the record keeps in place of other events. */
export function logOf(
  { jobId, state, firstCheckpoint }: JobRecord,
  entries: readonly LogEntry[],
  reading: Reading = {},
): JobLog {
  const saved = firstCheckpoint ? [{ type: 'checkpoint.saved', job_id: jobId, ...firstCheckpoint } as const] : [];
  return jobLogOf(jobId, [...entries, ...saved], { ...reading, createdRevision: state.createdRevision });
}

/** Reads as little as will do: the job's snapshot, and the events after it. */
export async function readLog(table: Table, record: JobRecord): Promise<LogReading> {
  const { jobId, watermark } = record;
  const stored = watermark ? await readSnapshot(table, jobId) : undefined;
  const endsRun = (attempt: number, step: number): boolean =>
    attempt === watermark?.attempt &&
    (step === watermark.step ||
      LANDMARK_SPACINGS.some((spacing) => step % spacing === 0 && watermark.step - step < 2 * spacing));

  for (let snapshot = stored && trustedPart(stored.data, record); ; ) {
    const entries = await readEvents(table, jobId, snapshot?.upTo);
    const log = logOf(record, [...(snapshot?.events ?? []), ...entries], { runs: snapshot?.runs, endsRun });
    const usable = snapshot && usablePart(snapshot, log);
    if (usable === snapshot) return { log, stored };
    snapshot = usable;
  }
}

/** Up to the first run that an event now parts. None while two projects dispute the id, since that hides reports. */
function usablePart(snapshot: Snapshot, log: JobLog): Snapshot | undefined {
  if (log.disputedAt !== undefined) return undefined;
  const boundaries = boundariesOf(log);
  for (const [number, runs] of Map.groupBy(snapshot.runs, ({ attempt }) => attempt)) {
    const own = boundaries(log.attempts.get(number) ?? { number, runs });
    const parted = runs.find((run) => isParted(run, own));
    if (parted) return cutBack(snapshot, { attempt: number, step: parted.first - 1 });
  }
  return snapshot;
}

/** Call it with the record that the log was read by, once that record's watermark and rewinds are committed. */
export async function saveSnapshot(
  table: Table,
  { watermark, rewinds }: Watermark,
  { log, stored }: LogReading,
): Promise<void> {
  if (!watermark || (stored && stored.data.rewinds > rewinds)) return;
  const events = [...log.attempts.values()].flatMap(({ started, failed }) => [
    ...(started ? [started] : []),
    ...(failed ? [{ ...failed, error: undefined }] : []),
  ]);
  const all: Snapshot = { upTo: { attempt: Infinity, step: 0 }, rewinds, runs: allRuns(log), events };
  const snapshot = usablePart(cutBack(all, watermark), log);
  const spared = snapshot?.runs.reduce((count, { reports }) => count + reports.length, 0) ?? 0;
  if (snapshot && spared >= LEAST_REPORTS_SPARED + snapshot.runs.length)
    await writeSnapshot(table, log.jobId, snapshot, stored?.version ?? 0);
}
