/* Many invocations about one customer at the same moment. */
import { inMemoryApi } from '../api/in-memory-api.ts';
import { anArrayOfJobs } from '../budgets/array-job.ts';
import { aJob } from '../invoices/office.ts';
import { crowd, ingest, post, withoutFailure } from '../support/crowd.ts';
import { toCents } from '../support/dollars.ts';
import { memoryTable } from '../support/memory-table.ts';

const JOB_CENTS = 10_000n;

/** A customer whose jobs have each trained for the last hour of January, for $100. They end in February's first second. */
async function aboutToEnd(count) {
  const office = await inMemoryApi({ table: memoryTable(), now: '2026-01-31T23:00:00Z' });
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'] });
  office.wait(3_600_000);
  const logs = new Map(Array.from({ length: count }, (_, n) => [`job-${n}`, aJob(`job-${n}`, '2026-02-01T00:00:00Z')]));
  await office.send([...logs.values()].flatMap((events) => events.slice(0, -1)));
  const end = () => crowd(office, [...logs.keys()], (system, jobId) => ingest(system, logs.get(jobId).slice(-1)));
  return { office, logs, end };
}

export function check(what, found, expected) {
  if (found !== expected) throw new Error(`${what} is ${found}, and should be ${expected}.`);
}

/** The jobs end and are invoiced. Then $10 of each is refunded, and then each is corrected by $50. No invocation may fail. */
export async function postpaidCrowds(count) {
  const { office, logs, end } = await aboutToEnd(count);
  const [jobIds, key] = [[...logs.keys()], await office.makeKey(null)];
  const rows = { 'jobs end': withoutFailure(await end()) };
  async function expectOwed(centsEach) {
    const before = performance.now();
    const { invoices_closed } = await office.reconcile();
    const reconciledIn = (performance.now() - before) / 1000;
    const [{ totals }, { total }] = [await office.get('/billing/receivables'), await office.get('/billing/costs')];
    check('What is owed, in cents,', toCents(totals.owed), centsEach * BigInt(count));
    check("Everyone's costs, in cents,", toCents(total), centsEach * BigInt(count));
    if (office.errors.length > 0) throw office.errors[0].error;
    return { 'then reconciled in': reconciledIn, invoices: invoices_closed };
  }
  office.wait(Date.parse('2026-03-04') - office.services.now());
  Object.assign(rows['jobs end'], await expectOwed(JOB_CENTS));

  const refund = (system, jobId) =>
    post(system, key, `/billing/jobs/${jobId}/refund`, { id: 'r', amount: '10.00', note: 'An outage' });
  rows.refunds = { ...withoutFailure(await crowd(office, jobIds, refund)), ...(await expectOwed(JOB_CENTS - 1000n)) };

  // A correction uses up the refund first.
  const correct = (system, jobId) => ingest(system, [{ ...logs.get(jobId)[1], duration_ms: 1_800_000, revision: 1 }]);
  rows.corrections = {
    ...withoutFailure(await crowd(office, jobIds, correct)),
    ...(await expectOwed(JOB_CENTS - 5000n)),
  };
  return rows;
}

/** Jobs under one budget do everything at the same moment. Under the last budget, most have no room for a third step. */
export async function budgetCrowds(count) {
  const rows = {};
  for (const size of [30, 200, count]) {
    const jobs = await anArrayOfJobs(size, 'limit', 300);
    withoutFailure(await jobs.areCreated());
    withoutFailure(await jobs.start());
    rows[`${size} under a limit: first step`] = withoutFailure(await jobs.takeAStep());
  }
  const prepaid = await anArrayOfJobs(count, 'balance', 300);
  rows['prepaid: authorized'] = withoutFailure(await prepaid.areAuthorized(100));
  rows['prepaid: created'] = withoutFailure(await prepaid.areCreated());
  rows['prepaid: started'] = withoutFailure(await prepaid.start());
  rows['prepaid: first step'] = withoutFailure(await prepaid.takeAStep());
  rows['prepaid: ended'] = withoutFailure(await prepaid.succeed());

  const tight = await anArrayOfJobs(count, 'limit', 2.5);
  withoutFailure(await tight.areCreated());
  withoutFailure(await tight.start());
  rows['a limit of 2.5 steps each: first step'] = withoutFailure(await tight.takeAStep());
  while (tight.running().length > 0) withoutFailure(await tight.takeAStep());
  check('The overshoot, in dollars,', Math.max(tight.spent() - tight.limit, 0), 0);
  return rows;
}
