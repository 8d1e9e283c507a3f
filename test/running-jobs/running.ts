import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { aJob, hours, tokens } from '../support/story.ts';
import { PRICES, withWorker } from '../workers/worker.ts';

export const bookWith = (charge_running_jobs, more = {}) =>
  priceBookSchema.parse({ ...PRICES, charge_running_jobs, ...more });

/** A million of the judge's prompt tokens, which cost $2. */
export const GRADED = tokens('judge', 1_000_000);

/** Each step is five hours, or $500. From midnight, four of them end within the day. */
export function trains(job, steps, fields = {}) {
  for (let count = 0; count < steps; count++) job.trains(hours(5), fields);
  return job;
}

/** Such as "01-05 23:59 period_end 2000.00". */
export const inBrief = (charges) =>
  charges.map(
    ({ created_at, reason, amount }) =>
      `${new Date(created_at * 1000).toISOString().slice(5, 16).replace('T', ' ')} ${reason} ${amount}`,
  );

/** A job that was created at the start of 5 January, in a system that charges running jobs as `setting` says. */
export async function running(setting, { prices = {}, balance = undefined } = {}) {
  const job = aJob();
  const system = await withWorker(job, { balance, prices: { charge_running_jobs: setting, ...prices } });
  let seen = 0;
  const goTo = (time) => system.wait(Date.parse(`2026-${time}Z`) - system.services.now());
  return {
    ...system,
    story: job,
    goTo,
    async reconcileAt(time) {
      goTo(time);
      await system.reconcile();
    },
    /** The charges that have been made since this was last called. */
    async newCharges() {
      const all = await system.charges('job');
      const fresh = all.slice(seen);
      seen = all.length;
      return inBrief(fresh);
    },
    audit: async () => (await system.post('/billing/jobs/job/audit', {})).findings,
  };
}
