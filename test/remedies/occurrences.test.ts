import { expect, test } from 'vitest';
import { aJob, at, hours, minutes, tokens } from '../support/story.ts';
import { deskWith } from './desk.ts';

const flagsOf = async (desk) =>
  (await desk.attention()).filter(({ kind }) => kind === 'suspect').map(({ code, amount }) => `${code} ${amount}`);

test.each([
  ['a step that is half as long', 'step.completed', { duration_ms: minutes(30) }, ['conflict 50.00']],
  ['a step with tokens', 'step.completed', tokens('gpt-4.1', 3e6), ['conflict 6.00']],
  ['an end at an earlier step', 'job.succeeded', { checkpoint: at(1, 1) }, ['conflict 200.00']],
  ["another name for the job's model", 'job.succeeded', { fine_tuned_model: 'another' }, []],
  ['a cancellation that comes to the same', 'job.succeeded', { type: 'job.cancelled', checkpoint: undefined }, []],
])('a conflict with %s leaves the bill alone, and flags what is at stake', async (_, type, fields, flags) => {
  const { events } = aJob().starts().trains(hours(1)).trains(hours(1)).trains(hours(1)).succeeds();
  const desk = await deskWith([...events, { ...events.find((event) => event.type === type), ...fields }]);
  expect((await desk.billing()).charged).toBe('300.00');
  expect(await flagsOf(desk)).toEqual(flags);
});

test('a conflict after one that was resolved is flagged with its own amount', async () => {
  const { events } = aJob().trains(hours(1)).trains(hours(1)).succeeds();
  const desk = await deskWith([...events, { ...events[1], duration_ms: minutes(30) }]);
  await desk.remedy('resolve', { action: 'write_off' });
  expect(await flagsOf(desk)).toEqual([]);
  await desk.send([{ ...events[2], duration_ms: minutes(45) }]);
  expect(await flagsOf(desk)).toEqual(['conflict 25.00']);
});

test('a flag that was dismissed stays so while nothing is new, and comes back with a new occurrence', async () => {
  const job = aJob()
    .starts()
    .trains(hours(1), { duration_ms: hours(2) })
    .pauses();
  const desk = await deskWith(job.news());
  await desk.post('/billing/attention/job!suspect!clock_time/dismiss', {});
  await desk.send(job.resumes().trains(hours(1)).pauses().resumes().news());
  expect(await flagsOf(desk)).toEqual([]);

  await desk.send(
    job
      .restartsFrom(at(1, 2))
      .trains(hours(1), { duration_ms: hours(3) })
      .succeeds()
      .news(),
  );
  // The two attempts report three hours too much, less the second that the first attempt took to pause.
  expect(await flagsOf(desk)).toEqual(['clock_time 299.97']);
});

test.each([
  ['bill_as_reported', []],
  ['write_off', ['short_steps 399.00']],
])('after %s of short steps, those of a later attempt raise %j', async (action, flags) => {
  const short = (job) => [1, 2, 3, 4, 5].reduce((story) => story.trains(hours(1), { duration_ms: 9000 }), job);
  const job = short(aJob().starts()).pauses();
  const desk = await deskWith(job.news());
  await desk.send(
    short(job.resumes().restartsFrom(at(1, 5)))
      .pauses()
      .news(),
  );
  await desk.remedy('resolve', { action });
  await desk.send(
    short(job.resumes().restartsFrom(at(2, 10)))
      .succeeds()
      .news(),
  );
  expect(await flagsOf(desk)).toEqual(flags);
});
