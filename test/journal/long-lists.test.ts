import { expect, test, vi } from 'vitest';
import { ACME, longCustomer, OPEN_MONTH } from '../bench/long-customer.ts';

const { office, table } = await longCustomer(1);

/** The partitions that a request reads, once for each read. */
async function readsOf(path) {
  const [get, query] = [vi.spyOn(table, 'get'), vi.spyOn(table, 'query')];
  await office.get(path);
  const partitions = [...get.mock.calls.map(([{ pk }]) => pk), ...query.mock.calls.map(([{ partition }]) => partition)];
  vi.restoreAllMocks();
  return partitions;
}

test.each([
  [`${ACME}/top_ups`, 14],
  ['/billing/usage', 42],
])('%s gives the same entries in small pages as in one', async (path, count) => {
  const whole = await office.everyPage(path);
  expect(whole).toHaveLength(count);
  for (const limit of [1, 3]) expect(await office.everyPage(path, limit)).toEqual(whole);
  expect((await office.request('GET', `${path}?after=nobody!2031-06-19!x`)).status).toBe(400);
});

test('the last page of top-ups takes no more reads than the second', async () => {
  const all = await office.everyPage(`${ACME}/top_ups`);
  const after = ({ id }) => readsOf(`${ACME}/top_ups?limit=1&after=${id}`);
  expect((await after(all.at(-2))).length).toBeLessThanOrEqual((await after(all[1])).length);
});

test("a later page of everyone's usage reads no earlier customer", async () => {
  const all = await office.everyPage('/billing/usage');
  const reads = await readsOf(`/billing/usage?after=${all.at(-2).id}`);
  expect(new Set(reads.filter((pk) => /^usage#./.test(pk)))).toEqual(new Set([`usage#${all.at(-1).customer_id}`]));
});

test("a new commitment does not have the invoices of an older one's term read again", async () => {
  const { data } = await office.get(`${ACME}/commitments`);
  expect(data.slice(0, 2)).toMatchObject([
    { starts_on: `${OPEN_MONTH}-01`, term_charges: '10000.00' },
    { starts_on: '2031-03-01', term_charges: '10800.00' },
  ]);
  const reads = await readsOf(`${ACME}/commitments`);
  // Only this month's credit note and two top-ups are new to any of them.
  expect(new Set(reads.filter((pk) => pk.startsWith('lines#'))).size).toBe(3);
});
