/* A platform with small jobs, which later corrects their steps or rolls them back. */
import { DAY_MS, HOUR_MS } from '../../../lib/core/time.ts';

/** At the list price, this much training costs $10. */
const UNIT_MS = 360_000;

export function smallJobs({ random, world }, projects) {
  const jobs = [];
  const send = (events) => world.send('events', events);
  const duration = () => random.int(1, 10) * UNIT_MS;

  /** A job may be reported months after it ran, so that its charge is late for its month. */
  function start(project = random.pick(projects), { steps = 2, isPaused = random.chance(0.3) } = {}) {
    const endMs = world.now - 2 * HOUR_MS - random.pick([0, 0, 0, 3, 10, 45]) * DAY_MS;
    const job = { jobId: `job-${jobs.length}`, isPaused, revision: 0 };
    const event = (type, hoursBefore, fields) => ({
      type,
      job_id: job.jobId,
      time: new Date(endMs - hoursBefore * HOUR_MS).toISOString(),
      ...fields,
    });
    job.steps = Array.from({ length: steps }, (_, at) =>
      event('step.completed', steps - at - 1, { attempt: 1, step: at + 1, duration_ms: duration() }),
    );
    send([
      event('job.created', steps, { project_id: project, model: 'o4-mini' }),
      ...job.steps,
      event(isPaused ? 'job.paused' : 'job.succeeded', 0, { checkpoint: { attempt: 1, step: steps } }),
    ]);
    jobs.push(job);
    return job;
  }

  /** Makes one step longer or shorter. */
  function correct() {
    const job = random.pick(jobs);
    send([{ ...random.pick(job.steps), duration_ms: duration(), revision: ++job.revision }]);
  }

  /** A paused job has been charged. It starts again from its first step, and ends there. */
  function rollBack() {
    const job = random.pick(jobs.filter(({ isPaused }) => isPaused));
    if (!job) return;
    job.isPaused = false;
    const from = { attempt: 1, step: 1 };
    const at = (secondsBefore) => ({ job_id: job.jobId, time: Math.floor(world.now / 1000) - secondsBefore });
    send([
      { type: 'attempt.started', ...at(60), attempt: 2, from },
      { type: 'job.succeeded', ...at(0), checkpoint: from },
    ]);
  }

  return { jobs, start, correct, rollBack };
}
