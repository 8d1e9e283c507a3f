import type { EventInput } from '../../core/events/schema.ts';
import { MINUTE_MS } from '../../core/time.ts';

export interface PastJob {
  id: string;
  name: string;
  project_id: string;
  /** How it is sold. */
  by: keyof typeof WAYS_OF_SELLING;
  steps: number;
  /** `stops` leaves it unfinished, with no word from its platform. */
  end: 'succeeds' | 'fails' | 'is cancelled' | 'stops';
  crashesAfterStep?: number;
  grader?: string;
  planned_steps?: number;
  spend_limit?: string;
}

const CHECKPOINT_INTERVAL = 5;
const CRASH = { code: 'worker_lost', message: 'A worker stopped answering.' };
const FAILURE = { code: 'grader_error', message: 'The grader returned no score for 40% of samples.' };

/** The models are those of the built-in book and of `examples/selling`. */
const WAYS_OF_SELLING = {
  hours: { model: 'o4-mini', minutes: 14, attempt: {}, usage: [] },
  'gpu-hours': { model: 'orion-70b', minutes: 22, attempt: { gpus: 8, dimensions: { gpu: 'H100' } }, usage: [] },
  tokens: {
    model: 'orion-4b',
    minutes: 9,
    attempt: {},
    usage: [
      { meter: 'sample_tokens', quantity: 6_200_000 },
      { meter: 'train_tokens', quantity: 7_500_000 },
    ],
  },
};

/** All that the platform reported of a job whose last report was at `endMs`. */
export function eventsOf(job: PastJob, endMs: number): EventInput[] {
  const { id, name, project_id, steps, planned_steps = steps, spend_limit, grader = 'gpt-4.1-mini' } = job;
  const { model, minutes, usage, attempt: hardware } = WAYS_OF_SELLING[job.by];
  const reports: { afterMs: number; fields: object }[] = [];
  let clockMs = 0;
  function report(type: EventInput['type'], fields: object, tookMs = 0): void {
    clockMs += tookMs;
    reports.push({ afterMs: clockMs, fields: { type, ...fields } });
  }

  let checkpoint: { attempt: number; step: number } | null = null;
  function train(attempt: number, lastStep: number): void {
    report('attempt.started', { attempt, from: checkpoint, ...hardware }, 11 * MINUTE_MS);
    for (let step = (checkpoint?.step ?? 0) + 1; step <= lastStep; step++) {
      const scaled = (usual: number): number => Math.round(usual * (1 + 0.15 * Math.sin(step * 1.7 + id.length)));
      const duration_ms = scaled(minutes * MINUTE_MS);
      const [sampling, grading] = [Math.round(0.55 * duration_ms), Math.round(0.2 * duration_ms)];
      const work = {
        duration_ms,
        breakdown_ms: { sampling, grading, training: duration_ms - sampling - grading },
        graders: [
          { name: 'accuracy', model: grader, prompt_tokens: scaled(900_000), completion_tokens: scaled(70_000) },
        ],
        usage: usage.map(({ meter, quantity }) => ({ meter, quantity: scaled(quantity) })),
      };
      report('step.completed', { attempt, step, ...work }, duration_ms);
      if (step % CHECKPOINT_INTERVAL !== 0) continue;
      checkpoint = { attempt, step };
      report('checkpoint.saved', checkpoint);
    }
  }

  report('job.created', { project_id, model, planned_steps, spend_limit, metadata: { name } });
  report('phase.started', { phase: 'queued' });
  if (job.crashesAfterStep) {
    train(1, job.crashesAfterStep);
    report('attempt.failed', { attempt: 1, checkpoint, error: CRASH }, MINUTE_MS);
  }
  train(job.crashesAfterStep ? 2 : 1, steps);
  if (job.end === 'succeeds') report('job.succeeded', { checkpoint }, MINUTE_MS);
  if (job.end === 'fails') report('job.failed', { checkpoint, error: FAILURE }, MINUTE_MS);
  if (job.end === 'is cancelled') report('job.cancelled', {}, MINUTE_MS);
  const timeOf = (afterMs: number): string => new Date(endMs - clockMs + afterMs).toISOString();
  return reports.map(({ afterMs, fields }) => ({ job_id: id, time: timeOf(afterMs), ...fields }) as EventInput);
}
