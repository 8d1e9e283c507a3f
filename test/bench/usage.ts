/* What usage outside jobs costs in the table: to take in, and to read a balance with. */
import { inMemoryApi } from '../api/in-memory-api.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { crowd, ingest, withoutFailure } from '../support/crowd.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';
import { check } from './crowds.ts';

const SENDERS = 100;
const prices = (price) => ({ unit: 'tokens', per: 1e6, prices: [{ from: '2026-01-01', price }] });

/** A customer with a month of history. Each of its events costs one cent, on two meters. */
async function aCustomer(payment) {
  const meter = capacityMeter();
  const office = await inMemoryApi({ table: metered(memoryTable(), meter), now: '2026-03-20T12:00:00Z' });
  const meters = { input_tokens: prices('2.00'), output_tokens: prices('8.00') };
  await office.post('/billing/prices', { id: 'inference', note: 'Inference', prices: { meters } });
  await office.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'], payment });
  await office.post('/billing/credits', { id: 'cr', customer_id: 'acme', amount: '100000', kind: 'prepaid', note: '' });
  let count = 0;
  const events = (length, time = '2026-03-20T11:59:00Z') =>
    Array.from({ length }, () => ({
      type: 'usage.recorded',
      id: `req-8f14e45f-ceea-467f-a0e6-${String(count++).padStart(12, '0')}`,
      project_id: 'proj-1',
      time,
      model: 'ft:orion-4b:acme:support:9xk2',
      usage: [
        { meter: 'input_tokens', quantity: 3000 },
        { meter: 'output_tokens', quantity: 500 },
      ],
    }));
  for (let day = 1; day < 20; day++) await office.send(events(1, Date.UTC(2026, 2, day) / 1000));
  await office.reconcile();
  async function checkBalance() {
    const { available } = await office.get('/billing/customers/acme/balance');
    check('The balance, in cents,', Number(available.replace('.', '')), 10_000_000 - count);
  }
  await checkBalance();
  meter.takePer(1);
  return { office, meter, events, checkBalance };
}

/** `senders` invocations at a time, each with `size` events. The reconciliation that charges them is counted too. */
async function costOfEvent(payment, size, senders) {
  const { office, meter, events, checkBalance } = await aCustomer(payment);
  const batches = senders === 1 ? Math.min(480, 20_000 / size) : size < 100 ? 8 : 3;
  async function sendAll(system, sender) {
    system.services.random = seeded(sender).next;
    for (let batch = 0; batch < batches; batch++) await ingest(system, [events(size)]);
  }
  if (senders === 1) await sendAll(office, 0);
  else withoutFailure(await crowd(office, [...Array(senders).keys()], sendAll));
  office.wait(86_400_000);
  await office.reconcile();
  const { microdollars } = meter.takePer(senders * batches * size);
  await checkBalance();
  return microdollars;
}

export async function usageCost() {
  const rows = {};
  for (const size of [1, 10, 20, 100]) {
    rows[`µ$ an event, ${size} at a time`] = {
      'one sender': await costOfEvent('postpaid', size, 1),
      [`${SENDERS} senders`]: await costOfEvent('postpaid', size, SENDERS),
      'one, prepaid': await costOfEvent('prepaid', size, 1),
      [`${SENDERS}, prepaid`]: await costOfEvent('prepaid', size, SENDERS),
    };
  }
  return rows;
}

/** The mean over 200 readings with a batch between each two, since the batches that are not yet folded come and go. */
export async function usageBalance() {
  const rows = {};
  for (const eventsBefore of [1000, 10_000, 100_000]) {
    const { office, meter, events, checkBalance } = await aCustomer('prepaid');
    for (let sent = 0; sent < eventsBefore; sent += 20) await office.send([events(20)]);
    const sum = { requests: 0, readUnits: 0 };
    for (let reading = 0; reading < 200; reading++) {
      await office.send([events(1)]);
      meter.takePer(1);
      await checkBalance();
      const used = meter.takePer(200);
      for (const name of Object.keys(sum)) sum[name] += used[name];
    }
    rows[`a balance after ${eventsBefore} events`] = sum;
  }
  return rows;
}
