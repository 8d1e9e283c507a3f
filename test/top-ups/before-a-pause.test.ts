import { expect, test } from 'vitest';
import listPrices from '../../lib/core/pricing/list-prices.json' with { type: 'json' };
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { HOUR_MS, MINUTE_MS } from '../../lib/core/time.ts';
import { topUpIfShort } from '../../lib/operations/auto-top-ups.ts';
import { aJob } from '../invoices/office.ts';
import { METERS, used } from '../usage/shop.ts';
import { openTill } from './till.ts';

/** The customer has `credit`, and a job that has just been created. Each of its steps takes an hour and costs $100. */
async function withJob(credit, setting, grant = {}) {
  const till = await openTill();
  await till.grant('first', credit, grant);
  await till.auto({ amount: '1000', max_per_month: '5000', ...setting });
  const now = () => new Date(till.services.now()).toISOString();
  await till.send(aJob('job', now(), { steps: 0, project: 'acme', running: true }));
  let step = 0;
  async function report(fields, ms = HOUR_MS) {
    till.wait(ms);
    const event = { type: 'step.completed', job_id: 'job', time: now(), attempt: 1, duration_ms: HOUR_MS };
    await till.send([{ ...event, step: ++step, ...fields }]);
  }
  /** Trains until the card is charged, with no reconciliation. Gives the step at which that was. */
  async function trainToTopUp() {
    const before = till.cards.charged.length;
    while (till.cards.charged.length === before && step < 60) await report().then(till.drain);
    return step;
  }
  return { ...till, now, report, trainToTopUp, commands: () => till.sent.commands.map(({ command }) => command) };
}

test('the step that takes the balance below `below` brings the top-up, though the job has a quiet window', async () => {
  const till = await withJob('3000', { below: '1500' });
  expect([await till.trainToTopUp(), await till.available()]).toEqual([16, '2400.00']);
  expect([await till.trainToTopUp(), till.commands()]).toEqual([26, []]);
});

test("where `below` is less than a job's reserve, the top-up comes a step before the pause would", async () => {
  const till = await withJob('1000', { below: '5' });
  expect([await till.trainToTopUp(), await till.trainToTopUp(), till.commands()]).toEqual([8, 18, []]);
});

test('a job that is refused at its first step brings a top-up, and its pause is withdrawn', async () => {
  const till = await withJob('250', { below: '5' });
  expect(await till.trainToTopUp()).toBe(1);
  expect([till.commands(), (await till.job('job')).billing.pending_command]).toEqual([['pause'], null]);
});

test('reconciliation makes up for a lost message', async () => {
  const till = await withJob('1000', { below: '950' });
  await till.report();
  expect(till.sent.rechecks.splice(0)).toHaveLength(1);
  await till.later(5 * MINUTE_MS);
  expect(till.cards.charged).toHaveLength(1);
});

test('credit that will expire under a running job is replaced before the job is paused', async () => {
  const till = await withJob('9000', { below: '5' }, { expires_on: '2026-01-03' });
  for (let hour = 0; hour < 50; hour++) await till.report().then(() => till.later(0));
  expect([till.cards.charged.length, till.commands()]).toEqual([1, []]);
});

test('credit that expires while nothing runs is replaced then', async () => {
  const till = await openTill();
  await till.grant('first', '500', { expires_on: '2026-01-10' });
  await till.auto({ below: '50', amount: '100', max_per_month: '100' });
  await till.reconcileAt('2026-01-09T12:00:00Z').then(till.drain);
  expect(till.cards.charged).toEqual([]);
  await till.reconcileAt('2026-01-10T00:05:00Z').then(till.drain);
  expect(await till.available()).toBe('100.00');
});

test('usage outside jobs brings one top-up, however many events find the balance low', async () => {
  const till = await openTill();
  till.services.book = priceBookSchema.parse({ ...listPrices, meters: METERS });
  await till.grant('first', '100');
  await till.auto({ below: '50', amount: '100', max_per_month: '1000' });
  const use = (id, calls) => till.send([used(id, '2026-01-01T00', { calls }, { project_id: 'acme' })]);
  await use('a', 50);
  expect(till.sent.rechecks).toEqual([]);
  for (const id of 'bcd') await use(id, 1);
  expect(till.sent.rechecks).toHaveLength(1);
  await till.drain();
  expect([till.cards.charged.length, await till.available()]).toEqual([1, '147.00']);
});

test('held work brings no top-up, though it lowers the balance', async () => {
  const till = await withJob('1000', { below: '800' });
  await till.report({ graders: [{ model: 'unheard-of', prompt_tokens: 50_000_000, completion_tokens: 50_000_000 }] });
  await till.later(5 * MINUTE_MS);
  expect(Number(await till.available())).toBeLessThan(800);
  expect(await till.topUps()).toEqual([]);
});

test("a loss that only the job's key has reported brings no top-up", async () => {
  const till = await withJob('2000', { below: '1750' });
  const { key } = await till.post('/billing/keys', { job_id: 'job' });
  for (let step = 0; step < 2; step++) await till.report();
  const restart = { type: 'attempt.started', job_id: 'job', time: till.now(), attempt: 2 };
  till.wait(HOUR_MS);
  const step = { ...restart, type: 'step.completed', time: till.now(), step: 1, duration_ms: HOUR_MS };
  const http = { method: 'POST', path: '/v1/billing/events' };
  const request = { version: '2.0', headers: { authorization: `Bearer ${key}` }, requestContext: { http } };
  expect(
    (
      await till.invoke('receive-events', {
        ...request,
        body: JSON.stringify([{ ...restart, from: { attempt: 1, step: 0 } }, step]),
      })
    ).statusCode,
  ).toBe(200);
  await till.later(5 * MINUTE_MS);
  expect([await till.available(), await till.topUps()]).toEqual(['1700.00', []]);
});

test('a charge on its way to the ledger is not counted twice', async () => {
  const till = await withJob('1000', { below: '650' });
  for (let step = 0; step < 3; step++) await till.report();
  const { table } = till.services;
  const { put } = table;
  let looks = 0;
  // After each write of the job's end, `recheck` is asked whether a top-up is due.
  table.put = async (...write) => {
    const isWritten = await put(...write);
    await topUpIfShort({ ...till.services, table: { ...table, put } }, 'acme').then(() => looks++);
    return isWritten;
  };
  await till.send([{ type: 'job.succeeded', job_id: 'job', time: till.now(), checkpoint: { attempt: 1, step: 3 } }]);
  expect([looks > 3, await till.available(), await till.topUps()]).toEqual([true, '700.00', []]);
});

test.each([
  ['1000', '5', 10, 7],
  ['1050', '5', 60, 7],
  ['1000', '5', 60, 7],
])(
  'with %s and below %s, usage of %i brings the top-up forward to step %i, before a pause',
  async (credit, below, calls, step) => {
    const till = await withJob(credit, { below });
    till.services.book = priceBookSchema.parse({ ...listPrices, meters: METERS });
    await till.report();
    await till.send([used('a', '2026-01-01T00', { calls }, { project_id: 'acme' })]);
    expect([await till.trainToTopUp(), till.commands()]).toEqual([step, []]);
  },
);
