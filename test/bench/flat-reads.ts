import { readPosition } from '../../lib/accounts/journal/position.ts';
import { DAY_MS } from '../../lib/core/time.ts';
import { aCharge, openOffice } from '../invoices/office.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { memoryTable } from '../support/memory-table.ts';

const NOW = Date.UTC(2026, 5, 20);
const OWN = 'project_id=proj-1';

/** Read units of each read, after `days` days of four charges, beside `projects` other projects. */
async function readUnitsAt(days, projects) {
  const meter = capacityMeter();
  const office = await openOffice({ table: metered(memoryTable(), meter), now: '2026-06-20' });
  const dayAgo = (count) => new Date(NOW - count * DAY_MS).toISOString();
  await office.credit('welcome', '5.00');
  for (let i = 0; i < 4 * days; i++) await office.book(aCharge(`job-${i}`, dayAgo(2 + (i >> 2)), '1.00'));
  for (let i = 0; i < projects; i++)
    await office.book(aCharge(`theirs-${i}`, dayAgo(2), '1.00', { project_id: `other-${i}` }));
  await office.reconcileAt('2026-06-20');

  const costs = (query) => () => office.get(`/billing/costs?${query}`);
  const yesterday = dayAgo(1).slice(0, 10);
  const reads = {
    'costs by day': costs(OWN),
    'costs by day, a late page': costs(`${OWN}&after=${dayAgo(10).slice(0, 10)}`),
    'costs by job': costs(`${OWN}&group_by=job`),
    'costs by job, a late page': costs(`${OWN}&group_by=job&after=job-40`),
    'costs by model': costs(`${OWN}&group_by=model`),
    "everyone's costs, an empty day": costs(`from=${yesterday}&to=${yesterday}`),
    balance: () => readPosition(office.services, 'proj-1'),
    'balance, after a new charge': async () => {
      await office.book(aCharge('today', dayAgo(0), '1.00'));
      meter.takePer(1);
      await readPosition(office.services, 'proj-1');
    },
  };
  const units = {};
  for (const [name, read] of Object.entries(reads)) {
    meter.takePer(1);
    await read();
    units[name] = meter.takePer(1).readUnits;
  }
  return units;
}

/** What each read costs, and again at ten times the history and ten times the projects. */
export async function flatReads(days = 100, projects = 100) {
  const [small, large] = [await readUnitsAt(days, projects), await readUnitsAt(10 * days, 10 * projects)];
  return Object.fromEntries(
    Object.entries(small).map(([name, readUnits]) => [
      name,
      { readUnits, atTenTimes: large[name], ratio: large[name] / readUnits },
    ]),
  );
}
