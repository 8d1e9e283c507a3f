/* The platform's word that some work was lost does not cover whatever the worker goes on to say. */
import { expect, test } from 'vitest';
import { aJob, at, days, hours, minutes } from '../support/story.ts';
import { trains, withWorker } from './worker.ts';

const event = (job, type, fields) => job.reports(type, fields).withholds();

test('a corrected cancellation does not confirm a crash that the worker reports afterwards', async () => {
  const job = trains(aJob().starts(), 90).waits(hours(1)).isCancelled();
  const cancellation = job.events.at(-1);
  const api = await withWorker(job);
  await api.platformSends([{ ...cancellation, reached: at(1, 90), revision: 1 }]);
  await api.workerSends(job.waits(-minutes(30)).crashes(null).news());
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([['charged_loss 900.00'], '900.00']);
});

test("a worker's death after the cancellation does not confirm a restart that the worker dates before it", async () => {
  const job = trains(aJob().starts(), 90).waits(hours(1)).isCancelled().waits(minutes(5)).crashes(null);
  const api = await withWorker(job);
  await api.workerSends(job.waits(-minutes(30)).restartsFrom(at(1, 1)).news());
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([['charged_loss 890.00'], '900.00']);
});

test('lost work that a worker has had charged is given back only if the platform confirms its loss again', async () => {
  const job = trains(aJob().starts(), 1).waits(minutes(7)).crashes(at(1, 1));
  const failure = job.events.at(-1);
  const api = await withWorker(job.restartsFrom(at(1, 1)), { balance: '20.00' });
  const usage = [{ meter: 'calls', quantity: 60_000 }];
  const step = event(job, 'step.completed', { ...at(1, 2), duration_ms: minutes(6), usage });
  await api.workerSends([step, ...job.pauses(at(1, 2)).news()]);
  await api.workerSends(job.waits(days(35)).resumes().restartsFrom(at(1, 1)).succeeds(at(1, 1)).news());
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([['charged_loss 60010.00'], '60020.00']);
  expect(Number(await api.available())).toBeLessThanOrEqual(0);

  await api.platformSends([{ ...failure, revision: 1 }]);
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([[], '10.00']);
});

test('a worker that trains on under an attempt that the platform has replaced is flagged and paused', async () => {
  const job = trains(aJob().starts(), 1).crashes(at(1, 1)).restartsFrom(at(1, 1));
  const api = await withWorker(job, { balance: '100.00' });
  let step = 1;
  const next = () => [event(job.waits(minutes(6)), 'step.completed', { ...at(1, ++step), duration_ms: minutes(6) })];
  expect(await api.trainsUntilTold(next)).toBe(11);
  expect(await api.doubts()).toEqual(['unconfirmed_loss 110.00']);
});

test.each([
  ['a crash', (job) => job.crashes(at(1, 46))],
  ['a restart', (job) => job.restartsFrom(at(1, 46))],
])("%s that the platform's cancellation contradicts is flagged, however little it loses", async (_, loses) => {
  const job = trains(aJob().starts(), 90);
  const api = await withWorker(job);
  const [loss] = loses(job).news();
  await api.workerSends([loss]);
  await api.platformSends(
    job
      .waits(hours(1))
      .isCancelled({ reached: at(1, 90) })
      .news(),
  );
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([['unconfirmed_loss 440.00'], '460.00']);

  await api.platformSends([{ ...loss, caused_by: 'customer', revision: 1 }]);
  expect([await api.doubts(), (await api.billing()).charged]).toEqual([[], '900.00']);
});
