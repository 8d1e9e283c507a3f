import { msOf } from '../../support/platform/count.ts';

export const MINUTE = 60;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** A copy of an honest job's log for a misreport to change in place, with its events sorted by what they are. */
export function draftOf(job, traits) {
  const { events, kept, paid } = structuredClone({ events: job.events, kept: job.kept, paid: job.paid });
  const ofType = (type, among = events) => among.filter((event) => event.type === type);
  const numbers = new Set(events.flatMap(({ attempt }) => attempt ?? []));
  const attempts = [...numbers].map((number) => {
    const own = events.filter(({ attempt }) => attempt === number);
    const steps = ofType('step.completed', own);
    return {
      number,
      own,
      steps,
      started: ofType('attempt.started', own)[0],
      failed: ofType('attempt.failed', own)[0],
      work: own.filter((event) => 'duration_ms' in event),
      paidWork: own.filter((event) => paid.includes(event)),
      keptSteps: steps.filter((step) => kept.includes(step)),
    };
  });
  return {
    events,
    tariff: job.tariff,
    hasSkewedClocks: traits.hasSkewedClocks,
    /** The bill pays for some of the work that the model does not keep. */
    paysForDroppedWork: job.tariff.billsLostWork || traits.customerDropsWork,
    ofType,
    attempts,
    created: events[0],
    end: events.find(({ type }) => ['job.succeeded', 'job.failed', 'job.cancelled'].includes(type)),
    /** The attempts and the steps that made the final model, oldest first. */
    keptAttempts: attempts.filter(({ keptSteps }) => keptSteps.length > 0),
    keptSteps: attempts.flatMap(({ keptSteps }) => keptSteps),
    /** Every object that names a position: reports, and the `from`, `checkpoint` and `reached` of other events. */
    positions: events
      .flatMap((event) => [event, event.from, event.checkpoint, event.reached])
      .filter((each) => each?.step !== undefined),
    after: (event) => events.slice(events.indexOf(event) + 1),
    remove: (event) => events.splice(events.indexOf(event), 1),
    /** Adds an event just after `earlier`, at the same time unless it has its own. */
    insert(earlier, fields) {
      const event = { job_id: earlier.job_id, time: earlier.time, ...fields };
      events.splice(events.indexOf(earlier) + 1, 0, event);
      return event;
    },
  };
}

export const positionOf = ({ attempt, step }) => ({ attempt, step });
export const isAt = (position, { attempt, step }) => position?.attempt === attempt && position.step === step;
export const beginningOf = ({ time, duration_ms }) => time - duration_ms / 1000;

/** An attempt's reports are plausible unless those that are paid for add up to clearly more than the time from the first one's beginning to the last one's end. */
export function unlessItOverruns({ work, paidWork }) {
  const span = Math.max(...paidWork.map(({ time }) => time)) - Math.min(...work.map(beginningOf));
  return { isPlausible: msOf(paidWork) / 1000 <= 1.002 * span + 2 * MINUTE };
}

/** Whether these are more steps than a worker that is slow to stop could account for. */
export function isTooMuchToOverlook(steps) {
  return msOf(steps.slice(1, -1)) / 1000 > 25 * MINUTE;
}
