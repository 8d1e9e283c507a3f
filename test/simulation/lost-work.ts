/* The report on lost work, against the platform's own count and against each job's events as they are now. */
import assert from 'node:assert/strict';
import { lossesOf } from '../../lib/jobs/lost-work/job-losses.ts';
import { viewWholeJob } from '../../lib/jobs/read.ts';
import { readRecord } from '../../lib/jobs/store/records.ts';
import { unitsIn } from '../support/truth.ts';

const MONTHS = ['2025-12', '2026-01', '2026-02'];

/** The losses of an honest job up to the end of each month, free and billed, are what its platform counted. */
function assertLossesCounted(losses, { jobId, lostBy }) {
  for (const month of MONTHS) {
    for (const isBilled of [false, true]) {
      const own = losses.filter((loss) => loss.month <= month && loss.isBilled === isBilled);
      const { seconds, total } = lostBy(month)[isBilled ? 'billed' : 'free'];
      const what = `${jobId}'s ${isBilled ? 'billed' : 'free'} losses by the end of ${month}`;
      assert.equal(
        own.reduce((sum, loss) => sum + loss.seconds, 0),
        seconds,
        what,
      );
      assert.equal(
        own.reduce((sum, loss) => sum + BigInt(loss.cents), 0n),
        unitsIn(total),
        what,
      );
    }
  }
}

/** Call it once all is at rest. `honest` are the jobs that neither a misreport nor an operator has changed. */
export async function assertLostWorkReported({ api, observer }, jobs, honest = []) {
  const [expected, reported] = [{}, {}];
  function add(sums, place, seconds, cents) {
    const [before = 0, centsBefore = 0n] = sums[place] ?? [];
    if (seconds || cents) sums[place] = [before + seconds, centsBefore + cents];
  }
  const months = new Set(MONTHS);
  for (const job of jobs) {
    const view = await viewWholeJob(observer, (await readRecord(observer.table, job.jobId)).data);
    const losses = lossesOf(view);
    if (honest.includes(job)) assertLossesCounted(losses, job);
    for (const { month, reason, isBilled, seconds, cents } of losses) {
      months.add(month);
      add(expected, [month, view.job.customer_id, view.job.model, reason, isBilled], seconds, BigInt(cents));
    }
  }
  for (const month of months) {
    for (const row of (await api.read(`/billing/lost_work?month=${month}&limit=100`)).data) {
      const place = [month, row.customer_id, row.model, row.reason];
      add(reported, [...place, false], row.free.seconds, unitsIn(row.free.amount));
      add(reported, [...place, true], row.billed.seconds, unitsIn(row.billed.amount));
    }
  }
  assert.deepEqual(reported, expected, "the report on lost work holds each job's losses");
}
