/* Having a customer's running jobs charged for a period that has ended, before anything relies on those charges. */
import pMap from 'p-map';
import { addMonths, type Month } from '../../core/months.ts';
import { settle } from '../../jobs/settle.ts';
import type { JobRecord } from '../../jobs/store/job-record.ts';
import { readRecord } from '../../jobs/store/records.ts';
import type { Services } from '../../platform/services.ts';
import { openJobIds } from '../../platform/table/indexes.ts';
import { cutOffDays } from '../journal/cut-offs.ts';
import { append } from '../journal/journal.ts';
import { readBalances } from '../journal/position.ts';
import { dayAt } from '../ledger/days.ts';

const SETTLED_AT_ONCE = 25;

async function settleOpenJobs(
  services: Services,
  customerId: string,
  isChosen: (record: JobRecord) => boolean,
): Promise<void> {
  const { table } = services;
  async function settleIfChosen(jobId: string): Promise<void> {
    const stored = await readRecord(table, jobId);
    if (stored && isChosen(stored.data)) await settle(services, jobId, { by: 'reconcile', stored });
  }
  // A job that cannot be settled must not keep the others from being charged, so its error is thrown at the end.
  await pMap(openJobIds(table, customerId), settleIfChosen, { concurrency: SETTLED_AT_ONCE, stopOnError: false });
}

/** Charges the running jobs for each cut-off that has passed, and notes that in the journal. */
export async function chargeForCutOffs(services: Services, customerId: string): Promise<void> {
  const today = dayAt(services.now());
  const books = await readBalances(services, customerId);
  const passed = cutOffDays(books, today).filter((day) => day <= today && !books.cutOffsDone.includes(day));
  if (passed.length === 0) return;
  await settleOpenJobs(services, customerId, () => true);
  await append(services, customerId, ({ books }) => {
    books.cutOffsDone = [...new Set([...books.cutOffsDone, ...passed])];
  });
}

/**
 * Call it before `month` closes. Reconciliation works on jobs and customers side by side, so a job may still be due. And
 * work from before one of the month's cut-offs may have been reported since the jobs were charged for that cut-off.
 */
export async function settleDueJobs(services: Services, customerId: string, month: Month): Promise<void> {
  const now = services.now();
  const [cutOff] = cutOffDays(await readBalances(services, customerId), dayAt(now));
  const hasCutOff = cutOff !== undefined && cutOff <= `${addMonths(month, 1)}-01`;
  await settleOpenJobs(
    services,
    customerId,
    ({ state, schedule }) => hasCutOff || (state.periods !== undefined && (schedule.dueAt ?? Infinity) <= now),
  );
}
