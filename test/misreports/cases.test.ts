import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { billed } from '../simulation/through-bill.ts';
import { assertRightOrFlagged } from '../support/truth.ts';

const folder = join(import.meta.dirname, '../cases/misreports');

/** What proj-a owes for each log. A step is six minutes, or $10. */
const OWED = {
  'another-project-reuses-the-id': '100.00',
  'end-dated-a-year-ahead': '200.00',
  'failed-job-is-retried-under-its-id': '300.00',
  'failure-reported-of-a-worker-that-trains-on': '300.00',
  'later-attempt-with-a-lower-number': '200.00',
  // The time on the clock: 21 spans of six minutes, and the 22 seconds between its reports.
  'overlapping-steps-after-a-long-queue': '210.61',
  'pause-dated-nine-hours-ahead': '300.00',
  'resume-that-says-it-starts-from-nothing': '300.00',
  'steps-count-from-1-again-after-a-resume': '350.00',
};

const LOGS = readdirSync(folder).map((file) => {
  const misreport = file.replace('.jsonl', '');
  const lines = readFileSync(join(folder, file), 'utf8').trim().split('\n');
  const truth = { total: OWED[misreport], totalsAtPauses: [] };
  return { misreport, events: lines.map((line) => JSON.parse(line)), projectId: 'proj-a', truth };
});

test('every log has its amount', () => {
  expect(LOGS.map(({ misreport }) => misreport).sort()).toEqual(Object.keys(OWED));
});

test.each(LOGS)('$misreport: `bill` gives what is owed, or less and says why', (log) => {
  const { job, charges, flags } = billed(log.events);
  assertRightOrFlagged(job, charges, flags, log);
});

const WAYS = {
  'the queue': (system, events) => system.send(events, 1),
  async HTTP(system, events) {
    for (const event of events) await system.post('/billing/events', event);
  },
  async "a job's key"(system, events) {
    const { key } = await system.post('/billing/keys', { job_id: events[0].job_id });
    for (const event of events)
      await system.post('/billing/events', event, event.type === 'job.created' ? undefined : key);
  },
};
const DELIVERIES = LOGS.flatMap((log) => Object.keys(WAYS).map((way) => ({ ...log, way })));

test.each(DELIVERIES)('$misreport: $way gives what is owed, or less and asks for attention', async (log) => {
  const system = await inMemoryApi({ now: '2026-01-20T00:00:00Z' });
  await WAYS[log.way](system, log.events);
  await system.reconcile();
  const jobId = log.events[0].job_id;
  const charges = await system.charges(jobId);
  const items = (await system.attention()).filter(({ job_id }) => job_id === jobId);
  assertRightOrFlagged(await system.job(jobId), charges, items, log);
  for (const { created_at } of charges) expect(created_at * 1000).toBeLessThanOrEqual(system.services.now());
});
