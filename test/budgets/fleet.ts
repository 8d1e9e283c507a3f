import { aJob, at } from '../support/story.ts';

/**
 * Jobs that train side by side on a platform that obeys: a pause that comes after one step's report stops the job when
 * the next step ends. `stepMs` gives each job's step, which costs $100 an hour. Gives what the jobs are billed, in dollars.
 */
export async function trainUntilPaused(api, stepMs, { created = {}, mostSteps = 100_000, batchSize = 1 } = {}) {
  const jobs = stepMs.map((ms, index) => ({ ms, id: `job-${index}`, steps: 0, stopsAt: mostSteps }));
  for (const job of jobs) job.story = aJob(job.id, created).reports('attempt.started', { attempt: 1, from: null });
  await api.send(jobs.flatMap(({ story }) => story.news()));
  const byId = new Map(jobs.map((job) => [job.id, job]));
  const spent = () =>
    jobs.reduce((sum, { ms, steps }) => sum + Math.round(Math.floor((ms * steps) / 1000) / 0.36), 0) / 100;
  let [heard, spentAtLastPause] = [api.sent.commands.length, undefined];

  for (let running = jobs; running.length > 0; running = jobs.filter(({ steps, stopsAt }) => steps < stopsAt)) {
    // Whichever steps end within the shortest step of the earliest, so that no job has two in one round.
    const endOf = ({ ms, steps }) => ms * (steps + 1);
    const horizon = Math.min(...running.map(endOf)) + Math.min(...running.map(({ ms }) => ms));
    const due = running.filter((job) => endOf(job) < horizon).sort((a, b) => endOf(a) - endOf(b));
    for (let i = 0; i < due.length; i += batchSize) {
      const batch = due.slice(i, i + batchSize);
      for (const job of batch) {
        job.story.trains(job.ms);
        if (++job.steps === job.stopsAt) job.story.pauses(at(1, job.steps));
      }
      await api.send(batch.flatMap(({ story }) => story.news()));
      for (const { job_id } of api.sent.commands.slice(heard)) {
        const job = byId.get(job_id);
        job.stopsAt = Math.min(job.stopsAt, job.steps + 1);
        spentAtLastPause = spent();
      }
      heard = api.sent.commands.length;
    }
  }
  return {
    spent: spent(),
    spentAtLastPause,
    oneStepOfEach: stepMs.reduce((sum, ms) => sum + ms, 0) / 36_000,
    steps: jobs.reduce((sum, { steps }) => sum + steps, 0),
  };
}
