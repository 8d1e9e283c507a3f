import { DAY_MS } from '../../lib/core/time.ts';
import { settle } from '../../lib/jobs/settle.ts';
import { jobPartition } from '../../lib/platform/table/sort-keys.ts';
import { bookWith, GRADED } from '../running-jobs/running.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { memoryTable } from '../support/memory-table.ts';
import { aJob, hours, minutes } from '../support/story.ts';
import { cpuMillisecondsOf, median } from './figures.ts';

const STEPS_A_DAY = 240;

function dailySystem() {
  const [table, meter] = [memoryTable(), capacityMeter()];
  const system = inMemorySystem({ table: metered(table, meter), now: '2026-01-05T00:00:00Z' });
  system.services.book = bookWith('daily');
  /** What `work` takes for each of `jobs`. It must charge each for its time and its tokens. */
  async function measure(jobs, work) {
    const before = system.counts.ChargesMade ?? 0;
    meter.takePer(1);
    const cpuMs = (await cpuMillisecondsOf(work)) / jobs;
    if (system.counts.ChargesMade - before !== 2 * jobs) throw new Error('A job was not charged for its day.');
    const { readUnits, writeUnits } = meter.takePer(jobs);
    return { readUnits, writeUnits, cpuMs };
  }
  return { ...system, table, measure };
}

/** One job that reports a step every six minutes. Gives each day's charging, and the sizes of its items afterwards. */
async function dayByDay(dayCount) {
  const { send, wait, services, table, measure } = dailySystem();
  const job = aJob();
  const sizeOf = (sk) => table.peek({ pk: jobPartition('job'), sk }).data.length;
  const days = [];
  for (let day = 0; day < dayCount; day++) {
    for (let step = 0; step < STEPS_A_DAY; step++) job.trains(minutes(6), GRADED);
    wait(DAY_MS - 1);
    await send(job.news(), 40);
    wait(1);
    const used = await measure(1, () => settle(services, 'job', { by: 'reconcile' }));
    days.push({ ...used, recordBytes: sizeOf('record'), snapshotBytes: sizeOf('snapshot') });
  }
  return days;
}

/** The whole reconciliation after midnight, for each of `count` running jobs of one customer. */
async function atMidnight(count) {
  const { send, wait, reconcile, table, measure } = dailySystem();
  wait(hours(23));
  await send(Array.from({ length: count }, (_, job) => aJob(`job-${job}`).trains(hours(23), GRADED).events));
  wait(hours(1));
  table.catchUp();
  return measure(count, reconcile);
}

const byFigure = (row, figureOf) => Object.fromEntries(Object.keys(row).map((name) => [name, figureOf(name)]));
const typical = (days) => byFigure(days[0], (name) => median(days.map((day) => day[name])));
const ratio = (large, small) => byFigure(large, (name) => large[name] / small[name]);

/** Daily charges: as a job grows to a year and 87,600 steps, and as the running jobs grow to 10,000. */
export async function runningJobs() {
  // The first run warms the code up.
  await dayByDay(30);
  const days = await dayByDay(365);
  const [early, late] = [typical(days.slice(5, 35)), typical(days.slice(-30))];
  const [few, many] = [await atMidnight(1000), await atMidnight(10_000)];
  return {
    "a day's charges, in a job's first month": early,
    'in its twelfth': late,
    'the twelfth against the first': ratio(late, early),
    'each of 1,000 jobs': few,
    'each of 10,000': many,
    '10,000 against 1,000': ratio(many, few),
  };
}
