/* Events that are never sent, or sent twice in different forms. */
import { HOUR, isTooMuchToOverlook, MINUTE, positionOf } from './draft.ts';

const neverSent = (choose) => (log, random) => {
  const lost = [choose(log, random) || []].flat();
  for (const event of lost) log.remove(event);
  return lost.length > 0;
};
/** An end that names a position shows which steps there must have been. */
const namesPosition = ({ end }) => end.checkpoint || end.reached;

export const DELIVERY = {
  'a creation that is never sent': neverSent(({ created }) => created),
  'a start that is never sent': neverSent(({ keptAttempts }, random) => random.pick(keptAttempts.slice(1))?.started),
  'a step that is never sent': neverSent(({ keptSteps }, random) => random.pick(keptSteps.slice(0, -1))),
  'the last steps, left in a buffer at exit': neverSent((log) => namesPosition(log) && log.keptSteps.slice(-3)),
  'only every fifth step, from a logging hook': neverSent(
    (log) => namesPosition(log) && log.keptSteps.filter(({ step }) => step % 5 !== 0),
  ),
  'a worker that cannot reach the queue at all': neverSent(
    (log, random) =>
      namesPosition(log) && random.pick(log.keptAttempts)?.own.filter(({ type }) => type !== 'attempt.failed'),
  ),
  'resumes that are never sent': neverSent((log) => namesPosition(log) && log.ofType('job.resumed')),
  'pauses that are never sent': neverSent((log) => namesPosition(log) && log.ofType('job.paused')),

  'an end that is never sent': {
    needsArrivalTimes: true,
    tell: neverSent((log) => log.ofType('job.paused').length === 0 && log.end),
  },

  'steps sent again by a retry that dates them anew': (log) => {
    for (const step of log.keptSteps) log.insert(step, { ...step, time: step.time + HOUR });
    return log.keptSteps.length > 0;
  },

  'a step sent by the trainer, and again without its tokens by a sidecar': (log, random) => {
    const step = random.pick(log.keptSteps);
    return step?.graders && log.insert(step, { ...step, graders: undefined });
  },

  'every rank reporting the same steps as an attempt of its own': (log, random) => {
    const { own, started, number } = random.pick(log.keptAttempts) ?? {};
    if (!started || !namesPosition(log) || number < 1000) return false;
    const copies = own.map((event) => log.insert(event, { ...event, attempt: number + 1 }));
    // A copy cannot be unsent, but it can be made to drop no work at the customer's cost.
    const cure = copies.flatMap((copy) => (copy.caused_by ? { ...copy, caused_by: undefined, revision: 1 } : []));
    // The customer's next restart may seem to drop the copy's work, so the real attempt's is dropped by name.
    const index = log.attempts.findIndex((attempt) => attempt.number === number);
    const { time, from, caused_by } = (!log.attempts[index].failed && log.attempts[index + 1]?.started) || {};
    if (caused_by === 'customer')
      cure.push({ type: 'attempt.failed', job_id: started.job_id, attempt: number, time, checkpoint: from, caused_by });
    // Where dropped work is paid for, two workers may really have run. The job's age still bounds their time.
    return { cure, isPlausible: log.paysForDroppedWork, isBoundedByAge: true };
  },

  'a pause sent again, dated anew, after training has gone on': (log) => {
    const pause = log.ofType('job.paused').at(-1);
    const later = pause ? log.after(pause).filter((event) => log.keptSteps.includes(event)) : [];
    if (!namesPosition(log) || !isTooMuchToOverlook(later.slice(1))) return false;
    return log.insert(later[0], { ...pause, time: later[0].time + MINUTE });
  },

  'a cancellation sent again as a failure, when the worker exits': (log) => {
    if (!log.end.reached || log.keptSteps.length === 0) return false;
    return log.insert(log.end, { type: 'job.failed', checkpoint: positionOf(log.keptSteps[0]) });
  },
};
