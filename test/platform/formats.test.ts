import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { caseEvents } from '../support/cases.ts';
import { startSystem } from '../support/system.ts';

/* A table as format 1 wrote it. The dump is never made again: every later version must open it as it is. */
const dump = readFileSync(join(import.meta.dirname, '../fixtures/format-1.jsonl'), 'utf8');
const items = dump
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const system = await startSystem({ now: '2026-02-03T00:00:00Z' });
for (const item of items) await system.services.table.put(item, 'absent');
afterAll(() => system.stop());
const get = (path) => system.get(path, 'format-1');

test('every item says its format', () => {
  expect(new Set(items.map(({ format }) => format))).toEqual(new Set(['1']));
});

test('its key opens every job, and each audits clean', async () => {
  const jobs = (await get('/fine_tuning/jobs')).data;
  expect(jobs.map(({ id, billing }) => `${id} ${billing.state} ${billing.charged} ${billing.accrued}`).sort()).toEqual([
    'guide-failure settled 200.00 0.00',
    'missing-step waiting 0.00 200.00',
    'pauses-then-cancel settled 311.26 0.00',
    'repeat-conflict-correction settled 150.00 0.00',
    'running open 0.00 160.09',
    'unpriced-grader held 100.21 0.00',
    'validation-reports settled 330.00 0.00',
  ]);
  for (const { id } of jobs)
    expect(await system.post(`/billing/jobs/${id}/audit`)).toMatchObject({ findings: [], charges_made: 0 });
});

test('its invoice, credit, limit, integrations and attention list are whole', async () => {
  const [invoice] = (await get('/billing/invoices')).data;
  expect(invoice).toMatchObject({ month: '2026-01', credits_applied: '50.00', total: '1041.47', lines: { length: 9 } });
  expect((await get('/billing/credits?project_id=proj-1')).data).toHaveLength(2);
  expect(await get('/billing/projects/proj-1/spend_limit')).toMatchObject({ amount: '10000.00' });
  expect(await get('/billing/projects/proj-1/stripe_customer')).toMatchObject({ customer_id: 'cus_Example' });
  expect((await get('/billing/webhook_endpoints')).data).toMatchObject([{ id: 'hook-1' }]);
  expect((await get('/billing/attention')).data.map(({ kind }) => kind).sort()).toEqual([
    'conflict',
    'held',
    'refused',
    'silent',
    'waiting',
  ]);
});

test('its events are still known as repeats, and its waiting job can finish', async () => {
  await system.send(caseEvents('pauses-then-cancel', 'pauses-then-cancel'));
  expect((await get('/billing/jobs/pauses-then-cancel/charges')).data).toHaveLength(4);

  const [, , step] = caseEvents('missing-step', 'missing-step');
  await system.send([{ ...step, step: 2, time: '2026-01-05T11:00:00Z' }]);
  expect((await get('/fine_tuning/jobs/missing-step')).billing).toMatchObject({ state: 'settled', charged: '300.00' });
});
