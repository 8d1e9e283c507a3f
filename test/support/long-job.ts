const START_MS = Date.UTC(2026, 0, 5);

/**
 * A job of `steps` kept steps, with a grader and a breakdown on each. It crashes `restarts` times, evenly spread, and
 * each time redoes three steps from a checkpoint. With `pausing`, it pauses and resumes instead. Its last event is its success.
 */
export function longJob(random, { jobId, steps, restarts = 0, pausing = false, created = {} }) {
  const events = [];
  let now = START_MS;
  const emit = (type, fields) => events.push({ type, job_id: jobId, time: now / 1000, ...fields });
  const train = (attempt, step) => {
    const duration_ms = random.int(20_000, 40_000);
    now += duration_ms;
    const tokens = { prompt_tokens: random.int(90_000, 130_000), completion_tokens: random.int(30_000, 70_000) };
    const breakdown_ms = { sampling: random.int(5000, 10_000), training: random.int(5000, 10_000) };
    emit('step.completed', {
      attempt,
      step,
      duration_ms,
      graders: [{ model: 'gpt-4o-2024-08-06', ...tokens }],
      breakdown_ms,
    });
    return duration_ms;
  };

  emit('job.created', { project_id: 'proj-1', model: 'o4-mini', planned_steps: steps, ...created });
  let from = null;
  let keptMs = 0;
  for (let attempt = 1; attempt <= restarts + 1; attempt++) {
    emit('attempt.started', { attempt, from });
    const last = Math.round((steps * attempt) / (restarts + 1));
    for (let step = (from?.step ?? 0) + 1; step <= last; step++) keptMs += train(attempt, step);
    from = { attempt, step: last };
    emit('checkpoint.saved', from);
    if (attempt > restarts) break;
    if (pausing) {
      emit('job.paused', { checkpoint: from });
      now += 60_000;
      emit('job.resumed', {});
    } else {
      for (const lost of [1, 2, 3]) train(attempt, last + lost);
      emit('attempt.failed', { attempt, checkpoint: from });
    }
  }
  emit('job.succeeded', { checkpoint: from });
  return { events, keptSeconds: Math.floor(keptMs / 1000) };
}
