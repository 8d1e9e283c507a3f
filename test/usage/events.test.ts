import { expect, test } from 'vitest';
import { memoryTable } from '../support/memory-table.ts';
import { aShop, used } from './shop.ts';

const EVENTS = '/billing/events';

test('a repeat counts once, at the earliest of its times', async () => {
  const shop = await aShop();
  await shop.send([used('a', '2026-03-03T01', { calls: 1 }), used('a', '2026-03-03T01', { calls: 1 })]);
  await shop.send([used('a', '2026-03-02T23', { calls: 1 })]);
  await shop.send([
    used('a', '2026-03-04T01', { calls: 1 }),
    used('a', '2026-03-01T01', { calls: 7 }, { project_id: 'proj-2' }),
  ]);
  await shop.reconcile();
  expect(await shop.charged()).toEqual(['03-02 period_end 1.00']);
  expect(await shop.charged('proj-2')).toEqual(['03-01 period_end 7.00']);
});

test('the first report stands in a conflict, until a revision mends it', async () => {
  const shop = await aShop();
  const { refused } = await shop.post(EVENTS, [
    used('a', '2026-03-04T01', { calls: 1 }),
    used('a', '2026-03-04T01', { calls: 2 }),
  ]);
  expect(refused).toEqual([
    { index: 1, reason: expect.stringMatching(/usage a of project proj-1 was already reported with another usage/) },
  ]);
  const [item] = await shop.attention();
  expect(await shop.get(`/billing/attention/${item.id}`)).toMatchObject({
    kind: 'conflict',
    project_id: 'proj-1',
    revision: 1,
    differences: [{ field: 'usage' }],
  });
  expect((await shop.balance()).accrued).toBe('1.00');
  await shop.post(EVENTS, used('a', '2026-03-04T01', { calls: 2 }, { revision: 1 }));
  expect([await shop.attention(), (await shop.balance()).accrued]).toEqual([[], '2.00']);
});

test('the highest of any number of revisions stands, in any order', async () => {
  const shop = await aShop();
  const revision = (n) => used('a', '2026-03-04T01', { calls: n + 1 }, { revision: n });
  await shop.send(
    [...Array(40).keys()].map((n) => revision((n * 7) % 40)),
    1,
  );
  await shop.send([revision(0), revision(39)]);
  expect(await shop.get('/billing/projects/proj-1/usage/a')).toMatchObject({
    revision: 39,
    counted: true,
    lines: [{ customer_id: 'proj-1', amount: '40.00' }],
  });
  expect([(await shop.balance()).accrued, await shop.attention()]).toEqual(['40.00', []]);
  expect(shop.services.table.peek({ pk: 'usage-event#proj-1#a', sk: 'event' }).data.length).toBeLessThan(1200);
});

test('usage that is dated ahead is billed on the day that it came', async () => {
  const shop = await aShop();
  await shop.send([used('a', '2027-01-01T00', { calls: 1 })]);
  await shop.reconcileOn('2026-03-05');
  await shop.send([used('a', '2027-01-01T00', { calls: 1 })]);
  await shop.reconcileOn('2026-03-06');
  expect(await shop.charged()).toEqual(['03-04 period_end 1.00']);
});

test('usage with no price is stored and shown, holds back nothing else, and is billed once it has one', async () => {
  const shop = await aShop();
  const events = Array.from({ length: 150 }, (_, n) => used(`e${n}`, '2026-03-03T10', { calls: 1, egress: 2 }));
  const { unpriced } = await shop.post(EVENTS, [events[0], used('odd', '2026-03-03T10', { mystery: 1 })]);
  expect(unpriced[0]).toEqual({ index: 0, reason: 'usage[1]: The price book has no price for meter egress.' });
  await shop.send(events);
  await shop.reconcileOn('2026-03-05');
  expect(await shop.charged()).toEqual(['03-03 period_end 150.00']);
  expect((await shop.attention()).map(({ kind, reason }) => `${kind} ${reason.split('. ')[0]}`).sort()).toEqual([
    'unpriced_usage Usage of egress in project proj-1 is stored and not billed',
    'unpriced_usage Usage of mystery in project proj-1 is stored and not billed',
  ]);

  const meters = { egress: { unit: 'GB', per: 1, prices: [{ from: '2026-03-05', price: '0.10' }] } };
  await shop.post('/billing/prices', { id: 'egress', note: 'A new meter', prices: { meters } });
  await shop.reconcile();
  expect(await shop.charged()).toEqual(['03-03 period_end 150.00', '03-03 period_end 30.00']);
  expect(await shop.attention()).toHaveLength(1);

  await shop.send([used('odd', '2026-03-03T10', {}, { revision: 1 })]);
  await shop.reconcileOn('2026-03-06');
  expect(await shop.attention()).toEqual([]);
  expect(shop.services.table.items().filter(({ pk, duePk }) => duePk && /^(usage|unpriced)/.test(pk))).toEqual([]);
});

test('usage of a project with no customer waits for one', async () => {
  const shop = await aShop();
  await shop.post('/billing/customers', { id: 'proj-1', name: 'A namesake', project_ids: ['other'] });
  const { unpriced } = await shop.post(EVENTS, used('a', '2026-03-03T10', { calls: 1 }));
  expect(unpriced[0].reason).toContain('Project proj-1 has no customer');
  await shop.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'] });
  await shop.reconcile();
  expect([await shop.charged('acme'), await shop.charged('proj-1')]).toEqual([['03-03 period_end 1.00'], []]);
});

test("only an operator's or a platform's key may send usage", async () => {
  const shop = await aShop();
  const statusWith = async (fields) => {
    const { key } = await shop.post('/billing/keys', fields);
    return (await shop.request('POST', EVENTS, { key, body: used('a', '2026-03-04T10', { calls: 1 }) })).status;
  };
  expect([await statusWith({ job_id: 'job-1' }), await statusWith({ project_id: 'proj-1' })]).toEqual([403, 403]);
  expect((await shop.balance()).accrued).toBe('0.00');
  expect(await statusWith({ platform: true })).toBe(200);
  expect((await shop.balance()).accrued).toBe('1.00');
});

test('a wrong event is refused with its field, and leaves the list once it is mended', async () => {
  const shop = await aShop();
  const { refused } = await shop.post(EVENTS, used('a', '2026-03-04T10', { calls: 1.5 }));
  expect(refused[0].reason).toMatch(/^usage\[0\]\.quantity \(1\.5\) must be a whole number/);
  expect(await shop.attention()).toMatchObject([{ kind: 'refused', project_id: 'proj-1' }]);
  await shop.post(EVENTS, used('a', '2026-03-04T10', { calls: 2 }));
  expect(await shop.attention()).toEqual([]);
});

/** A table that holds back the first write of a batch until `release` is called. */
function withSlowBatch() {
  const table = memoryTable();
  const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
  let isFirst = true;
  async function put(item, condition) {
    if (item.sk.startsWith('batch#') && isFirst) {
      isFirst = false;
      reached.resolve();
      await released.promise;
    }
    return table.put(item, condition);
  }
  return { table: { ...table, put }, reached: reached.promise, release: released.resolve };
}

test('an event counts once if its retry overtakes its first try', async () => {
  const { table, reached, release } = withSlowBatch();
  const shop = await aShop({ table });
  const first = shop.send([used('a', '2026-03-04T10', { calls: 1 }), used('b', '2026-03-04T10', { calls: 2 })]);
  await reached;
  expect((await shop.get('/billing/projects/proj-1/usage/a')).counted).toBe(false);
  await shop.send([used('a', '2026-03-04T10', { calls: 1 })]);
  expect((await shop.balance()).accrued).toBe('1.00');
  release();
  await first;
  expect((await shop.balance()).accrued).toBe('3.00');
});

test('a batch that misses the seal of its epoch counts once', async () => {
  const { table, reached, release } = withSlowBatch();
  const shop = await aShop({ table });
  const slow = shop.send([used('a', '2026-03-03T10', { calls: 1 })]);
  await reached;
  await shop.send([used('b', '2026-03-03T10', { calls: 2 })]);
  await shop.reconcile();
  release();
  await slow;
  await shop.send([used('a', '2026-03-03T10', { calls: 1 })]);
  await shop.reconcile();
  expect(await shop.charged()).toEqual(['03-03 period_end 2.00', '03-03 adjustment 1.00']);
});

const egress = (...prices) => ({ meters: { egress: { unit: 'GB', per: 1, prices } } });
const ENDED = { from: '2026-01-01', until: '2026-02-01', price: '1' };

test.each([
  ['its time', egress(ENDED), egress({ from: '2026-03-04T12:00:00Z', price: '1' })],
  ['its payer', { meters: {} }, { customers: { south: egress({ from: '2026-01-01', price: '1' }) } }],
])('usage that has found a price for %s does not wait behind usage that has none', async (_, { meters }, prices) => {
  const shop = await aShop({}, { meters });
  await shop.post('/billing/customers', { id: 'north', name: 'North', project_ids: ['proj-1'] });
  await shop.post('/billing/customers', { id: 'south', name: 'South', project_ids: ['proj-1'], move_from: 'north' });
  shop.goTo('2026-03-06');
  const early = Array.from({ length: 120 }, (_, n) => used(`a${n}`, '2026-03-03T10', { egress: 1 }));
  await shop.send([...early, used('m', '2026-03-05T10', { egress: 7 }), used('z', '2026-03-03T10', { egress: 1 })]);
  await shop.reconcile();
  await shop.post('/billing/prices', { id: 'egress', note: 'A price', prices });
  await shop.reconcileOn('2026-03-07');
  expect([await shop.charged('north'), await shop.charged('south')]).toEqual([[], ['03-05 period_end 7.00']]);
});
