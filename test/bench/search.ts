import { inMemoryApi } from '../api/in-memory-api.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { memoryTable } from '../support/memory-table.ts';
import { aJob, hours } from '../support/story.ts';

const TARGETS = [
  '/fine_tuning/jobs',
  '/fine_tuning/jobs?customer_id=customer-0',
  '/fine_tuning/jobs?query=oldest+run',
  '/fine_tuning/jobs?model=rare',
  '/fine_tuning/jobs?status=running',
  '/fine_tuning/jobs?status=failed&query=run',
  '/billing/customers',
  '/billing/customers?query=project-7',
  '/billing/audit_log',
];

/** Ten jobs a customer. The oldest job is the only one of its name and model, and the only one that is still running. */
async function readUnitsWith(jobs) {
  const meter = capacityMeter();
  const api = await inMemoryApi({ table: metered(memoryTable(), meter) });
  for (let n = 0; n < jobs / 10; n++) {
    await api.post('/billing/customers', { id: `customer-${n}`, name: `Firm ${n}`, project_ids: [`project-${n}`] });
  }
  await api.send(aJob('ftjob-0', { model: 'rare', metadata: { name: 'Oldest run' } }).trains(hours(1)).events);
  for (let n = 1; n < jobs; n++) {
    const job = aJob(`ftjob-x${n}`, { project_id: `project-${n % (jobs / 10)}`, metadata: { name: `Run ${n}` } });
    await api.send(job.trains(hours(1)).succeeds().events);
  }
  const used = [];
  for (const target of TARGETS) {
    meter.takePer(1);
    await api.get(target);
    used.push(meter.takePer(1).readUnits);
  }
  return used;
}

/** Read units for one page, at 500 jobs and at ten times as many. */
export async function search() {
  const [small, large] = [await readUnitsWith(500), await readUnitsWith(5000)];
  const row = (target, n) => [target, { readUnits: small[n], atTenTimes: large[n], ratio: large[n] / small[n] }];
  return Object.fromEntries(TARGETS.map(row));
}
