import { expect, test } from 'vitest';
import { grantCredit } from '../../lib/accounts/credit/credits.ts';
import { readInvoice } from '../../lib/accounts/journal/closed-invoices.ts';
import { recordPayment } from '../../lib/accounts/ledger/payments.ts';
import { postForInvoicing } from '../../lib/accounts/ledger/post.ts';
import { chargedIn } from '../../lib/accounts/ledger/totals.ts';
import { closeMonths } from '../../lib/accounts/month-end/close-months.ts';
import { addMonths, monthAt } from '../../lib/core/months.ts';
import { DAY_MS } from '../../lib/core/time.ts';
import { formatCents, sumCents, toCents } from '../support/dollars.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';
import { aCharge, openOffice } from './office.ts';
import { assertRollsForward, assertTiesOut, closedMonth } from './statements.ts';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 100) }, (_, seed) => seed);

class Crash extends Error {}

/** Lets any other worker go first, crashes before or after a call, loses to its own retry, and cuts pages short. */
function unreliable(table, { int, chance }) {
  const dawdle = async () => {
    for (let turns = chance(0.1) ? int(0, 1500) : int(0, 20); turns > 0; turns--) await null;
    if (chance(0.02)) throw new Crash();
  };
  const slowly =
    (call) =>
    async (...asked) => {
      await dawdle();
      const answer = await call(...asked);
      await dawdle();
      return answer;
    };
  return {
    get: slowly(table.get),
    put: slowly(async (item, condition) => (await table.put(item, condition)) && !chance(0.1)),
    query: slowly((query, after) =>
      after && chance(0.2) ? { items: [], next: after } : table.query({ ...query, pageSize: int(1, 4) }, after),
    ),
  };
}

const survived = (work) =>
  work.then(
    () => true,
    (error) => (error instanceof Crash ? false : Promise.reject(error)),
  );

async function untilDone(work) {
  while (!(await survived(work())));
}

async function aTurbulentYear(seed) {
  const random = seeded(seed);
  const table = memoryTable({ indexesLag: true });
  const office = await openOffice({ table });
  const services = { ...office.services, table: unreliable(table, random) };
  const [charges, credits, seen, stated] = [[], [], [], []];
  for (let round = 0; round < 10; round++) {
    office.wait(random.int(-10, 45) * DAY_MS);
    const work = [];
    for (let i = random.int(0, 5); i > 0; i--) {
      const time = new Date(services.now() - random.pick([0, 10, 30, 90]) * DAY_MS).toISOString();
      const isRepeat = charges.length > 0 && random.chance(0.25);
      const charge = isRepeat
        ? random.pick(charges)
        : aCharge(`job-${charges.length}`, time, formatCents(BigInt(random.int(-3000, 9000))));
      if (!isRepeat) charges.push(charge);
      work.push(untilDone(() => postForInvoicing(services, charge)));
    }
    for (let i = random.int(0, 2); i > 0; i--) {
      const amount = formatCents(BigInt(random.int(-2000, 4000)));
      const grant = {
        currency: 'usd',
        id: `c${credits.length}`,
        customerId: 'proj-1',
        kind: random.pick(['prepaid', 'goodwill']),
        amount,
        note: '',
        createdAt: services.now(),
      };
      credits.push(grant);
      work.push(...[1, 2].map(() => untilDone(() => grantCredit(services, grant))));
    }
    for (let i = random.int(0, 3); i > 0; i--) {
      const skew = random.pick([0, 0, 0, 30]) * DAY_MS;
      work.push(survived(closeMonths({ ...services, now: () => services.now() + skew }, 'proj-1')));
    }
    for (let i = random.int(0, 2); i > 0; i--) work.push(survived(chargedIn(services, 'proj-1')));
    for (let i = seen.length > 0 ? random.int(0, 3) : 0; i > 0; i--) {
      const invoice = await readInvoice(table, random.pick(seen).id);
      const at = services.now() - random.pick([0, 40]) * DAY_MS;
      const change = { status: random.pick(['paid', 'void', 'open']), source: 'operator', at, note: null };
      work.push(survived(recordPayment(services.table, invoice, change, services.now())));
    }
    await Promise.all(work);
    seen.push(...(await office.invoices()));
    const month = addMonths(monthAt(services.now()), -random.int(2, 3));
    const statement = await office.get(`/billing/statement?month=${month}`);
    if (statement.closed) stated.push(await closedMonth(office.get, month));
  }
  // Only what the due index names is closed from here on.
  table.catchUp();
  await office.reconcileAt(`${addMonths(monthAt(services.now()), 7)}-03`);
  return { office, charges, credits, seen, stated };
}

test('under racing closers, crashes, late charges and clock jumps, each charge is on one invoice and every month ties out', async () => {
  let lateLines = 0;
  for (const seed of SEEDS) {
    const { office, charges, credits, seen, stated } = await aTurbulentYear(seed);
    const invoices = await office.invoices();
    const sum = (field) => invoices.reduce((cents, invoice) => cents + toCents(invoice[field]), 0n);
    const check = (value) => expect(value, `seed ${seed}`);
    const months = invoices.map(({ month }) => month);

    check(invoices.flatMap(({ lines }) => lines.map(({ id }) => id)).sort()).toEqual(
      charges.map(({ id }) => id).sort(),
    );
    check(invoices.map(({ number }) => number)).toEqual(invoices.map((_, i) => i + 1));
    check(months).toEqual([...new Set(months)].sort());
    check(seen).toEqual(seen.map(({ number }) => invoices[number - 1]));
    check((await office.everyPage('/billing/invoices')).reverse()).toEqual(invoices);
    check(sumCents(charges) - sum('credits_applied') + sum('carried_forward')).toBe(sum('total'));
    for (const { month, lines, total } of invoices) {
      const dated = lines.map(({ created_at }) => monthAt(created_at * 1000));
      check(toCents(total) >= 0n && dated.every((each) => each <= month)).toBe(true);
      lateLines += dated.filter((each) => each < month).length;
    }

    const history = (await office.everyPage('/billing/credits?project_id=proj-1')).reverse();
    const balance = formatCents(sumCents(credits) - sum('credits_applied') + sum('carried_forward'));
    check((await office.get('/billing/credits?project_id=proj-1')).balance).toBe(balance);
    check(history.map((entry) => entry.balance)).toEqual(
      history.map((_, i) => formatCents(sumCents(history.slice(0, i + 1)))),
    );

    check((await office.get('/billing/costs')).total).toBe(formatCents(sumCents(charges)));
    for (const month of stated.slice(0, 2)) {
      assertTiesOut(month);
      check(await closedMonth(office.get, month.statement.month)).toEqual(month);
    }
    let before = null;
    for (let month = '2025-05'; month <= monthAt(office.services.now()); month = addMonths(month, 1)) {
      const statement = await office.get(`/billing/statement?month=${month}`);
      assertRollsForward(statement, before);
      before = statement;
    }
    const { goodwill, prepaid } = await office.get('/billing/credits?project_id=proj-1');
    const { owed } = (await office.get('/billing/receivables')).totals;
    check([before.goodwill.closing, before.prepaid.closing, before.owed.closing]).toEqual([goodwill, prepaid, owed]);
  }
  expect(lateLines).toBeGreaterThan(SEEDS.length);
});
