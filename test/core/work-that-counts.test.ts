import { expect, test } from 'vitest';
import { aJob, at, billOf, hours, minutes, tokens } from '../support/story.ts';

const paid = (job, terms) => billOf(job, terms).charges.map(({ reason, amount }) => `${reason} ${amount}`);

test('a position that an attempt only inherited is the path to that step of the attempt before', () => {
  const job = aJob().trains(hours(1)).trains(hours(2)).restartsFrom(at(1, 2)).trains(hours(4)).fails(at(2, 1));
  expect(billOf(job).billing).toMatchObject({ charged: '100.00', lost_seconds: 6 * 3600 });
});

test('a restart may go back to a branch that an earlier restart left', () => {
  const job = aJob().trains(hours(1)).trains(hours(2)).restartsFrom(at(1, 1)).trains(hours(4));
  expect(paid(job.restartsFrom(at(1, 2)).trains(hours(8)).succeeds())).toEqual(['succeeded 1100.00']);
});

test('validation before training is paid with step 1, and lost with it', () => {
  expect(paid(aJob().validates(hours(1)).trains(hours(2)).succeeds())).toEqual(['succeeded 300.00']);
  expect(paid(aJob().validates(hours(1)).trains(hours(2)).fails(null))).toEqual([]);
});

test('a step that was under way at a pause and finishes after it is not training going on', () => {
  const job = aJob().trains(hours(1)).pauses().waits(-minutes(5)).trains(hours(1));
  expect(billOf(job)).toMatchObject({
    status: 'paused',
    billing: { charged: '100.00', accrued: '0.00', lost_seconds: 3600 },
  });
});

test('a resumed job is queued until a step completes, in the same attempt or another', () => {
  const job = aJob().trains(hours(1)).pauses().resumes();
  expect(billOf(job).status).toBe('queued');
  expect(billOf(job.waits(-minutes(5)).trains(hours(1)))).toMatchObject({
    status: 'running',
    // The step is dated 55 minutes and 2 seconds after the one before, and the pause took one second of that.
    billing: { accrued: '91.69' },
  });
});

test('a pause timed after the end is ignored', () => {
  expect(paid(aJob().trains(hours(1)).trains(hours(1)).fails(at(1, 1)).pauses())).toEqual(['failed 100.00']);
});

test('a cancellation pays for no step or validation timed after it', () => {
  expect(paid(aJob().trains(hours(1)).isCancelled().validates(hours(1)).trains(hours(1)))).toEqual([
    'cancelled 100.00',
  ]);
});

test('a cancellation pays for a step timed after it that it says it reached', () => {
  const job = aJob()
    .trains(hours(10))
    .waits(hours(1))
    .isCancelled({ reached: at(1, 2) });
  expect(billOf(job).billing).toMatchObject({ state: 'waiting', missing: ['step 2 of attempt 1'] });
  expect(paid(job.trains(hours(1)))).toEqual(['cancelled 1100.00']);
});

test('a cancellation that names the worker which trained longest pays for its steps, though a later attempt has started', () => {
  const job = aJob().trains(hours(1)).restartsFrom(at(1, 1)).trains(minutes(9));
  job.waits(minutes(3)).reports('step.completed', { ...at(1, 2), duration_ms: minutes(6) });
  expect(paid(job.isCancelled({ reached: at(1, 2) }))).toEqual(['cancelled 110.00']);
});

test('a failure timed after a cancellation does not make its work free', () => {
  expect(paid(aJob().trains(hours(1)).isCancelled().waits(1).crashes(null))).toEqual(['cancelled 100.00']);
});

test('a grader that only the unfinished step used is billed', () => {
  const unfinished = { duration_ms: hours(1), ...tokens('gpt-4o', 1_000_000) };
  expect(paid(aJob().waits(hours(1)).isCancelled({ unfinished }))).toEqual(['cancelled 100.00', 'cancelled 2.50']);
});

test('a pause that still waits is skipped when a later event can settle', () => {
  const job = aJob().trains(hours(1)).trains(hours(1));
  job.withholds();
  expect(paid(job.pauses().resumes().restartsFrom(at(1, 1)).trains(hours(2)).succeeds())).toEqual(['succeeded 300.00']);
});

test('a missing attempt start is never guessed, however long it has been', () => {
  const job = aJob().trains(hours(1)).restartsFrom(at(1, 1));
  job.withholds();
  expect(billOf(job.trains(hours(1)).succeeds(), { giveUpAfterMs: 0 })).toMatchObject({
    billing: { state: 'waiting', missing: ['attempt.started of attempt 2'] },
    charges: [],
  });
});

test('nor is job.created', () => {
  const events = aJob().trains(hours(1)).succeeds().events.slice(1);
  expect(billOf({ events }, { giveUpAfterMs: 0 })).toMatchObject({
    usage_metrics: { training_time_seconds: 3600 },
    billing: { state: 'waiting', missing: ['job.created'], accrued: '0.00' },
  });
});

test.each([
  [hours(11) + minutes(10), 'settled'],
  [hours(11) + minutes(10) + 1, 'held'],
])('%i ms of training in a job ten hours old is %s', (duration_ms, state) => {
  expect(billOf(aJob().trains(hours(10), { duration_ms }).succeeds()).billing.state).toBe(state);
});

test.each([
  [[], 'validating_files'],
  [['dataset_safety'], 'validating_files'],
  [['queued', 'validating_files'], 'queued'],
  [['setup', 'queued'], 'running'],
])('after the phases %j at one moment a job is %s', (phases, status) => {
  expect(billOf(phases.reduce((job, phase) => job.reports('phase.started', { phase }), aJob())).status).toBe(status);
});
