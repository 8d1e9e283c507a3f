import { expect, onTestFinished, test, vi } from 'vitest';
import { capacityMeter, metered } from '../support/capacity.ts';
import { longJob } from '../support/long-job.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';
import { inMemoryApi } from './in-memory-api.ts';

async function meteredApi() {
  const meter = capacityMeter();
  const api = await inMemoryApi({ table: metered(memoryTable(), meter) });
  async function costOf(target) {
    meter.takePer(1);
    await api.get(target);
    return meter.takePer(1);
  }
  return { ...api, costOf };
}

/** With validations, phases, pauses and a correction among its steps. */
function busyJob(seed, steps, restarts) {
  const random = seeded(seed);
  return longJob(random, { jobId: 'job', steps, restarts }).events.flatMap((event) => {
    const { job_id, attempt, step, time } = event;
    const later = (seconds, type, fields) => ({ type, job_id, time: time + seconds, ...fields });
    if (event.type === 'attempt.started') return [event, later(1, 'phase.started', { phase: 'downloading' })];
    if (event.type !== 'step.completed' || (step % 64 > 1 && !random.chance(0.02))) return [event];
    return [
      event,
      { ...event, revision: 1, duration_ms: 1000 },
      later(0, 'validation.completed', { attempt, step, duration_ms: 1000 }),
      later(0, 'checkpoint.saved', { attempt, step }),
      later(2, 'job.paused', { checkpoint: { attempt, step } }),
      later(3, 'job.resumed'),
    ];
  });
}

const countOf = (events) =>
  new Set(events.map(({ type, attempt, step, time }) => `${type} ${attempt} ${step ?? time}`)).size;

test.each([
  [1, 20, 2, 1],
  [2, 300, 1, 1],
  [3, 900, 0, 7],
  [4, 900, 12, 100],
])(
  'paging gives each event once, newest first (seed %i, %i steps, %i restarts)',
  async (seed, steps, restarts, limit) => {
    const [api, events] = [await inMemoryApi(), busyJob(seed, steps, restarts)];
    await api.send(events);
    const listed = await api.all(`/fine_tuning/jobs/job/events?limit=${limit}`);
    expect([listed.length, new Set(listed.map(({ id }) => id)).size]).toEqual([countOf(events), countOf(events)]);
    const times = listed.map(({ created_at }) => created_at);
    expect(times).toEqual(times.toSorted((a, b) => b - a));
  },
);

test.each([1, 2, 3])('each event comes once when clocks are wrong and reports are missing (seed %i)', async (seed) => {
  const [api, random] = [await inMemoryApi(), seeded(seed)];
  const events = busyJob(seed, 700, seed * 2)
    .filter(({ type }) => type === 'job.created' || random.chance(0.9))
    .map((event) => (random.chance(0.3) ? { ...event, time: event.time + random.int(-20_000, 20_000) } : event));
  await api.send(events);
  const ids = (await api.all('/fine_tuning/jobs/job/events?limit=5')).map(({ id }) => id);
  expect([ids.length, new Set(ids).size]).toEqual([countOf(events), countOf(events)]);
});

test('a page of events costs about the same in a job ten times as long, wherever it is', async () => {
  const api = await meteredApi();
  for (const steps of [1000, 10_000]) await api.send(longJob(seeded(1), { jobId: `job-${steps}`, steps }).events);
  const page = (steps, step) =>
    `/fine_tuning/jobs/job-${steps}/events?${step ? `after=ftevent-job-${steps}-step.completed-1-${step}` : ''}`;
  for (const step of [undefined, 500]) {
    const [short, long] = [await api.costOf(page(1000, step)), await api.costOf(page(10_000, step))];
    expect(long.readUnits).toBeLessThan(1.5 * short.readUnits);
  }
  expect((await api.request('GET', page(1000, 1001))).body.error.param).toBe('after');
});

const project = await meteredApi();
const shortJob = (n) => longJob(seeded(n), { jobId: `job-${n}`, steps: 1 }).events;
await project.send(Array.from({ length: 150 }, (_, n) => shortJob(n).slice(0, n % 50 ? undefined : -1)).flat());

test("a project's running jobs are found without reading those that are billed", async () => {
  const running = '/fine_tuning/jobs?status=running&limit=1';
  // Two lists of 16 shards each, and a few requests for the rest.
  expect((await project.costOf(`${running}&project_id=proj-1`)).requests).toBeLessThan(2 * 16 + 14);
  for (const target of [running, `${running}&project_id=proj-1`])
    expect((await project.all(target)).map(({ id }) => id)).toEqual(['job-50', 'job-100', 'job-0']);
});

test("an operator's search for running jobs reads only the record of one that is billed", async () => {
  expect((await project.costOf('/fine_tuning/jobs?status=running')).requests).toBeLessThan(200);
});

test("accruals do not read the ledger of a project that began after the month's end", async () => {
  // A few single items say who pays and whether the month has closed. Its ledger and records come to over 180 units.
  expect((await project.costOf('/billing/accruals?month=2025-12&project_id=proj-1')).readUnits).toBeLessThan(12);
});

test.each(['/billing/costs', '/billing/accruals?month=2026-01', '/fine_tuning/jobs?metadata[team]=x'])(
  '%s says how to narrow it when time runs out half way',
  async (target) => {
    let nowMs = 0;
    // The clock is looked at before each read, so each takes four seconds.
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => (nowMs += 4000));
    onTestFinished(() => clock.mockRestore());
    const { status, body } = await project.request('GET', target);
    expect(status).toBe(400);
    expect(body.error).toMatchObject({ code: 'too_much_to_read', message: expect.stringContaining('project_id') });
  },
);
