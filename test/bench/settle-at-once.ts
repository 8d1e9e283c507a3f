import { ensureTable, localDynamoClient } from '../../lib/local/table-engine.ts';
import { auditJob } from '../../lib/operations/audit.ts';
import { dynamoTable } from '../../lib/platform/table/dynamo-table.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { longJob } from '../support/long-job.ts';
import { seeded } from '../support/random.ts';

/* The worst case for one invocation: a whole job, in any order, becomes billable at once and has no snapshot. */
const [steps, restarts, endpoint] = process.argv.slice(2);
const client = endpoint && localDynamoClient(endpoint);
if (client) await ensureTable(client, `at-once-${steps}`);
const system = inMemorySystem({ now: '2026-03-01', ...(client && { table: dynamoTable(client, `at-once-${steps}`) }) });

const { events, keptSeconds } = longJob(seeded(1), { jobId: 'job', steps: Number(steps), restarts: Number(restarts) });
const [created, firstStep] = [events.shift(), events.splice(1, 1)[0]];
await system.send(events.splice(0).reverse(), 2000);

const startedAt = performance.now();
await system.send([created, firstStep]);
const settleMs = performance.now() - startedAt;
const { findings } = await auditJob(system.services, 'job');
const auditMs = performance.now() - startedAt - settleMs;

const { billing, usage_metrics } = await system.job('job');
const isRight = usage_metrics.training_time_seconds === keptSeconds;
const peakMb = process.resourceUsage().maxRSS / 1024;
console.log(JSON.stringify({ state: billing.state, isRight, findings, settleMs, auditMs, peakMb }));
