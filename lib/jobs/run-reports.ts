import { currentEvents } from '../core/events/revisions.ts';
import { placeOf } from '../core/lineage/position.ts';
import type { Run } from '../core/lineage/runs.ts';
import { inStepOrder } from '../core/lineage/runs.ts';
import type { Table } from '../platform/table/table.ts';
import type { JobView } from './read.ts';
import { STEPS_PER_PAGE } from './store/event-layout.ts';
import { readReports } from './store/events.ts';

const STEPS_PER_BLOCK = 8 * STEPS_PER_PAGE;

/** Gives a reader of a run's reports from some step on, which reads a block at a time and no more than is taken. */
export function reportReader(
  table: Table,
  { record, log }: JobView,
): (run: Run, from?: number) => AsyncGenerator<Run['reports'][number]> {
  let held: { attempt: number; first: number; reports: Run['reports'] } | undefined;
  async function blockAt(attempt: number, first: number): Promise<Run['reports']> {
    if (held?.attempt !== attempt || held.first !== first) {
      const stored = await readReports(table, log.jobId, { attempt, first, last: first + STEPS_PER_BLOCK - 1 });
      held = { attempt, first, reports: currentEvents(stored).sort(inStepOrder) };
    }
    return held.reports;
  }

  return async function* (run, from = run.first) {
    // A job that is short, or whose id is disputed, is read with no snapshot.
    if (!record.guard.watermark || log.disputedAt !== undefined) return yield* run.reports;
    const lone = log.attempts.get(run.attempt)?.runs.filter(({ steps }) => steps === 0) ?? [];
    const start = Math.max(from, run.first);
    for (let first = start - ((start - 1) % STEPS_PER_BLOCK); first <= run.last; first += STEPS_PER_BLOCK) {
      for (const report of await blockAt(run.attempt, first)) {
        const { step } = placeOf(report);
        // A validation that ended after a failure or a cancellation is a run of its own, beside its step's.
        const own =
          report.type === 'validation.completed' &&
          lone.find((each) => each.last === step && each.firstEnded <= report.time && report.time <= each.lastEnded);
        if (own ? own === run : run.steps > 0 && start <= step && step <= run.last) yield report;
      }
    }
  };
}
