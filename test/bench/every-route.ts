import { ROUTES } from '../../lib/api/routes.ts';
import { caller, examplesIn, OWNER } from '../api/examples.ts';
import { aJob, hours, tokens } from '../support/story.ts';
import { startSystem } from '../support/system.ts';
import { interleaved, median, millisecondsOf } from './figures.ts';

/** A closed month, in which half of the jobs are one customer's and the rest are five to a customer. One in twenty still runs. */
async function systemWith(jobs) {
  const system = await startSystem({ now: '2026-02-10T00:00:00Z' });
  const logs = Array.from({ length: jobs }, (_, n) => {
    const project_id = n % 2 ? `project-${Math.floor(n / 10)}` : OWNER;
    const job = aJob(`job-${n}`, { project_id }).trains(hours(1), tokens('gpt-4o', 90_000));
    return (n % 20 ? job.succeeds() : job).events;
  });
  await system.send(logs.flat());
  const call = caller(system, await examplesIn(system));
  await system.idle();
  await system.post('/billing/reconcile');
  return { ...system, call };
}

/** Milliseconds for each route's example request with an operator's key, at two sizes. Those that grow most come first. */
export async function everyRoute(jobs = 100) {
  const [small, large] = [await systemWith(jobs), await systemWith(10 * jobs)];
  const rows = [];
  for (const route of ROUTES) {
    const timed = (system) => () =>
      millisecondsOf(async () => {
        const { status } = await system.call(route, system.operatorKey, { query: needsPayer(route) });
        if (status >= 500) throw new Error(`${route.path} failed.`);
      });
    const times = await interleaved(5, { small: timed(small), large: timed(large) });
    const [ms, atTenTimes] = [median(times.small), median(times.large)];
    rows.push([`${route.method} ${route.path}`, { ms, atTenTimes, ratio: atTenTimes / ms }]);
  }
  await Promise.all([small.stop(), large.stop()]);
  return Object.fromEntries(rows.sort(([, a], [, b]) => b.ratio - a.ratio));
}

function needsPayer({ method, path }) {
  return method === 'GET' && /\/(credits|preview)$/.test(path) ? { project_id: OWNER } : {};
}
