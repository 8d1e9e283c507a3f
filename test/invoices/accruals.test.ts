import { expect, test } from 'vitest';
import { accrualSchema } from '../../lib/accounts/month-end/schemas.ts';
import { aJob, openOffice } from './office.ts';

const january = (office, limit) => office.everyPage('/billing/accruals?month=2026-01', limit);

test("a job that runs across a month's end accrues the same before and after it is charged", async () => {
  const office = await openOffice({ now: '2026-02-01T04:00:00Z' });
  const graders = [{ model: 'gpt-4o-2024-08-06', prompt_tokens: 1_000_000, completion_tokens: 0 }];
  const events = aJob('across', '2026-02-01T02:30:00Z', { steps: 5, graders });
  await office.send(events.slice(0, -1));
  const whileRunning = await january(office);
  await office.send(events);

  expect(whileRunning.map((accrual) => accrualSchema.parse(accrual))).toMatchObject([
    { job_id: 'across', hours: '2.00', earned: '205.00', charged: '0.00', accrued: '205.00' },
  ]);
  expect(await january(office)).toEqual(whileRunning);
  expect(await office.everyPage('/billing/accruals?month=2026-02')).toEqual([]);
});

test('what a pause has charged is not accrued, and nor is work that was lost', async () => {
  const office = await openOffice({ now: '2026-02-02' });
  const checkpoint = (step) => ({ attempt: 1, step });
  await office.send([
    ...aJob('a', '2026-01-31T23:00:00Z', { steps: 6, running: true }),
    { type: 'job.paused', job_id: 'a', time: '2026-01-31T18:00:00Z', checkpoint: checkpoint(1) },
    { type: 'job.failed', job_id: 'a', time: '2026-02-01T01:00:00Z', checkpoint: checkpoint(4) },
  ]);
  expect(await january(office)).toMatchObject([{ earned: '400.00', charged: '100.00', accrued: '300.00' }]);
});

test('an operator pages through every project, without jobs that ended before or began after', async () => {
  const office = await openOffice({ now: '2026-02-10' });
  const across = (id, project) => aJob(id, '2026-02-01T00:30:00Z', { steps: 2, project, running: id !== 'y' });
  await office.send([
    ...across('z', 'p1'),
    ...across('y', 'p1'),
    ...across('x', 'p2'),
    ...aJob('before', '2026-01-10T00:00:00Z'),
    ...aJob('after', '2026-02-05T00:00:00Z'),
  ]);
  expect((await january(office, 1)).map(({ id, accrued }) => `${id} ${accrued}`)).toEqual([
    'y 100.00',
    'z 100.00',
    'x 100.00',
  ]);
});

test('work that has no price yet is listed with the reason, not passed over as worth nothing', async () => {
  const office = await openOffice({ now: '2026-02-02' });
  await office.send(aJob('a', '2026-01-10T00:00:00Z', { model: 'o9' }));
  expect(await january(office)).toMatchObject([{ hours: '1.00', held: [expect.stringContaining('no price')] }]);
});
