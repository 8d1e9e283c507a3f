import { setTimeout } from 'node:timers/promises';
import { serveAssets } from '../../lib/dashboard/serve.ts';
import { createGateway } from '../../lib/local/gateway.ts';
import { closeServer, listenOnLoopback } from '../../lib/local/loopback.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { memoryTable } from '../support/memory-table.ts';
import { aSteadyJob, TODAY } from './stories.ts';

/** About what DynamoDB takes from Lambda. Without it, a page that read every job would not look slow. */
const TABLE_CALL_MS = 4;
const JOBS_EACH = 10;

/**
 * Each customer has five jobs on January's invoice, four charged in February and one running. Every fifth has credit. For
 * every tenth, one of February's jobs began in January.
 */
function jobsOf(customer) {
  return Array.from({ length: JOBS_EACH }, (_, index) => {
    const day = index < 5 ? `2026-01-${10 + index + (customer % 15)}` : `2026-02-0${1 + ((index + customer) % 9)}`;
    const isRunning = index === JOBS_EACH - 1;
    const created = { project_id: `proj-${customer}`, metadata: { name: `Run ${index} of team ${customer}` } };
    const began = customer % 10 === 5 && index === 5 ? '2026-01-31T23:50:00Z' : `${day}T09:00:00Z`;
    const job = aSteadyJob(`ftjob-${customer}-${index}`, isRunning ? '2026-02-10T14:30:00Z' : began, created);
    // One job in a hundred is held, for want of a price.
    job
      .starts()
      .trains(3, customer % 10 === 0 && index === 6 ? { model: 'house-judge' } : {})
      .saves();
    return (isRunning ? job : job.succeeds()).told();
  }).flat();
}

/** The API and the page on loopback, over an in-memory table with that many customers. */
export async function serveAtScale(customerCount) {
  const stored = memoryTable();
  let isSlow = false;
  let calls = 0;
  async function slowly(call, args) {
    calls++;
    await setTimeout(TABLE_CALL_MS);
    return stored[call](...args);
  }
  const slowed = ['get', 'put', 'query', 'setIfAbsent', 'compareAndSet'].map((call) => [
    call,
    (...args) => (isSlow ? slowly(call, args) : stored[call](...args)),
  ]);
  const api = await inMemoryApi({ now: TODAY, table: { ...stored, ...Object.fromEntries(slowed) } });
  for (let customer = 0; customer < customerCount; customer++) {
    const id = `team-${customer}`;
    await api.post('/billing/customers', { id, name: `Team ${customer}`, project_ids: [`proj-${customer}`] });
    await api.post('/billing/keys', { customer_id: id });
    if (customer % 5 === 0)
      await api.post('/billing/credits', { id: `cr-${id}`, customer_id: id, amount: '20', note: 'Welcome' });
    await api.send(jobsOf(customer));
  }
  await api.reconcile();

  let laterJobs = 0;
  /** One customer in a hundred is charged for another job, so that a page does not find everything as it left it. */
  async function goOn() {
    const [wasSlow, callsBefore] = [isSlow, calls];
    isSlow = false;
    for (let count = 0; count < customerCount / 100; count++) {
      const created = { project_id: `proj-${laterJobs % customerCount}` };
      const job = aSteadyJob(`ftjob-later-${laterJobs++}`, '2026-02-10T14:00:00Z', created);
      await api.send(job.starts().trains(3).saves().succeeds().told());
    }
    [isSlow, calls] = [wasSlow, callsBefore];
  }

  const integrations = [
    { pathPrefix: '/v1', invoke: (event) => api.invoke('api', event, 29) },
    { pathPrefix: '/', invoke: serveAssets() },
  ];
  const server = createGateway(integrations, api.services.log);
  return {
    ...api,
    url: await listenOnLoopback(server, 0),
    operatorKey: await api.makeKey(null),
    goOn,
    tableCalls: () => calls,
    slowDown: () => (isSlow = true),
    stop: () => closeServer(server),
  };
}
