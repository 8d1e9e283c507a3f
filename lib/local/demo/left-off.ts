import type { Facts } from '../../core/events/job-log.ts';
import { headOf } from '../../core/lineage/head.ts';
import { pathTo } from '../../core/lineage/path.ts';
import { lastOf, type Position } from '../../core/lineage/position.ts';
import { activityOf, highest } from '../../core/lineage/reports.ts';
import { viewWholeJob } from '../../jobs/read.ts';
import { readCheckpoints } from '../../jobs/store/events.ts';
import { type JobRecord, readRecord } from '../../jobs/store/records.ts';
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

  const { facts, standing } = await viewWholeJob(services, latest);
  const times = [facts.created, facts.final, facts.latestPhase].map((event) => event?.time ?? 0);
  const lastHeardAt = highest([...times, ...facts.pauses.keys(), ...facts.resumes.keys(), activityOf(facts).heard]);
  if (facts.final) return { number, lastHeardAt, unfinished: undefined };

  const saved = (await readCheckpoints(services.table, facts.jobId)).filter(
    (event) => event.type === 'checkpoint.saved',
  );
  const last = lastOf(saved.filter((position) => isWhole(facts, position)));
  const head = headOf(facts);
  const unfinished = {
    isCreated: facts.created !== undefined,
    isPaused: standing.status === 'paused',
    crashedAttempt: head.kind === 'training' && head.position.step > (last?.step ?? 0) ? head.attempt : undefined,
    checkpoint: last && { job_id: facts.jobId, attempt: last.attempt, step: last.step },
  };
  return { number, lastHeardAt, unfinished };
}

/** The local queue is in memory, so a `serve` that was killed can have lost events that a checkpoint rests on. */
function isWhole(facts: Facts, position: Position): boolean {
  const { missingSteps, missingStart } = pathTo(facts, position);
  return facts.created !== undefined && missingSteps.length === 0 && missingStart === null;
}
