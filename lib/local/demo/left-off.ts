import { NO_EXTENT } from '../../core/lineage/fates.ts';
import { headOf } from '../../core/lineage/head.ts';
import type { JobLog } from '../../core/lineage/job-log.ts';
import { pathTo } from '../../core/lineage/path.ts';
import type { Position } from '../../core/lineage/position.ts';
import { isWaiting } from '../../core/settlement/missing.ts';
import { lastHeardAt } from '../../jobs/findings.ts';
import { viewWholeJob } from '../../jobs/read.ts';
import { readCheckpoints } from '../../jobs/store/events.ts';
import type { JobRecord } from '../../jobs/store/job-record.ts';
import { readRecord } from '../../jobs/store/records.ts';
import type { Services } from '../../platform/services.ts';
import type { SavedPosition } from '../../reporter/index.ts';

export interface Unfinished {
  isCreated: boolean;
  isPaused: boolean;
  /** The attempt that was ended with steps unsaved. */
  crashedAttempt: number | undefined;
  checkpoint: SavedPosition | null;
}

export interface LeftOff {
  /** Of the latest job. */
  number: number;
  lastHeardAt: number;
  unfinished: Unfinished | undefined;
}

export function liveJobId(number: number): string {
  return `ftjob-live-${number}`;
}

/** The platform keeps nothing of its own, so after a restart it asks billing what it had been doing. */
export async function whereItLeftOff(services: Services): Promise<LeftOff | undefined> {
  let latest: JobRecord | undefined;
  let number = 0;
  for (; ; number++) {
    const next = await readRecord(services.table, liveJobId(number + 1));
    if (!next) break;
    latest = next.data;
  }
  if (!latest) return undefined;

  const { log, billing } = await viewWholeJob(services, latest);
  const heardAt = Math.max(lastHeardAt(latest, log), log.final?.time ?? 0);
  if (log.final) return { number, lastHeardAt: heardAt, unfinished: undefined };

  const last =
    (await readCheckpoints(services.table, log.jobId)).findLast((position) => isWhole(log, position)) ?? null;
  const head = headOf(log);
  const unfinished = {
    isCreated: log.created !== undefined,
    isPaused: billing.status === 'paused',
    crashedAttempt: head.kind === 'training' && head.position.step > (last?.step ?? 0) ? head.attempt : undefined,
    checkpoint: last && { job_id: log.jobId, attempt: last.attempt, step: last.step },
  };
  return { number, lastHeardAt: heardAt, unfinished };
}

/** The local queue is in memory, so a `serve` that was killed can have lost events that a checkpoint rests on. */
function isWhole(log: JobLog, position: Position): boolean {
  return log.created !== undefined && !isWaiting(log, { ...NO_EXTENT, position, path: pathTo(log, position) }, []);
}
