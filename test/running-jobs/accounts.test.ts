import { expect, test } from 'vitest';
import { at, days } from '../support/story.ts';
import { running, trains } from './running.ts';

/** Four steps in January, and one in February. January has been charged. */
async function overJanuary(options) {
  const system = await running('monthly', options);
  await system.platformSends(trains(trains(system.story, 4).waits(days(26)), 1).news());
  await system.reconcile();
  expect(await system.newCharges()).toEqual(['01-31 23:59 period_end 2000.00']);
  return system;
}

test("a month's invoice has its work, so nothing is accrued, and a failure with nothing kept brings a credit note", async () => {
  const { story, platformSends, reconcileAt, get } = await overJanuary();
  await reconcileAt('02-03T01:00');
  const [invoice] = (await get('/billing/invoices')).data;
  expect(invoice).toMatchObject({ month: '2026-01', total: '2000.00' });
  expect((await get('/billing/accruals?month=2026-01')).data).toEqual([]);

  await platformSends(story.waits(days(3)).fails(null).news());
  await reconcileAt('02-04T12:00');
  const notes = (await get('/billing/invoices')).data.filter(({ credit_note }) => credit_note);
  expect(notes).toMatchObject([{ subtotal: '-2000.00' }]);
});

test("a period's charge moves money from accrued to charged, and leaves the balance as it was", async () => {
  const { story, platformSends, reconcileAt, available, get, audit } = await running('daily', { balance: '10000' });
  await platformSends(trains(story, 5).news());
  expect(await available()).toBe('7500.00');
  await reconcileAt('01-06T02:00');
  expect(await available()).toBe('7500.00');
  expect((await get('/billing/jobs/job/statement')).totals).toMatchObject({
    billed: { amount: '2000.00' },
    not_yet_billed: { amount: '500.00' },
  });
  const { data: steps } = await get('/billing/jobs/job/steps');
  expect(steps.map(({ status }) => status)).toEqual([...Array(4).fill('billed'), 'not_yet_billed']);

  await platformSends(story.waits(days(0.1)).crashes(at(1, 3)).news());
  expect(await available()).toBe('8500.00');
  expect(await audit()).toEqual([]);
  expect((await get('/billing/jobs/job/statement')).totals).toMatchObject({ refund_due: { amount: '-500.00' } });
});

test("a rebill moves a running job's charges, and its next period is the new payer's", async () => {
  const { post, newCharges, reconcileAt, charges, audit } = await overJanuary();
  await post('/billing/jobs/job/rebill', { id: 'move', project_id: 'proj-2', note: 'Wrong project' });
  await reconcileAt('03-01T00:05');
  expect(await newCharges()).toEqual([
    '02-01 01:00 rebill -2000.00',
    '02-01 01:00 rebill 2000.00',
    '02-28 23:59 period_end 500.00',
  ]);
  expect((await charges('job')).map(({ project_id }) => project_id)).toEqual(['proj-1', 'proj-1', 'proj-2', 'proj-2']);
  expect(await audit()).toEqual([]);
});

test("a period's charge can be refunded while the job runs", async () => {
  const { story, post, platformSends, billing } = await overJanuary();
  await post('/billing/jobs/job/refund', { id: 'sorry', amount: '300', note: 'Slow' });
  await platformSends(story.succeeds().news());
  expect(await billing()).toMatchObject({ state: 'settled', charged: '2200.00' });
});

test("an operator's end pays for each period up to the last checkpoint, and for nothing after it", async () => {
  const { story, platformSends, goTo, post, newCharges } = await running('daily');
  await platformSends(trains(trains(story, 6).savesCheckpoint(), 6).news());
  goTo('01-09T00:00');
  await post('/billing/jobs/job/end', { id: 'gone', note: 'The cluster is gone' });
  expect(await newCharges()).toEqual(['01-05 23:59 period_end 2000.00', '01-06 23:59 period_end 1000.00']);
});
