/* One customer's trade: jobs that run for weeks, and usage outside jobs. The platform keeps its own count of both. */
import { DAY_MS, HOUR_MS } from '../../../lib/core/time.ts';

/** A step takes an hour, and costs $100. A sandbox costs $1 an hour. */
export const STEP_CENTS = 10_000n;

export function trade({ random, world, send }, projectId) {
  const jobs = [];
  const usage = new Map();
  const report = (job, type, ms, fields) => send([[{ type, job_id: job.id, time: ms / 1000, ...fields }]]);
  const running = () => jobs.filter(({ hasEnded }) => !hasEnded);
  const positionOf = ({ kept }) => (kept.length > 0 ? { attempt: kept.at(-1).attempt, step: kept.length } : null);

  function start() {
    const job = { id: `job-${jobs.length}`, attempt: 1, kept: [], freeAt: world.now - 2 * HOUR_MS };
    jobs.push(job);
    report(job, 'job.created', job.freeAt, { project_id: projectId, model: 'o4-mini' });
    report(job, 'attempt.started', job.freeAt, { attempt: 1, from: null });
    train(job);
  }
  /** A job does one step in the hour before now, if it has had that hour. */
  function train(job) {
    if (job.freeAt > world.now - HOUR_MS) return;
    job.freeAt = world.now;
    job.kept.push({ attempt: job.attempt, endMs: world.now });
    report(job, 'step.completed', world.now, { ...positionOf(job), duration_ms: HOUR_MS });
  }
  /** The restart may go back to before a period that has been charged, or invoiced. */
  function crash(job) {
    job.kept.length = Math.max(job.kept.length - random.int(1, 3), 0);
    job.hasCrashed = true;
    job.freeAt = world.now + 1000;
    report(job, 'attempt.started', job.freeAt, { attempt: ++job.attempt, from: positionOf(job) });
  }
  function end(job) {
    job.hasEnded = true;
    const type = job.kept.length > 0 ? random.pick(['job.succeeded', 'job.failed']) : 'job.failed';
    report(job, type, world.now + 2000, { checkpoint: positionOf(job) });
  }
  /** Some usage comes days late, and some is corrected afterwards. */
  function meter() {
    const earlier = random.chance(0.2) && random.pick([...usage.values()]);
    const time = Math.max(world.now - random.pick([0, 0, 1, 9]) * DAY_MS, Date.UTC(2026, 0)) / 1000;
    const { id, revision = -1 } = earlier || { id: `usage-${usage.size}` };
    const event = { id, revision: revision + 1, time: earlier ? earlier.time : time, hours: random.int(1, 90) };
    usage.set(id, event);
    const { hours, ...fields } = event;
    const used = [{ meter: 'sandbox', quantity: hours * 3600, dimensions: { size: 'small' } }];
    world.send('events', { type: 'usage.recorded', project_id: projectId, ...fields, usage: used });
  }

  return {
    jobs,
    usage,
    goOn() {
      for (const job of running()) {
        train(job);
        if (random.chance(0.12)) crash(job);
        else if (random.chance(0.2)) end(job);
      }
      if (running().length === 0 || (running().length < 3 && random.chance(0.4))) start();
      for (let count = random.int(0, 2); count > 0; count--) meter();
    },
    finish: () => running().forEach(end),
  };
}
