import { expect, test } from 'vitest';
import { aJob, at, billOf, hours, minutes, tokens } from '../support/story.ts';

const UNTROUBLED = { state: 'settled', held: [], warnings: [] };

function repeat(times, each) {
  for (let count = 1; count <= times; count++) each(count);
}

/** The same events, with one attempt's own reports dated by a clock that is `ms` fast. */
function onFastClock({ events }, attempt, ms) {
  const isWorkers = (event) => event.attempt === attempt && event.type !== 'attempt.failed';
  return { events: events.map((event) => (isWorkers(event) ? { ...event, time: event.time + ms / 1000 } : event)) };
}

test('an asynchronous trainer with three steps under way at once pays for the time on the clock', () => {
  const job = aJob().restartsFrom(null, { overlapping: true }).waits(minutes(12));
  repeat(28, () => job.trains(minutes(6), { duration_ms: minutes(18) }));
  expect(billOf(job.succeeds()).billing).toMatchObject({ ...UNTROUBLED, charged: '300.00' });
});

test('validation on other machines, beside training, adds nothing to the time on the clock', () => {
  const job = aJob().restartsFrom(null, { overlapping: true });
  repeat(30, (step) => {
    job.trains(minutes(6));
    if (step % 5 === 0) job.reports('validation.completed', { ...at(2, step - 3), duration_ms: minutes(10) });
  });
  expect(billOf(job.succeeds()).billing).toMatchObject({ ...UNTROUBLED, charged: '300.00' });
});

test('a curriculum whose time and tokens rise at every step, twentyfold, is no running total', () => {
  const job = aJob();
  repeat(20, (step) => job.trains(36_000 * step, tokens('gpt-4o-mini', step * 1_000_000)));
  expect(billOf(job.succeeds()).billing).toMatchObject({ ...UNTROUBLED, charged: '241.50' });
});

const STOPS = {
  failure: (job) => job.crashes(at(1, 10)),
  pause: (job) => job.pauses(),
  cancellation: (job) => job.isCancelled({ reached: at(1, 10) }),
};

test.each(Object.keys(STOPS).flatMap((stop) => [0, 9, -9].map((fastBy) => ({ stop, fastBy }))))(
  'a worker $fastBy hours fast trains for a quarter of an hour after a $stop: that is free, and no flag',
  ({ stop, fastBy }) => {
    const job = aJob().reports('attempt.started', { attempt: 1, from: null });
    repeat(10, () => job.trains(minutes(6)));
    STOPS[stop](job);
    repeat(15, () => job.trains(minutes(1)));
    if (stop !== 'cancellation') job.waits(hours(1)).isCancelled();
    expect(billOf(onFastClock(job, 1, hours(fastBy))).billing).toMatchObject({ ...UNTROUBLED, charged: '100.00' });
  },
);

test('a worker nine hours fast crashes two hours after its checkpoint: it did not train on', () => {
  const job = aJob().reports('attempt.started', { attempt: 1, from: null });
  repeat(30, () => job.trains(minutes(6)));
  job.crashes(at(1, 10)).fails(at(1, 10));
  expect(billOf(onFastClock(job, 1, hours(9))).billing).toMatchObject({ ...UNTROUBLED, charged: '100.00' });
});

test('a job that is resumed on a machine nine hours slow is running, and accrues', () => {
  const job = aJob();
  repeat(10, () => job.trains(minutes(6)));
  job.pauses().resumes().restartsFrom(at(1, 10));
  repeat(10, () => job.trains(minutes(6)));
  expect(billOf(onFastClock(job, 2, -hours(9)))).toMatchObject({
    status: 'running',
    billing: { charged: '100.00', accrued: '100.00', warnings: [] },
  });
});

/** Three steps of two hours, in an attempt whose start is dated by a clock that is `ms` fast. */
function startedByFastClock(ms) {
  const job = aJob().waits(ms).starts().waits(-ms);
  repeat(3, () => job.trains(hours(2)));
  return billOf(job.succeeds()).billing;
}

test('a start that is dated after the first step has ended came from another clock, and is ignored', () => {
  expect(startedByFastClock(hours(3))).toMatchObject({ ...UNTROUBLED, charged: '600.00' });
});

test('a step of hours that seems to begin before its attempt is billed from the start, and the rest is flagged', () => {
  expect(startedByFastClock(hours(1))).toMatchObject({
    state: 'settled',
    charged: '500.00',
    warnings: [expect.stringContaining('$100.00')],
  });
});
