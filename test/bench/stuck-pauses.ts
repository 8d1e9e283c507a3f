import { auditJob } from '../../lib/operations/audit.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { longJob } from '../support/long-job.ts';
import { seeded } from '../support/random.ts';
import { millisecondsOf } from './figures.ts';

/* A job whose third step is missing, so that none of its pauses can settle. Then the step arrives. */
const [steps, pauses] = process.argv.slice(2).map(Number);
const system = inMemorySystem({ now: '2026-03-01' });
const { events, keptSeconds } = longJob(seeded(1), { jobId: 'job', steps, restarts: pauses, pausing: true });
const missing = events.splice(4, 1);

await system.send(events, 2000);
const before = (await system.job('job')).billing;
const settleMs = await millisecondsOf(() => system.send(missing));
const auditedAt = performance.now();
const { findings } = await auditJob(system.services, 'job');
const auditMs = performance.now() - auditedAt;

const charges = (await system.charges('job')).filter(({ kind }) => kind === 'compute');
console.log(
  JSON.stringify({
    before,
    state: (await system.job('job')).billing.state,
    isRight: charges.length === pauses + 1 && charges.reduce((sum, { seconds }) => sum + seconds, 0) === keptSeconds,
    findings,
    settleMs,
    auditMs,
    peakMb: process.resourceUsage().maxRSS / 1024,
  }),
);
