import { ensureTable, localDynamoClient } from '../../lib/local/table-engine.ts';
import { dynamoTable } from '../../lib/platform/table/dynamo-table.ts';
import { inMemorySystem, sqsEvent } from '../support/in-memory.ts';
import { aJob, hours } from '../support/story.ts';
import { forkTableEngine } from './engine.ts';
import { millisecondsOf } from './figures.ts';

/** One run over open jobs: when all are well, and when all have fallen silent at once. One worker does every share. */
export async function reconciliation() {
  const engine = await forkTableEngine();
  const client = localDynamoClient(engine.endpoint);
  const rows = {};
  for (const count of [300, 3000]) {
    await ensureTable(client, `open-${count}`);
    const system = inMemorySystem({ table: dynamoTable(client, `open-${count}`), now: '2026-01-05T02:00:00Z' });
    await system.send(Array.from({ length: count }, (_, job) => aJob(`job-${job}`).trains(hours(1)).events));
    const schedule = () => millisecondsOf(() => system.invoke('reconcile', {}, 240));

    const whenWell = await schedule();
    system.wait(hours(6));
    const sharingOut = await schedule();
    const shares = system.sent.rechecks.splice(0);
    const working = await millisecondsOf(async () => {
      for (const share of shares) await system.invoke('recheck', sqsEvent([share]), 600);
    });
    const counting = await schedule();
    if (system.counts.JobsSilent !== count) throw new Error('Reconciliation missed a job.');
    rows[`${count} open jobs`] = {
      'none due, ms': whenWell,
      'all due: sharing out, ms': sharingOut,
      'ms a share of 25': working / shares.length,
      'counting them for alarms, ms': counting,
    };
  }
  engine.stop();
  return rows;
}
