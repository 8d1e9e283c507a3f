import { expect, test } from 'vitest';
import { seeded } from '../support/random.ts';
import { aJob, at, hours, minutes, tokens } from '../support/story.ts';
import { withWorker } from './worker.ts';

const WORK = { ...tokens('judge', 1e6), usage: [{ meter: 'calls', quantity: 3 }] };

/** A job that its platform reports honestly, up to a pause or an end that is charged. */
function chargedJob(random) {
  const job = aJob().starts({ overlapping: random.chance(0.3) });
  for (let step = 1; step <= 4; step++) job.trains(hours(1), WORK);
  if (random.chance(0.5)) job.crashes(at(1, 2)).restartsFrom(at(1, 2)).trains(hours(1), WORK).trains(hours(1), WORK);
  if (random.chance(0.5)) job.validates(minutes(30), WORK);
  const stops = [
    () => job.pauses(),
    () => job.succeeds(),
    () => job.fails(at(1, 2)),
    () => job.waits(minutes(30)).isCancelled(),
    () => job.waits(minutes(30)).isCancelled({ unfinished: { duration_ms: minutes(30) } }),
  ];
  return random.pick(stops)();
}

/** Any event that a job's key can send, about any moment of the job's first ten hours. */
function anyEvent(random) {
  const position = () => at(random.int(1, 3), random.int(0, 6));
  const checkpoint = () => (random.chance(0.3) ? null : position());
  const work = () => ({ duration_ms: random.pick([0, minutes(1), hours(1), hours(20)]) });
  const attempt = random.int(1, 3);
  const [type, fields] = random.pick([
    ['attempt.started', { attempt, from: checkpoint(), overlapping: random.chance(0.3) }],
    ['attempt.failed', { attempt, checkpoint: checkpoint() }],
    ['step.completed', { attempt, step: random.int(1, 6), ...work() }],
    [
      'validation.completed',
      { ...position(), ...work(), name: random.pick([undefined, 'more']), revision: random.int(0, 1) },
    ],
    ['job.paused', { checkpoint: checkpoint() }],
    ['job.resumed', {}],
    ['job.succeeded', { checkpoint: position() }],
    ['job.failed', { checkpoint: checkpoint() }],
    ['job.cancelled', { reached: checkpoint() ?? undefined }],
  ]);
  return { type, job_id: 'job', time: Date.UTC(2026, 0, 5, 0, random.int(-60, 600)) / 1000, ...fields };
}

test('whatever a worker sends, nothing that has been charged comes back, and the books add up', async () => {
  for (let seed = 0; seed < 100; seed++) {
    const random = seeded(seed);
    const api = await withWorker(chargedJob(random));
    for (let count = 1; count <= 5; count++) {
      const charged = Number((await api.billing()).charged);
      await api.workerSends(Array.from({ length: random.int(1, 3) }, () => anyEvent(random)));
      await api.reconcile();
      expect(Number((await api.billing()).charged), `seed ${seed}, request ${count}`).toBeGreaterThanOrEqual(charged);
    }
    const { findings } = await api.post('/billing/jobs/job/audit');
    expect(
      findings.filter(({ kind }) => kind === 'mismatch'),
      `seed ${seed}`,
    ).toEqual([]);
    const { billing } = await api.job('job');
    const { totals } = await api.get('/billing/jobs/job/statement');
    expect([totals.billed.amount, totals.not_yet_billed.amount], `seed ${seed}`).toEqual([
      billing.charged,
      billing.accrued,
    ]);
  }
});
