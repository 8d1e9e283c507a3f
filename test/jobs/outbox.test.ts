import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { drainOutbox } from '../../lib/jobs/outbox.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { aJob, hours } from '../support/story.ts';

const OUTAGE = new Error('The service is down');

function drain(services, outbox) {
  return drainOutbox(services, { jobId: 'job', customerId: null, outbox }, { by: 'ingest' });
}

test('when one message fails, the sends under way end before the failure is thrown', async () => {
  const { services } = inMemorySystem();
  const sent = [];
  services.queues.send = async (_, { id }) => {
    if (id === 'first') throw OUTAGE;
    await setImmediate();
    sent.push(id);
  };
  const outbox = ['first', 'second'].map((id) => ({ kind: 'command', command: { id } }));
  await expect(drain(services, outbox)).rejects.toBe(OUTAGE);
  expect(sent).toEqual(['second']);
});

test('when one of the writes of a charge fails, the other ends before the failure is thrown', async () => {
  const billed = inMemorySystem();
  await billed.send(aJob().trains(hours(1)).succeeds().events);
  const [charge] = await billed.charges('job');
  const { services } = inMemorySystem();
  const writes = { begun: 0, ended: 0 };
  async function put(...args) {
    if (++writes.begun === 1) throw OUTAGE;
    await setImmediate();
    return services.table.put(...args).finally(() => writes.ended++);
  }
  const failing = { ...services, table: { ...services.table, put } };
  await expect(drain(failing, [{ kind: 'charge', charge }])).rejects.toBe(OUTAGE);
  expect(writes.ended).toBeGreaterThan(0);
  expect(writes.ended).toBe(writes.begun - 1);
});
