import { currentEvents, withoutDisputed } from '../core/events/revisions.ts';
import type { EventOf } from '../core/events/schema.ts';
import type { Charge } from '../core/settlement/charge.ts';
import type { Services } from '../platform/services.ts';
import type { Table } from '../platform/table/table.ts';
import { chargesOf } from './charges.ts';
import type { JobView } from './read.ts';
import { viewOf } from './read.ts';
import { logOf } from './read-log.ts';
import { readCheckpoints, readEvents } from './store/events.ts';
import type { JobRecord } from './store/job-record.ts';

/** A job with every report in its runs, with the events that change no bill, and with what it has been charged. */
export interface History extends JobView {
  phases: EventOf<'phase.started'>[];
  checkpoints: EventOf<'checkpoint.saved'>[];
  charges: Charge[];
}

/** A chart of the job has a point at the end of each run, so its runs are kept short enough for about this many. */
const RUNS_FOR_A_CHART = 250;

/** A job's checkpoints as their revisions leave them, but for any from `disputedAt` on, which may be another project's. */
export async function currentCheckpoints(
  table: Table,
  jobId: string,
  disputedAt = Infinity,
): Promise<History['checkpoints']> {
  return currentEvents(await readCheckpoints(table, jobId)).filter(({ time }) => time < disputedAt);
}

/** All that is stored of a job. The charges are those that `record` counts, so they agree with its totals. */
export async function readHistory(services: Services, record: JobRecord): Promise<History> {
  const { table } = services;
  const entries = await readEvents(table, record.jobId);
  const { events, disputedAt } = withoutDisputed(entries);
  const [checkpoints, charges] = await Promise.all([
    currentCheckpoints(table, record.jobId, disputedAt),
    chargesOf(table, record),
  ]);
  const lastSaved = new Map(checkpoints.map(({ attempt, step }) => [attempt, step]));
  const spacing = Math.ceil(entries.length / RUNS_FOR_A_CHART);
  const log = logOf(record, entries, {
    endsRun: (attempt, step) => step % spacing === 0 || step === lastSaved.get(attempt),
  });
  const phases = currentEvents(events.filter((event) => event.type === 'phase.started'));
  return { ...(await viewOf(services, record, log)), phases, checkpoints, charges };
}
