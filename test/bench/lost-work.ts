import { inMemoryApi } from '../api/in-memory-api.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { memoryTable } from '../support/memory-table.ts';
import { aJob, at, days, minutes } from '../support/story.ts';

const CRASHES = 20;

/** February has 20 jobs that each lose `steps` steps. January has `others` that crash, and February as many that do not. */
async function readUnitsWith(others, steps) {
  const meter = capacityMeter();
  const api = await inMemoryApi({ table: metered(memoryTable(), meter), now: '2026-03-01T00:00:00Z' });
  function jobOf(id, daysLater, length, isLost) {
    const job = aJob(id, { project_id: `project-${id.length % 2}` })
      .waits(days(daysLater))
      .starts();
    for (let step = 0; step < length; step++) job.trains(minutes(1));
    return (isLost ? job.crashes(at(1, 1)).fails(at(1, 1)) : job.succeeds()).events;
  }
  for (let n = 0; n < others; n++)
    await api.send([...jobOf(`earlier-${n}`, 0, 2, true), ...jobOf(`sound-${n}`, 30, 2, false)]);
  for (let n = 0; n < CRASHES; n++) await api.send(jobOf(`crashed-${n}`, 30, steps, true));
  await api.reconcile();
  meter.takePer(1);
  await api.get('/billing/lost_work?month=2026-02');
  return meter.takePer(1).readUnits;
}

/** Read units for a month's lost work, and again beside ten times the other jobs and with ten times the steps. */
export async function lostWork(others = 50, steps = 100) {
  const readUnits = await readUnitsWith(others, steps);
  const row = (atTenTimes) => ({ readUnits, atTenTimes, ratio: atTenTimes / readUnits });
  return {
    'lost work, by other jobs': row(await readUnitsWith(10 * others, steps)),
    'lost work, by steps': row(await readUnitsWith(others, 10 * steps)),
  };
}
