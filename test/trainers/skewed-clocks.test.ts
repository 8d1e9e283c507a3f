/* Attempts that are numbered by their own clocks, where one machine's clock is hours ahead. */
import { expect, test } from 'vitest';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { aJob, at, billOf, hours, minutes } from '../support/story.ts';

const on = (gpu, per_gpu_hour) => ({ from: '2025-01-01', per_gpu_hour, when: { gpu } });
const book = priceBookSchema.parse({ training: { 'o4-mini': [on('H100', '60'), on('B200', '600')] }, graders: {} });

/** Two attempts start from step 3. The first has the fast clock and trains nothing, and the second trains `steps`. */
function restartedTwice(steps) {
  const job = aJob().starts({ gpus: 1, dimensions: { gpu: 'H100' } });
  for (let step = 1; step <= 3; step++) job.trains(minutes(10));
  const starts = (gpu) => {
    const attempt = job.reports('job.resumed').withholds().time * 1000;
    job.reports('attempt.started', { attempt, from: at(1, 3), gpus: 1, dimensions: { gpu } });
    return attempt;
  };
  job.waits(hours(5));
  starts('B200');
  job.waits(minutes(1) - hours(5));
  const attempt = starts('H100');
  for (let step = 4; step < 4 + steps; step++)
    job.waits(minutes(10)).reports('step.completed', { attempt, step, duration_ms: minutes(10) });
  return job;
}

test('the step that a cancellation cut short is priced on the hardware of the worker that went on to report it', () => {
  const job = restartedTwice(1)
    .waits(-minutes(5))
    .isCancelled({ reached: at(1, 3), unfinished: { duration_ms: minutes(5) } });
  expect(billOf(job, { book }).billing).toMatchObject({ charged: '35.00', warnings: [] });
});

test('an attempt that trained nothing does not explain why a success leaves out hours of work', () => {
  const { billing } = billOf(restartedTwice(12).succeeds(at(1, 3)), { book });
  expect(billing).toMatchObject({ charged: '30.00', warnings: [expect.stringContaining('$120.00')] });
});
