import { expect, test } from 'vitest';
import { forecastOf } from '../../lib/jobs/forecasts/forecast.ts';
import { progressOf } from '../../lib/jobs/forecasts/progress.ts';
import { viewWholeJob } from '../../lib/jobs/read.ts';
import { readRecord } from '../../lib/jobs/store/records.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { longJob } from '../support/long-job.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';

/** A running job that validates at every tenth step, saves every fiftieth, and whose failures have a cause. */
function busyJob(jobId, steps, restarts) {
  const { events } = longJob(seeded(steps), { jobId, steps, restarts, created: { planned_steps: 2 * steps } });
  return events.slice(0, -1).flatMap((event) => {
    const { job_id, attempt, step, time } = event;
    if (event.type === 'attempt.failed') return { ...event, error: { code: 'oom', message: 'Out of memory' } };
    if (event.type !== 'step.completed' || step % 10 > 0) return event;
    const graders = [{ model: 'gpt-4o', name: 'judge', prompt_tokens: 50_000 + step, completion_tokens: 900 }];
    const validation = { type: 'validation.completed', job_id, attempt, step, time, duration_ms: 100, graders };
    return [event, validation, ...(step % 50 ? [] : [{ type: 'checkpoint.saved', job_id, attempt, step, time }])];
  });
}

async function wholeView({ services }) {
  return viewWholeJob(services, (await readRecord(services.table, 'job')).data);
}

/** The same table, with nothing that was kept to save reading. */
function withoutSnapshots(table) {
  const copy = memoryTable();
  for (const item of table.items()) if (item.sk !== 'outline' && item.sk !== 'snapshot') copy.overwrite(item);
  return inMemoryApi({ table: copy });
}

test('a statement and a forecast are the same from an outline as from every report, while reports arrive late', async () => {
  const random = seeded(5);
  const api = await inMemoryApi();
  const events = busyJob('job', 1200, 3);
  const late = [];
  let outlines = 0;
  for (let i = 0; i < events.length; i += 110) {
    const batch = events.slice(i, i + 110);
    const step = batch.find(({ type }) => type === 'step.completed');
    await api.send([...batch, ...(random.chance(0.3) ? late.splice(0) : [])]);
    late.push({ ...step, revision: 1, duration_ms: step.duration_ms - 7000 });
    const fresh = await withoutSnapshots(api.services.table);
    for (const part of random.shuffled(['statement', 'forecast', 'statement'])) {
      expect(await api.get(`/billing/jobs/job/${part}`), `${part} at ${i}`).toEqual(
        await fresh.get(`/billing/jobs/job/${part}`),
      );
    }
    outlines = Number(api.services.table.peek({ pk: 'job#job', sk: 'outline' })?.version ?? 0);
  }
  expect(outlines).toBeGreaterThan(4);
});

test("a long job's forecast has exact drivers, and a total close to that from every step", async () => {
  const api = await inMemoryApi();
  await api.send(busyJob('job', 3000, 2));
  const exact = forecastOf(progressOf(await wholeView(api)), { book: api.services.book, now: api.services.now() });
  const forecast = await api.get('/billing/jobs/job/forecast');
  expect(forecast).toMatchObject({
    spend: exact.spend,
    drivers: exact.drivers,
    graders: JSON.parse(JSON.stringify(exact.graders)),
    basis: exact.basis,
  });
  expect(Math.abs(forecast.total / exact.total - 1)).toBeLessThan(0.02);
});

test('pages of steps give every report once, with its own fate, under every filter', async () => {
  const api = await inMemoryApi();
  const events = busyJob('job', 400, 2);
  const { attempt, step, time } = events.findLast(({ type }) => type === 'step.completed');
  const at = (seconds, type, fields) => ({ type, job_id: 'job', time: time + seconds, ...fields });
  await api.send([
    ...events.filter((event) => event.step !== 77 && !(event.step === step && event.type === 'validation.completed')),
    at(-11_000, 'validation.completed', { attempt: 1, step: 0, duration_ms: 5 }),
    { ...events.find((event) => event.step === 9), revision: 1, duration_ms: 1 },
    at(5, 'job.cancelled'),
    at(60, 'validation.completed', { attempt, step, duration_ms: 50_000 }),
  ]);
  const { log, billing } = await wholeView(api);
  const reports = [...log.attempts.values()]
    .flatMap(({ runs }) => runs)
    .flatMap((run) =>
      run.reports.map((report) => ({
        id: `${report.type.split('.')[0]}-${report.attempt}-${report.step}`,
        duration_ms: report.duration_ms,
        status: billing.billable.runs.includes(run) ? 'not_yet_billed' : 'lost',
      })),
    );
  const listed = (query) => api.all(`/billing/jobs/job/steps?${query}`);
  expect(await listed('limit=9')).toMatchObject(reports);
  expect(await listed('limit=2&status=lost')).toMatchObject(reports.filter(({ status }) => status === 'lost'));
  expect(reports.at(-1)).toMatchObject({ id: `validation-${attempt}-${step}`, status: 'lost' });
});

test('each reads about as much of a job that is ten times as long', async () => {
  const meter = capacityMeter();
  const api = await inMemoryApi({ table: metered(memoryTable(), meter) });
  const readUnits = async (steps, part) => {
    const path = `/billing/jobs/job-${steps}/${part.replace('MIDDLE', steps / 2)}`;
    await api.get(path);
    meter.takePer(1);
    await api.get(path);
    return meter.takePer(1).readUnits;
  };
  for (const steps of [600, 6000]) await api.send(busyJob(`job-${steps}`, steps, 0));
  for (const part of ['statement', 'forecast', 'steps', 'steps?after=step-1-MIDDLE', 'steps?status=lost']) {
    expect(await readUnits(6000, part), part).toBeLessThanOrEqual(2 * (await readUnits(600, part)));
  }
});
