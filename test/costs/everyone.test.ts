/* Everyone's figures come from copies and from what an earlier read kept. They must always be the sum of the customers' own. */
import { expect, test } from 'vitest';
import { checkTotals } from '../../lib/accounts/ledger/check-totals.ts';
import { chargedKey, payerIds } from '../../lib/accounts/ledger/registers.ts';
import { readRecords } from '../../lib/accounts/month-end/accruals.ts';
import { FIGURE_NAMES } from '../../lib/accounts/month-end/figures.ts';
import { addMonths, monthAt } from '../../lib/core/months.ts';
import { chargesOf } from '../../lib/jobs/charges.ts';
import { outboxCharges } from '../../lib/jobs/store/job-record.ts';
import { jobIdOf } from '../../lib/platform/table/sort-keys.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aCharge, aJob, openOffice } from '../invoices/office.ts';
import { sumCents, toCents } from '../support/dollars.ts';
import { sqsEvent } from '../support/in-memory.ts';
import { memoryTable } from '../support/memory-table.ts';
import { fixture } from '../upgrade/released.ts';

const CALLS = ['get', 'put', 'query', 'setIfAbsent', 'compareAndSet'];

/** Every figure of this month's and last month's Spending and Month end, by name. Those that are zero are left out. */
async function figuresOf(system, customerIds) {
  const figures = {};
  function add(name, value) {
    figures[name] = (figures[name] ?? 0n) + (typeof value === 'number' ? BigInt(value) : toCents(value));
    if (figures[name] === 0n) delete figures[name];
  }
  const current = monthAt(system.services.now());
  for (const whose of customerIds?.map((id) => `&customer_id=${id}`) ?? ['']) {
    for (const month of [addMonths(current, -1), current]) {
      const statement = await system.get(`/billing/statement?month=${month}${whose}`);
      for (const [section, name] of FIGURE_NAMES) add(`${month} ${section}.${name}`, statement[section][name]);
      for (const name of ['invoice_count', 'held_jobs']) add(`${month} ${name}`, statement[name]);
      for (const { id, accrued } of (await system.get(`/billing/accruals?limit=100&month=${month}${whose}`)).data)
        add(`${month} accrual of ${id}`, accrued);
    }
    const days = await system.get(`/billing/costs?limit=100${whose}`);
    for (const name of ['accrued', 'credit_balance']) add(name, days[name]);
    add('costs total', days.total);
    const payers = await system.get(
      `/billing/costs?limit=100&group_by=customer&from=${current}-01&balances=false${whose}`,
    );
    for (const { key, amount } of [...days.data, ...payers.data]) add(`costs ${key}`, amount);
  }
  return figures;
}

/**
 * After a crash, a charge can wait in the outbox of a job that is no longer open for its payer. Everyone's costs count it at
 * once, and the payer's own only when it has been posted. While a charge waits, the total is checked against the jobs instead.
 */
async function expectSums(system, when) {
  const { table } = system.services;
  const everyone = await figuresOf(system);
  const added = await figuresOf(system, await Array.fromAsync(payerIds(table)));
  const jobIds = table.items().flatMap(({ pk, sk }) => (sk === 'record' ? jobIdOf(pk) : []));
  const records = await readRecords(table, jobIds);
  const charges = await Promise.all(records.map((record) => chargesOf(table, record)));
  expect(everyone['costs total'], when).toBe(sumCents(charges.flat()));
  expect(toCents((await system.get('/billing/costs?balances=false')).total), when).toBe(everyone['costs total']);
  const isWaiting = records.some((record) => outboxCharges(record).length > 0);
  const compared = (figures) => Object.entries(figures).filter(([name]) => !(isWaiting && name.startsWith('costs ')));
  expect(Object.fromEntries(compared(everyone)), when).toEqual(Object.fromEntries(compared(added)));
  return everyone;
}

/** The same system on a copy of its table. `before` runs ahead of each call to that, and `plain` does not set it off. */
async function fork(system, before) {
  const table = memoryTable();
  for (const item of system.services.table.items()) table.overwrite(item);
  const now = new Date(system.services.now()).toISOString();
  const watched = { ...table };
  const [plain, hooked] = [await inMemoryApi({ table, now }), await inMemoryApi({ table: watched, now })];
  for (const call of CALLS)
    watched[call] = async (...given) => {
      await before(call, given[0]);
      return table[call](...given);
    };
  return { plain, hooked };
}

const crossing = aJob('crossing', '2026-02-01T02:00:00Z', { steps: 4, project: 'a' });
const running = aJob('running', '2026-02-10T00:00:00Z', { steps: 3, project: 'b' });

/** January has closed. One job has run since January, and another has just begun. Everyone's figures have been read. */
async function tenthOfFebruary() {
  const system = await inMemoryApi({ now: '2026-01-31T23:30:00Z' });
  await system.send([...aJob('old', '2026-01-20T00:00:00Z', { project: 'a' }), ...crossing.slice(0, 2)]);
  system.wait(Date.parse('2026-02-10T00:00:00Z') - system.services.now());
  await system.send([
    ...crossing.slice(2, -1),
    ...aJob('done', '2026-02-09T00:00:00Z', { project: 'b' }),
    ...running.slice(0, 2),
  ]);
  await system.reconcile();
  await figuresOf(system);
  return system;
}

const ingest = (events) => async (system) => {
  await system.invoke('ingest', sqsEvent(events));
};
const post = (path, body) => (system) => system.request('POST', path, { body: { id: 'one', note: 'A note', ...body } });
const CHANGES = {
  'a step': ingest(running.slice(2, 3)),
  'the end of a job': ingest(running.slice(2)),
  'the end of a job that began last month': ingest(crossing.slice(-1)),
  "a new customer's whole job": ingest(aJob('new', '2026-02-10T00:00:00Z', { project: 'c' })),
  'a refund': post('/billing/jobs/old/refund', { amount: '30.00' }),
  'a move to another customer': post('/billing/jobs/done/rebill', { project_id: 'a' }),
  'a payment': post('/billing/invoices/inv-a-0001/payments', { amount: '40.00' }),
  'a grant': post('/billing/credits', { project_id: 'b', amount: '5.00' }),
};

test.each(Object.keys(CHANGES))(
  "everyone's figures add up after a crash or a read at any write of %s",
  async (name) => {
    const start = await tenthOfFebruary();
    const before = await figuresOf(start);
    for (let moment = 0, isReached = true; isReached; moment++) {
      let writes = 0;
      const { plain, hooked } = await fork(start, (call) => {
        if (call !== 'get' && call !== 'query' && writes++ >= moment) throw new Error('The process has died.');
      });
      await CHANGES[name](hooked).catch(() => {});
      isReached = writes > moment;
      await expectSums(plain, `after ${moment} writes`);
      await CHANGES[name](plain);
      await expectSums(plain, `on the retry after ${moment} writes`);
      await plain.reconcile();
      expect(await expectSums(plain, `reconciled after ${moment} writes`)).not.toEqual(before);
    }
  },
);

test.each(['the end of a job', 'a refund', 'a payment'])(
  '%s at any write of a read is in the next read',
  async (name) => {
    const start = await tenthOfFebruary();
    // These leave each customer's copies stale, so that the read has all of them to make again.
    await start.send(['a', 'b'].flatMap((project) => aJob(`late-${project}`, '2026-02-10T00:00:00Z', { project })));
    let moment = 0;
    for (let isReached = true; isReached; moment++) {
      let writes = 0;
      const { plain, hooked } = await fork(start, async (call) => {
        if (call === 'put' && writes++ === moment) await CHANGES[name](plain);
      });
      await figuresOf(hooked);
      isReached = writes > moment;
      await expectSums(plain, `write ${moment}`);
    }
    expect(moment).toBeGreaterThan(10);
  },
);

test("a job that ends at any moment of a read of everyone's month is counted once", async () => {
  const start = await tenthOfFebruary();
  await start.send(running.slice(2, -1));
  const path = '/billing/statement?month=2026-02';
  const { done } = (await start.get(path)).work;
  for (let moment = 0, isReached = true; isReached; moment++) {
    let calls = 0;
    const { plain, hooked } = await fork(start, async () => {
      if (calls++ !== moment) return;
      await plain.send(running.slice(-1));
      await plain.reconcile();
      await plain.get(path);
    });
    expect((await hooked.get(path)).work.done, `call ${moment}`).toBe(done);
    isReached = calls > moment;
  }
});

test("everyone's figures add up while two months are open, and as they close", async () => {
  const system = await tenthOfFebruary();
  const moveTo = (time) => system.wait(Date.parse(time) - system.services.now());
  await system.send(crossing.slice(-1));
  await expectSums(system, 'in February');
  moveTo('2026-03-01T06:00:00Z');
  const across = aJob('across', '2026-03-01T02:00:00Z', { steps: 5, project: 'a' });
  for (const event of across) {
    await system.send([event]);
    await expectSums(system, `after ${event.type}`);
  }
  expect(await expectSums(system, 'again')).toMatchObject({
    '2026-03 work.opening': 30_000n,
    '2026-02 accrual of across': 20_000n,
  });
  moveTo('2026-03-05T00:00:00Z');
  await system.reconcile();
  await expectSums(system, 'once February has closed');
  await expectSums(system, 'from what was kept');
});

test('a second read opens no customer whose money has not moved', async () => {
  const opened = new Set();
  const { plain, hooked } = await fork(await tenthOfFebruary(), (call, { partition }) => {
    if (call === 'query' && /^(books|ledger|journal)#/.test(partition)) opened.add(partition.split('#')[1]);
  });
  await CHANGES['a step'](plain);
  await CHANGES['a payment'](plain);
  await hooked.get('/billing/costs');
  expect([...opened]).toEqual([]);
  await hooked.get('/billing/statement?month=2026-02');
  expect([...opened]).toEqual(['a']);
});

test.each(['0.1.0', 'format-2'])("everyone's figures add up on the table that %s left", async (folder) => {
  const system = await fixture(folder).justUpgraded();
  await expectSums(system, 'at first');
  expect(Object.keys(await expectSums(system, 'from what was kept')).length).toBeGreaterThan(20);
  await system.emptyQueues();
  await system.reconcile();
  await expectSums(system, 'after its messages');
});

test('more stale copies than one read will make again are all counted', async () => {
  const office = await openOffice();
  for (let n = 0; n < 600; n++) await office.book(aCharge(`job-${n}`, '2026-01-10', '1.00', { project_id: `p${n}` }));
  for (let read = 0; read < 3; read++)
    expect(await office.get('/billing/costs')).toMatchObject({ total: '600.00', data: [{ amount: '600.00' }] });
});

test('the audit finds a wrong copy, and has it made again', async () => {
  const office = await openOffice();
  const { table } = office.services;
  await office.book(aCharge('a', '2026-01-10', '1.00'));
  const firstDay = async () => (await office.get('/billing/costs')).data[0].amount;
  await firstDay();
  const copy = table.peek(chargedKey('proj-1', '2026-01-10'));
  table.overwrite({ ...copy, data: copy.data.replace('1.00', '9.00') });
  expect(await firstDay()).toBe('9.00');
  expect(await checkTotals(office.services, 'proj-1', '2026-01')).toEqual(['2026-01-10']);
  expect(await firstDay()).toBe('1.00');
});
