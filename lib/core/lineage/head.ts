import { BehindSummary, type Facts } from '../events/job-log.ts';
import { BASE_MODEL, isAtOrBefore, type Position } from './position.ts';
import { activityOf, frontierOf, highest, onlyReports } from './reports.ts';

/** Where the model stands now, and why. */
export type Head =
  | { kind: 'paused'; position: Position; resumed: boolean }
  | { kind: 'crashed'; position: Position }
  | { kind: 'training'; position: Position; attempt: number };

export function headOf(facts: Facts): Head {
  return pausedHead(facts) ?? attemptHead(facts);
}

/** The head, found without the events timed after `time`. */
export function headAt(facts: Facts, time: number): Head {
  if ((facts.summary?.activity.heard ?? 0) > time) throw new BehindSummary();
  const hasLaterReports = activityOf(facts).heard > time;
  return headOf({
    ...(hasLaterReports ? onlyReports(facts, (report) => report.time <= time) : facts),
    pauses: new Map([...facts.pauses].filter(([at]) => at <= time)),
    resumes: new Map([...facts.resumes].filter(([at]) => at <= time)),
  });
}

function pausedHead(facts: Facts): Head | undefined {
  const pause = facts.pauses.get(highest(facts.pauses.keys()));
  if (!pause) return undefined;
  const resumes = [...facts.resumes.keys()].filter((time) => time >= pause.time);
  const { began, ended } = activityOf(facts);
  const trainingWentOn = began > pause.time || resumes.some((time) => ended > time);
  if (trainingWentOn) return undefined;
  return { kind: 'paused', position: pause.checkpoint ?? BASE_MODEL, resumed: resumes.length > 0 };
}

function attemptHead(facts: Facts): Head {
  const frontier = frontierOf(facts);
  if (facts.summary && !isAtOrBefore(facts.summary.upTo, frontier)) throw new BehindSummary();
  const { attempt, step } = frontier ?? BASE_MODEL;
  const known = facts.attempts.get(attempt);
  if (known?.failed) return { kind: 'crashed', position: known.failed.checkpoint ?? BASE_MODEL };
  return { kind: 'training', attempt, position: step > 0 ? { attempt, step } : (known?.started?.from ?? BASE_MODEL) };
}
