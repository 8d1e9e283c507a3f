import { longJob } from '../support/long-job.ts';
import { seeded } from '../support/random.ts';
import { startSystem } from '../support/system.ts';
import { interleaved, median, millisecondsOf } from './figures.ts';

/** Steps and restarts. A ratio is against the first. */
const JOBS = [
  [10, 0],
  [1000, 10],
  [10_000, 0],
  [10_000, 100],
];
const JOB_ROUTES = [
  'GET /fine_tuning/jobs/{id}',
  'GET /fine_tuning/jobs/{id}/events',
  'GET /fine_tuning/jobs/{id}/checkpoints',
  'GET /billing/jobs/{id}/charges',
  'GET /billing/jobs/{id}/statement',
  'GET /billing/jobs/{id}/steps',
  'GET /billing/jobs/{id}/forecast',
  'POST /billing/jobs/{id}/audit',
  'POST /fine_tuning/jobs/{id}/pause',
];

/** Median milliseconds over HTTP against `serve`, key check included, with the table calls that the largest size makes. */
async function timeRoutes(system, routes, ids) {
  const { table } = system.services;
  const { get, query } = table;
  let reads = 0;
  const counted =
    (call) =>
    (...given) => {
      reads++;
      return call(...given);
    };
  Object.assign(table, { get: counted(get), query: counted(query) });

  const rows = {};
  for (const route of routes) {
    const [method, path] = route.split(' ');
    const call = (id) => system[method.toLowerCase()](path.replace('{id}', id));
    const contenders = Object.entries(ids).map(([label, id]) => [label, () => millisecondsOf(() => call(id))]);
    const times = Object.entries(await interleaved(route === JOB_ROUTES[0] ? 101 : 15, Object.fromEntries(contenders)));
    reads = 0;
    await call(Object.values(ids).at(-1));
    rows[route] = {
      ...Object.fromEntries(times.map(([label, ms]) => [label, median(ms)])),
      'ratio without restarts': median(times.at(-2)[1]) / median(times[0][1]),
      'with them': median(times.at(-1)[1]) / median(times[0][1]),
      reads,
    };
  }
  return rows;
}

export async function jobRoutes() {
  const system = await startSystem();
  const ids = {};
  for (const [steps, restarts] of JOBS) {
    const jobId = `job-${steps}-${restarts}`;
    ids[`${steps} steps, ${restarts} restarts`] = jobId;
    const { events } = longJob(seeded(7), {
      jobId,
      steps,
      restarts,
      created: { planned_steps: 2 * steps },
    });
    for (let i = 0; i < events.length - 1; i += 100)
      await system.send(events.slice(i, Math.min(i + 100, events.length - 1)));
  }
  return timeRoutes(system, JOB_ROUTES, ids).finally(system.stop);
}
