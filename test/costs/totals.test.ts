import { expect, test } from 'vitest';
import { checkTotals } from '../../lib/accounts/ledger/check-totals.ts';
import { chargedIn } from '../../lib/accounts/ledger/totals.ts';
import { flatReads } from '../bench/flat-reads.ts';
import { aCharge, openOffice } from '../invoices/office.ts';
import { formatCents, sumCents } from '../support/dollars.ts';
import { seeded } from '../support/random.ts';
import { deployment, justUpgraded, released } from '../upgrade/released.ts';

const totalOf = async (services, days) => formatCents(sumCents(await chargedIn(services, 'proj-1', days)));

test('at ten times the history and the projects, no read costs twice as much', async () => {
  const reads = Object.entries(await flatReads(30, 10));
  expect(reads.filter(([, { ratio }]) => !(ratio <= 2))).toEqual([]);
  expect(reads).toHaveLength(8);
});

test('any range of days adds up to its charges, on every page of every grouping', async () => {
  const { int, pick } = seeded(1);
  const office = await openOffice({ now: '2027-01-01' });
  const aDay = () => new Date(Date.UTC(2024, 11, int(1, 500))).toISOString().slice(0, 10);
  const charges = Array.from({ length: 60 }, (_, i) => {
    const fields = { sequence: i + 1, project_id: `p${i % 3}`, model: pick(['m', 'n']) };
    return aCharge(`job-${i % 21}`, aDay(), formatCents(BigInt(int(-50, 900))), fields);
  });
  await office.book(...charges);
  for (let round = 0; round < 8; round++) {
    const [from, to] = [aDay(), aDay()].sort();
    const dated = charges.filter(
      ({ created_at }) => created_at * 1000 >= Date.parse(from) && created_at * 1000 <= Date.parse(to),
    );
    for (const grouping of ['day', 'job', 'job&order=amount', 'model', 'customer', 'invoice']) {
      const rows = await office.everyPage(`/billing/costs?from=${from}&to=${to}&group_by=${grouping}`, 4);
      expect([sumCents(rows), new Set(rows.map(({ id }) => id)).size], `${from} ${to} ${grouping}`).toEqual([
        sumCents(dated),
        rows.length,
      ]);
    }
  }
});

test('a charge that is posted at any moment of a read is in the next', async () => {
  for (let moment = 0, isReached = true; isReached; moment++) {
    const office = await openOffice();
    await office.book(aCharge('first', '2026-01-10', '1.00'));
    let calls = 0;
    const interrupted = Object.entries(office.services.table).map(([name, call]) => [
      name,
      async (...asked) => {
        if (calls++ === moment) await office.book(aCharge('racer', '2026-01-10', '2.00'));
        return call(...asked);
      },
    ]);
    await totalOf({ ...office.services, table: Object.fromEntries(interrupted) });
    isReached = calls > moment;
    expect(await totalOf(office.services), `call ${moment}`).toBe(isReached ? '3.00' : '1.00');
  }
});

test('the audit finds a wrong total and mends it, and closing a month runs it', async () => {
  const office = await openOffice();
  const { services } = office;
  await office.book(aCharge('a', '2026-01-10', '1.00'));
  const spoil = async () => {
    await totalOf(services);
    const item = await services.table.get({ pk: 'books#proj-1', sk: 'total#10#2026-01-10' });
    await services.table.put(
      { ...item, data: item.data.replace('1.00', '9.00') },
      { attribute: 'version', equals: item.version },
    );
  };
  await spoil();
  expect(await checkTotals(services, 'proj-1', '2026-01')).toEqual(['2026-01-10']);
  expect(await checkTotals(services, 'proj-1', '2026-01')).toEqual([]);
  await spoil();
  await office.reconcileAt('2026-02-03');
  expect(office.counts.AuditMismatches).toBe(1);
  expect(await totalOf(services, { from: '2026-01-10', to: '2026-01-10' })).toBe('1.00');
});

test("everyone's costs count all that the released version stored", async () => {
  const system = await justUpgraded();
  const get = (path) => system.get(path, deployment.keys.operator);
  const sumOf = (objects, amountOf) => formatCents(sumCents(objects.map((each) => ({ amount: amountOf(each) }))));
  const jobs = (await get('/fine_tuning/jobs?limit=100')).data;
  const credits = released('answers').filter(({ path }) => path.startsWith('/billing/credits'));
  expect(await get('/billing/costs')).toMatchObject({
    total: sumOf(jobs, ({ billing }) => billing.charged),
    accrued: sumOf(jobs, ({ billing }) => billing.accrued),
    credit_balance: sumOf(credits, ({ body }) => body.balance),
  });
});
