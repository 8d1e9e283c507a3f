import { inMemoryApi } from '../api/in-memory-api.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { longJob } from '../support/long-job.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';
import { aJob, hours, tokens } from '../support/story.ts';

/** Read units of each of `reads` in a system that `fill` has filled to a size, and to ten times that. Each is read twice, and the second counts. */
async function atTwoSizes(size, fill, reads) {
  const rows = Object.fromEntries(Object.keys(reads).map((name) => [name, {}]));
  for (const [column, count] of [
    ['readUnits', size],
    ['atTenTimes', 10 * size],
  ]) {
    const meter = capacityMeter();
    const api = await inMemoryApi({ table: metered(memoryTable(), meter) });
    await fill(api, count);
    for (const [name, read] of Object.entries(reads)) {
      await read(api, count);
      meter.takePer(1);
      await read(api, count);
      rows[name][column] = meter.takePer(1).readUnits;
    }
  }
  for (const row of Object.values(rows)) row.ratio = row.atTenTimes / row.readUnits;
  return rows;
}

/** A running job of 1,000 steps and ten restarts. */
export function flatJobReads() {
  const fill = (api, steps) => {
    const { events } = longJob(seeded(1), { jobId: 'job', steps, restarts: 10, created: { planned_steps: 2 * steps } });
    return api.send(events.slice(0, -1));
  };
  const part = (name) => (api) => api.get(`/billing/jobs/job/${name}`);
  return atTwoSizes(1000, fill, {
    statement: part('statement'),
    forecast: part('forecast'),
    'a page of steps': part('steps'),
    'a late page of steps': (api, steps) => api.get(`/billing/jobs/job/steps?after=step-11-${steps - 50}`),
  });
}

/** 200 each of paused jobs, jobs that are flagged as silent, and refused events. */
export function flatOperations() {
  async function fill(api, count) {
    const each = (make) => Array.from({ length: count }, (_, n) => make(n)).flat();
    await api.send(each((n) => aJob(`paused-${n}`).trains(hours(1), tokens('gpt-4o', 1000)).pauses().events));
    await api.send(each((n) => aJob(`silent-${n}`).trains(hours(1)).events));
    await api.send(each((n) => ({ type: `nonsense-${n}` })));
    await api.post('/billing/projects/proj-1/spend_limit', { amount: '90000000' });
    await api.reconcile();
  }
  return atTwoSizes(200, fill, {
    'a reconciliation with nothing to do': (api) => api.invoke('reconcile', {}, 240),
    'a page of attention of one kind': (api) => api.get('/billing/attention?kind=silent'),
    'a monthly limit': (api) => api.get('/billing/projects/proj-1/spend_limit'),
  });
}
