import { expect, test } from 'vitest';
import { aJob, at, hours, minutes, tokens } from '../support/story.ts';
import { deskWith, summary } from './desk.ts';

const CLEAR = { state: 'settled', accrued: '0.00', held: [], warnings: [] };

/** Three steps of an hour, each of which reports the time since the first began. */
function runningTotals() {
  const job = aJob().reports('attempt.started', { attempt: 1, from: null });
  for (const step of [1, 2, 3]) job.trains(hours(1), { duration_ms: hours(step) });
  return job;
}

test.each([
  ['bill_as_reported', '600.00', '300.00'],
  ['bill_clock_time', '300.00', '300.00'],
  ['write_off', '300.00', '300.00'],
])('%s ends a flag on the clock at %s, and the right reports then come to %s', async (action, charged, corrected) => {
  const desk = await deskWith(runningTotals().succeeds().events);
  expect((await desk.billing()).warnings).toEqual([expect.stringContaining(action)]);
  await desk.remedy('resolve', { action });
  expect(await desk.billing()).toMatchObject({ ...CLEAR, charged });
  expect(await desk.attention()).toEqual([]);
  expect(await desk.refusal('resolve', { action })).toMatch(/^409 The job has no hold/);
  for (const step of [2, 3]) await desk.correct(step, hours(1));
  expect(await desk.billing()).toMatchObject({ ...CLEAR, charged: corrected });
});

test.each([
  ['bill_as_reported', '1000.00'],
  ['bill_clock_time', '100.00'],
  ['write_off', '100.00'],
])("%s ends a hold on the job's age at %s, and the right report then comes to 100.00", async (action, charged) => {
  const desk = await deskWith(
    aJob()
      .trains(hours(1), { duration_ms: hours(10) })
      .succeeds().events,
  );
  expect(await desk.billing()).toMatchObject({ state: 'held', charged: '100.00', accrued: '900.00' });
  await desk.remedy('resolve', { action });
  expect(await desk.billing()).toMatchObject({ ...CLEAR, charged });
  await desk.correct(1, hours(1));
  expect(await desk.billing()).toMatchObject({ ...CLEAR, charged: '100.00' });
});

test('a flag is back for later reports alone, and can be resolved again', async () => {
  const job = runningTotals();
  const desk = await deskWith(job.news());
  await desk.remedy('resolve', { action: 'bill_clock_time' });
  expect(await desk.billing()).toMatchObject({ warnings: [], accrued: '300.00' });
  await desk.send(
    job
      .trains(hours(1), { duration_ms: hours(4) })
      .succeeds()
      .news(),
  );
  expect(await desk.billing()).toMatchObject({
    charged: '400.00',
    warnings: [expect.stringContaining('in doubt is $300.00')],
  });
  await desk.remedy('resolve', { action: 'bill_clock_time' });
  expect(await desk.billing()).toMatchObject({ ...CLEAR, charged: '400.00' });
});

test.each([
  ['bill_as_reported', '300.00'],
  ['write_off', '100.00'],
])(
  '%s ends a flag on work that is left out at %s, and a correction bills none of it twice',
  async (action, charged) => {
    const job = aJob().trains(hours(1)).trains(hours(1)).trains(hours(1)).succeeds(at(1, 1));
    const desk = await deskWith(job.events);
    await desk.remedy('resolve', { action });
    expect(await desk.billing()).toMatchObject({ ...CLEAR, charged });
    await desk.send([{ ...job.events.at(-1), checkpoint: at(1, 3), revision: 1 }]);
    expect(await desk.billing()).toMatchObject({ ...CLEAR, charged: '300.00' });
  },
);

test('a line with no price can only be written off, and stays so once it has one', async () => {
  const desk = await deskWith(aJob().trains(hours(1), tokens('judge', 1e6)).succeeds().events);
  expect(await desk.refusal('resolve', { action: 'bill_as_reported' })).toMatch(/^409 .*no price/);
  await desk.remedy('resolve', { action: 'write_off' });
  const judge = [{ from: '2026-01-01', prompt: '2', cached: '1', completion: '8' }];
  await desk.post('/billing/prices', { id: 'judge', note: 'n', prices: { graders: { judge } } });
  expect(await desk.billing()).toMatchObject({ ...CLEAR, charged: '100.00' });
});

test("a shared id is written off and ended, and the other project's reports stay hidden", async () => {
  const own = aJob().trains(hours(1)).savesCheckpoint();
  const other = { ...own.events[0], project_id: 'proj-2', time: own.events[0].time + 7200 };
  const desk = await deskWith([...own.news(), other, ...own.waits(hours(2)).trains(hours(5)).succeeds().news()]);
  await desk.remedy('resolve', { action: 'write_off' });
  await desk.remedy('end');
  expect(await desk.billing()).toMatchObject({ ...CLEAR, charged: '100.00' });
  expect((await desk.get('/billing/jobs/job/steps')).data).toHaveLength(1);
});

test('end bills a failure at the latest checkpoint, and a real end replaces it', async () => {
  const job = aJob().trains(hours(1)).savesCheckpoint().trains(hours(1), tokens('gpt-4o', 4e6)).savesCheckpoint();
  const desk = await deskWith(job.trains(minutes(30)).trains(minutes(30)).news());
  expect(summary(await desk.remedy('end'))).toEqual(['proj-1 failed 200.00', 'proj-1 failed 10.00']);
  expect(await desk.billing()).toMatchObject({ ...CLEAR, charged: '210.00', lost_seconds: 3600 });
  expect(await desk.refusal('end')).toMatch(/^409 .*ended already/);
  await desk.send(job.succeeds().news());
  expect(await desk.billing()).toMatchObject({ ...CLEAR, charged: '310.00' });
  expect((await desk.job('job')).status).toBe('succeeded');
});
