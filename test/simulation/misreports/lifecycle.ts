/* Failures and ends that did not happen, and ids that are used twice. */

import { PLAIN } from '../../support/platform/traits.ts';
import { simulateJob } from '../../support/platform.ts';
import { HOUR, isAt, isTooMuchToOverlook, positionOf } from './draft.ts';

export const OTHER_PROJECT = 'proj-intruder';

const isKept = (log, position) => log.keptSteps.some((step) => isAt(position, step));

/** A failure cannot be unsent. Its correction says that all the attempt's work survived, and dates it after the end. */
function withdrawn(failure, { end, attempts }) {
  const { steps, keptSteps } = attempts.at(-1);
  const corrected = { ...failure, checkpoint: positionOf((end.type === 'job.failed' ? steps : keptSteps).at(-1)) };
  return [
    { ...corrected, revision: 1 },
    { ...corrected, revision: 2, time: end.time + HOUR },
  ];
}

/** The last worker is said to have failed just after the event that `choose` gives, and trains on. */
const falseFailure = (choose) => (log, random) => {
  const last = log.attempts.at(-1);
  if (!last?.started || last.failed || last.keptSteps.length === 0) return false;
  const { after, checkpoint } = choose(last, random);
  const failure = log.insert(after, { type: 'attempt.failed', attempt: last.number, checkpoint });
  const later = log.after(failure).filter((event) => last.keptSteps.includes(event));
  return isTooMuchToOverlook(later) && { cure: withdrawn(failure, log) };
};

export const LIFECYCLE = {
  'a missed heartbeat reported as a failure': falseFailure(({ keptSteps }, random) => {
    const after = random.pick(keptSteps);
    return { after, checkpoint: positionOf(after) };
  }),

  "the last worker's failure reported under the new one's number": falseFailure(({ started }) => ({
    after: started,
    checkpoint: started.from,
  })),

  'a worker that is stopped for a cancellation, reported as failed': (log) => {
    const { end, attempts, events } = log;
    if (!end.reached || attempts.at(-1).keptSteps.length === 0) return false;
    const { number, started } = attempts.at(-1);
    const failed = {
      type: 'attempt.failed',
      time: end.time - 0.001,
      attempt: number,
      checkpoint: started?.from ?? null,
    };
    return { cure: withdrawn(log.insert(events[events.indexOf(end) - 1], failed), log) };
  },

  'a failed job that is retried under its id': (log) => {
    const failure = log.ofType('attempt.failed').find(({ checkpoint }) => isKept(log, checkpoint));
    if (!failure || !log.after(failure).some((event) => log.keptSteps.includes(event))) return false;
    return log.insert(failure, { type: 'job.failed', checkpoint: failure.checkpoint });
  },

  'a success sent whenever the worker exits cleanly, as it does to pause': (log) => {
    const pause = log.ofType('job.paused').find(({ checkpoint }) => isKept(log, checkpoint));
    if (!pause || !log.after(pause).some((event) => log.keptSteps.includes(event))) return false;
    return log.insert(pause, { type: 'job.succeeded', checkpoint: pause.checkpoint });
  },

  'a job created twice, the second time with another model': (log) =>
    log.insert(log.created, { ...log.created, model: 'o4-mini-high' }) && { isBeyondCure: true },

  "another project's job under the same id": (log, random) => {
    const { events } = simulateJob(random, {
      jobId: log.created.job_id,
      projectId: OTHER_PROJECT,
      startMs: log.created.time * 1000,
      tariff: log.tariff,
      traits: { ...PLAIN, alwaysEnds: true },
    });
    for (const event of events) {
      for (const each of [event, event.from, event.checkpoint, event.reached]) if (each?.attempt) each.attempt += 500;
    }
    log.events.push(...events);
    return { isBeyondCure: true };
  },
};
