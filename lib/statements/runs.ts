import { placeOf } from '../core/events/job-log.ts';
import type { WorkEvent } from '../core/events/schema.ts';
import { comparePositions, isAtOrBefore, type Position } from '../core/lineage/position.ts';
import { sumWork, type Usage, type Work } from '../core/metering/usage.ts';
import { type History, reportsInOrder } from '../jobs/history.ts';
import { furthestCheckpoint, ownPosition } from './checkpoints.ts';
import type { PaidLine } from './paid-work.ts';

/** Work of one attempt that has had one fate. */
export interface Run {
  /** Any of its reports: each is kept, and paid for, as the others are. */
  sample: Work;
  /** Empty for the part of a step that a cancellation cut short. */
  reports: WorkEvent[];
  attempt: number | null;
  usage: Usage;
  startMs: number;
  endMs: number;
  checkpointed: boolean;
}

/** A job's work in as few runs as tell its story, by attempt and step. Their number does not grow with the steps. */
export function runsOf(history: History, kept: ReadonlySet<Work>, lines: readonly PaidLine[]): Run[] {
  const checkpoint = furthestCheckpoint(history);
  const cuts = cutsOf(history, checkpoint);
  const fates = [...new Set([kept, ...lines.map(({ paid }) => paid)])];
  let cutsPassed = 0;
  const groups = Map.groupBy(reportsInOrder(history.facts), (report) => {
    const place = placeOf(report);
    while (cutsPassed < cuts.length && !isAtOrBefore(place, cuts[cutsPassed])) cutsPassed++;
    return `${report.attempt} ${cutsPassed} ${fates.map((fate) => Number(fate.has(report)))}`;
  });

  const runs = [...groups.values()].map((reports): Run => {
    const sample = reports[0] as WorkEvent;
    return {
      sample,
      reports,
      attempt: sample.attempt,
      usage: sumWork(reports),
      startMs: reports.reduce((first, { time, duration_ms }) => Math.min(first, time - duration_ms), Infinity),
      endMs: reports.reduce((last, { time }) => Math.max(last, time), 0),
      checkpointed: kept.has(sample) && isAtOrBefore(placeOf(sample), checkpoint),
    };
  });
  return [...runs, ...unfinishedRun(history)];
}

/** The positions after which a new run begins, in order. */
function cutsOf({ facts, charges }: History, checkpoint: Position | null): Position[] {
  const billingEnds = [
    ...charges.map(({ paid_to }) => paid_to),
    ...[...facts.pauses.values()].flatMap((pause) => pause.checkpoint ?? []),
  ];
  return [
    ...billingEnds.map((end) => ownPosition(facts, end)),
    ...[...facts.attempts].map(([attempt, { started }]) => ({ attempt, step: started?.from?.step ?? 0 })),
    ...(checkpoint ? [checkpoint] : []),
  ].sort(comparePositions);
}

function unfinishedRun({ facts, standing }: History): Run[] {
  const { unfinished } = standing.claim;
  if (!unfinished || !facts.final) return [];
  const endMs = facts.final.time;
  const startMs = endMs - unfinished.duration_ms;
  const usage = sumWork([unfinished]);
  return [{ sample: unfinished, reports: [], attempt: null, usage, startMs, endMs, checkpointed: false }];
}
