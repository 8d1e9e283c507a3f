import { builtInPriceBook } from '../../lib/core/pricing/price-book.ts';
import { admit, billLog } from '../../lib/core/settlement/bill.ts';
import { readEvent } from '../../lib/input/event.ts';

export const minutes = (count) => count * 60_000;
export const hours = (count) => count * minutes(60);
export const days = (count) => count * hours(24);
export const at = (attempt, step) => ({ attempt, step });
export const tokens = (model, prompt_tokens, completion_tokens = 0) => ({
  graders: [{ model, prompt_tokens, completion_tokens }],
});

/** Tells a job's story, one event at a time, on a clock that runs as it goes. */
export function aJob(id = 'job', created = {}) {
  let now = Date.UTC(2026, 0, 5);
  let position = at(1, 0);
  const reached = () => (position.step > 0 ? position : null);
  const story = {
    events: [],
    reports(type, fields = {}) {
      story.events.push({ type, job_id: id, time: now / 1000, ...fields });
      return story;
    },
    waits(ms) {
      now += ms;
      return story;
    },
    trains(duration_ms, fields = {}) {
      position = at(position.attempt, position.step + 1);
      return story.waits(duration_ms).reports('step.completed', { ...position, duration_ms, ...fields });
    },
    validates: (duration_ms, fields = {}) =>
      story.waits(duration_ms).reports('validation.completed', { ...position, duration_ms, ...fields }),
    savesCheckpoint: () => story.reports('checkpoint.saved', position),
    crashes: (checkpoint) => story.reports('attempt.failed', { attempt: position.attempt, checkpoint }),
    starts: (fields = {}) => story.reports('attempt.started', { attempt: 1, from: null, ...fields }),
    restartsFrom(from, fields = {}) {
      position = at(position.attempt + 1, from?.step ?? 0);
      return story.waits(1000).reports('attempt.started', { attempt: position.attempt, from, ...fields });
    },
    pauses: (checkpoint = reached()) => story.waits(1000).reports('job.paused', { checkpoint }),
    resumes: () => story.waits(1000).reports('job.resumed'),
    succeeds: (checkpoint = position) => story.reports('job.succeeded', { checkpoint }),
    fails: (checkpoint) => story.reports('job.failed', { checkpoint }),
    isCancelled: (fields) => story.reports('job.cancelled', fields),
    /** Takes the latest event out of the story, and gives it. */
    withholds: () => story.events.pop(),
    /** The events since this was last called. */
    news: () => story.events.splice(0),
  };
  return story.reports('job.created', { project_id: 'proj-1', model: 'o4-mini', ...created });
}

/** The job and its charges, had all of `events` arrived at once. */
export function billOf({ events }, terms = {}) {
  const log = new Map();
  for (const value of events) {
    const { event, reason } = readEvent(value);
    const refusal = reason ?? admit(log, event);
    if (refusal) throw new Error(refusal);
  }
  const [{ job, charges }] = billLog(log, {
    book: builtInPriceBook(),
    now: 0,
    gradersBilled: 'after_training',
    ...terms,
  });
  return { ...job, charges };
}
