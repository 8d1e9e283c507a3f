/* Many invocations about one customer at the same moment. They share a table, and nothing else. */
import { setTimeout } from 'node:timers/promises';
import { backOff } from '../../lib/platform/table/dynamo-table.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob } from '../invoices/office.ts';
import { toCents } from '../support/dollars.ts';
import { inMemorySystem, sqsEvent } from '../support/in-memory.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';

const CALLS = ['get', 'put', 'query', 'setIfAbsent', 'compareAndSet'];
/** A call takes from one to three milliseconds to reach the table, and as long to come back. */
const ONE_WAY_MS = [1, 3];
const JOB_CENTS = 10_000n;

/** Runs `invocation` for each job at once, each on a system of its own. It must throw if it fails. */
export async function crowd(office, jobIds, invocation) {
  const stored = office.services.table;
  const { int } = seeded(1);
  const tally = { requests: 0, lostRaces: 0, mostPauses: 0 };
  const writesTo = new Map();
  const distant =
    (call) =>
    async (first, ...rest) => {
      await setTimeout(int(...ONE_WAY_MS));
      const result = await stored[call](first, ...rest);
      tally.requests++;
      if (result === false) tally.lostRaces++;
      if (call === 'put') writesTo.set(`${first.pk} ${first.sk}`, 1 + (writesTo.get(`${first.pk} ${first.sk}`) ?? 0));
      await setTimeout(int(...ONE_WAY_MS));
      return result;
    };
  function counted(pauses) {
    tally.mostPauses = Math.max(tally.mostPauses, pauses);
    return backOff(pauses);
  }
  const now = new Date(office.services.now()).toISOString();
  const systems = jobIds.map(() =>
    inMemorySystem({
      now,
      table: { ...Object.fromEntries(CALLS.map((call) => [call, distant(call)])), backOff: counted },
    }),
  );
  const startedAt = performance.now();
  const results = await Promise.allSettled(jobIds.map((jobId, index) => invocation(systems[index], jobId)));
  const failures = results.flatMap(({ reason }) => reason ?? []);
  return {
    failures,
    figures: {
      failed: failures.length,
      seconds: (performance.now() - startedAt) / 1000,
      'requests each': tally.requests / jobIds.length,
      'lost writes each': tally.lostRaces / jobIds.length,
      'most writes to a key, each': Math.max(...writesTo.values()) / jobIds.length,
      'most pauses in a row': tally.mostPauses,
    },
  };
}

export async function ingest(system, events) {
  await system.invoke('ingest', sqsEvent(events));
  if (system.errors.length > 0) throw system.errors[0].error;
}

async function post(system, key, path, body) {
  const event = {
    version: '2.0',
    rawPath: `/v1${path}`,
    headers: { authorization: `Bearer ${key}` },
    requestContext: { http: { method: 'POST', path: `/v1${path}` } },
    body: JSON.stringify(body),
  };
  const answer = await system.invoke('api', event, 29);
  if (answer.statusCode !== 200) throw system.errors[0]?.error ?? new Error(answer.body);
}

/** A customer whose jobs have each trained for the last hour of January, for $100. They end in February's first second. */
async function aboutToEnd(count, payment) {
  const office = await inMemoryApi({ table: memoryTable(), now: '2026-01-31T23:00:00Z' });
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'], payment });
  const credit = { id: 'cr', customer_id: 'acme', amount: String(1000 * count), kind: 'prepaid', note: 'Paid ahead' };
  if (payment === 'prepaid') await office.post('/billing/credits', credit);
  office.wait(3_600_000);
  const logs = new Map(Array.from({ length: count }, (_, n) => [`job-${n}`, aJob(`job-${n}`, '2026-02-01T00:00:00Z')]));
  await office.send([...logs.values()].flatMap((events) => events.slice(0, -1)));
  const end = () => crowd(office, [...logs.keys()], (system, jobId) => ingest(system, logs.get(jobId).slice(-1)));
  return { office, logs, end };
}

export function check(what, found, expected) {
  if (found !== expected) throw new Error(`${what} is ${found}, and should be ${expected}.`);
}

export function withoutFailure({ failures, figures }) {
  if (failures.length > 0) throw new Error(`${failures.length} invocations failed.`, { cause: failures[0] });
  return figures;
}

/** The jobs end and are invoiced. Then $10 of each is refunded, and then each is corrected by $50. No invocation may fail. */
export async function postpaidCrowds(count) {
  const { office, logs, end } = await aboutToEnd(count, 'postpaid');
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

/** A prepaid customer's jobs all write the pool of its balance, so some may fail. The queue would send their events again. */
export async function prepaidCrowd(count) {
  const { failures, figures } = await (await aboutToEnd(count, 'prepaid')).end();
  for (const message of new Set(failures.map(({ message }) => message))) console.log(message);
  return { 'jobs end, prepaid': figures };
}
