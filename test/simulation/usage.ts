/*
 * Gateways that report usage outside jobs, by the queue and over HTTP, across a month's end. They repeat, contradict and
 * revise their events, and send some late. One project moves between two customers, and one meter gets its price late.
 * This file keeps its own count, in tenths of a cent.
 */
import assert from 'node:assert/strict';
import { setStripeCustomer } from '../../lib/accounts/stripe/customers.ts';
import { DAY_MS, HOUR_MS } from '../../lib/core/time.ts';
import { attentionItems } from '../../lib/operations/attention.ts';
import { assertRollsForward, assertTiesOut, closedMonth } from '../invoices/statements.ts';
import { LIST } from '../support/platform/tariffs.ts';
import { seeded } from '../support/random.ts';
import { totalOf, unitsIn } from '../support/truth.ts';
import { ledgerOf } from './invariants.ts';
import { reconcileUntilAtRest, setUp } from './set-up.ts';
import { weatherOf } from './weather.ts';

const START_MS = Date.UTC(2026, 0, 29);
const PRICE_RISE_MS = Date.UTC(2026, 0, 30, 15);
const ROUNDS = 8;
const CREDIT_CENTS = 1_000_000n;

const priced = (...prices) => ({ unit: 'units', per: 1000, prices: prices.map(([from, price]) => ({ from, price })) });
const METERS = {
  calls: priced(['2026-01-01', '37'], [new Date(PRICE_RISE_MS).toISOString(), '53']),
  storage: priced(['2026-01-01', '4']),
};
const LATE_METERS = { egress: priced(['2026-01-01', '9']) };

function priceOf(meter, time) {
  return { calls: time < PRICE_RISE_MS ? 37n : 53n, storage: 4n, egress: 9n }[meter];
}

const dayOf = (ms) => new Date(ms).toISOString().slice(0, 10);

export async function simulateUsage(seed) {
  const random = seeded(seed);
  const weather = weatherOf(random);
  weather.faults.lostMessage = 0;
  const run = await setUp(random, { weather, tariff: LIST, startMs: START_MS });
  const { world, workers, api } = run;
  const truth = { events: [], moves: [], hasEgressPrice: false, conflicts: 0, limit: random.int(5, 40) };
  async function ask(path, body) {
    api.post(path, body);
    await workers.drain();
  }
  await ask('/billing/prices', { id: 'meters', note: 'Meters', prices: { meters: METERS } });
  await ask('/billing/customers', {
    id: 'north',
    name: 'North',
    project_ids: ['moving', 'staying'],
    payment: 'prepaid',
  });
  await ask('/billing/customers', { id: 'south', name: 'South' });
  await ask('/billing/credits', {
    id: 'paid',
    customer_id: 'north',
    amount: `${CREDIT_CENTS / 100n}`,
    kind: 'prepaid',
    note: '',
  });
  await ask('/billing/projects/moving/spend_limit', { amount: String(truth.limit) });
  for (const id of weather.delivers ? ['north', 'south'] : [])
    await setStripeCustomer(world.table, id, { customerId: `cus_${id}`, automaticTax: false, daysUntilDue: null });

  const egressRound = random.int(0, ROUNDS - 1);
  for (let round = 0; round < ROUNDS; round++) {
    world.wait(random.pick([HOUR_MS, 9 * HOUR_MS, 9 * HOUR_MS, DAY_MS, 3 * DAY_MS, round > 4 ? 25 * DAY_MS : DAY_MS]));
    await report(run, truth);
    await assertBudgetsRight(run, truth);
    if (random.chance(0.3)) {
      const [move_from, to] = truth.moves.length % 2 ? ['south', 'north'] : ['north', 'south'];
      world.wait(1000);
      await ask(`/billing/customers/${to}`, { add_project_ids: ['moving'], move_from });
      truth.moves.push(world.now);
    }
    if (round !== egressRound) continue;
    await ask('/billing/prices', { id: 'egress', note: 'A late price', prices: { meters: LATE_METERS } });
    truth.hasEgressPrice = true;
    await reconcileUntilAtRest(run);
  }
  await reconcileUntilAtRest(run);
  await assertChargedRight(run, truth);
  world.wait(40 * DAY_MS);
  await reconcileUntilAtRest(run);
  const adjustments = await assertChargedRight(run, truth);
  await assertInvoicedRight(run, truth);
  assert.deepEqual(world.violations, []);
  const movedBatches = world.table.items().filter(({ sk }) => sk.startsWith('moved#')).length;
  const batchesGivenUp = world.table
    .items()
    .filter(({ sk, data }) => sk.startsWith('batch#') && data === 'null').length;
  const figures = {
    usageEvents: truth.events.length,
    usageAdjustments: adjustments,
    usageConflicts: truth.conflicts,
    movedBatches,
    batchesGivenUp,
  };
  return { figures, injected: world.injected };
}

/** Sends new events, and news of earlier ones, while reconciliation runs. */
async function report({ random, world, workers, api, send, reconcile }, truth) {
  const someTime = () => world.now - random.pick([0, random.int(1, 3600), random.int(1, 6 * 86_400)]) * 1000;
  const someUsage = () =>
    ['calls', 'storage', 'egress']
      .filter(() => random.chance(0.6))
      .map((meter) => ({ meter, quantity: random.int(0, 90) }));
  const asSent = ({ time, sentTime = time, ...event }) => ({ type: 'usage.recorded', ...event, time: sentTime / 1000 });
  const sent = [];
  for (const event of truth.events) {
    const more = [...event.usage, { meter: 'storage', quantity: random.int(1, 9) }];
    const revise = (change) => Object.assign(event, { revision: event.revision + 1 }, change);
    const newTime = someTime();
    const news = {
      repeat: () => ({ ...event, sentTime: random.pick([event.sentTime, world.now]) }),
      conflict: () => ++truth.conflicts && { ...event, usage: more },
      // A correction of the quantities keeps the event's time, and one of nothing else moves the event.
      correction: () => revise({ usage: event.usage.length > 1 ? event.usage.slice(1) : more, sentTime: world.now }),
      move: () => revise({ time: newTime, sentTime: newTime }),
    };
    if (random.chance(0.3)) sent.push(asSent(random.pick(Object.values(news))()));
  }
  for (let count = random.int(2, 8); count > 0; count--) {
    const [id, time] = [`use-${truth.events.length}`, someTime()];
    truth.events.push({
      id,
      project_id: random.pick(['moving', 'staying']),
      time,
      sentTime: time,
      revision: 0,
      usage: someUsage(),
    });
    sent.push(asSent(truth.events.at(-1)));
  }
  send([sent.filter(() => random.chance(0.3))]);
  const overHttp = random.shuffled(sent).splice(0, random.int(0, sent.length));
  send([sent.filter((event) => !overHttp.includes(event))]);
  while (overHttp.length > 0) api.post('/billing/events', overHttp.splice(0, random.int(1, 4)));
  for (let count = random.int(0, 2); count > 0; count--) world.afterTurns(random.int(0, 40), reconcile);
  await workers.drain();
}

/** Each quantity that has a price, with who pays for it. */
function countOf({ events, moves, hasEgressPrice }) {
  return events.flatMap(({ project_id, time, usage }) => {
    const hasMoved = project_id === 'moving' && moves.filter((at) => at <= time).length % 2 === 1;
    return usage
      .filter(({ meter, quantity }) => quantity > 0 && (hasEgressPrice || meter !== 'egress'))
      .map(({ meter, quantity }) => ({
        customer_id: hasMoved ? 'south' : 'north',
        project_id,
        day: dayOf(time),
        meter,
        price: priceOf(meter, time),
        quantity: BigInt(quantity),
      }));
  });
}

/** Sums by customer, project, price, and a day (10) or a month (7). Those that come to nothing are left out. */
function sumsOf(rows, dateLength, amountOf) {
  const groups = Map.groupBy(rows, (row) =>
    [row.customer_id, row.project_id, row.day.slice(0, dateLength), row.meter, row.price].join(' '),
  );
  const sums = [...groups].map(([key, own]) => [key, own.reduce((sum, row) => sum + amountOf(row), 0n)]);
  return new Map(sums.filter(([, sum]) => sum !== 0n));
}

function monthlyCentsOf(rows) {
  const rounded = [...sumsOf(rows, 7, ({ price, quantity }) => price * quantity)].map(([key, tenths]) => [
    key,
    (tenths + 5n) / 10n,
  ]);
  return new Map(rounded.filter(([, cents]) => cents !== 0n));
}

function centsOf(truth, isCounted) {
  return [...monthlyCentsOf(countOf(truth).filter(isCounted)).values()].reduce((sum, cents) => sum + cents, 0n);
}

/** All that has been acknowledged counts at once, and stays counted once while reconciliation charges it. */
async function assertBudgetsRight({ random, world, workers, api, observer, reconcile }, truth) {
  const spent = centsOf(
    truth,
    ({ project_id, day }) => project_id === 'moving' && day.startsWith(dayOf(world.now).slice(0, 7)),
  );
  assert.equal(unitsIn((await api.read('/billing/projects/moving/spend_limit')).spend), spent, "the project's spend");
  world.table.catchUp();
  const flagged = await Array.fromAsync(attentionItems(observer, { kinds: ['over_budget'] }));
  assert.ok(spent <= BigInt(truth.limit * 100) || flagged.length > 0, 'a limit that usage has passed is flagged');
  // From March on, January's totals are only in the ledger, so its uncharged usage is rounded by itself.
  if (world.now >= Date.UTC(2026, 2, 1)) return;
  const available = CREDIT_CENTS - centsOf(truth, ({ customer_id }) => customer_id === 'north');
  const answers = [(await api.read('/billing/customers/north/balance')).available];
  reconcile();
  for (let count = 0; count < 4; count++)
    world.afterTurns(random.int(0, 120), () =>
      api.post('/billing/authorize', { project_id: 'staying' }, ({ body }) => answers.push(body.available)),
    );
  await workers.drain();
  assert.deepEqual(answers.map(unitsIn), Array(5).fill(available), 'the balance');
}

async function chargesOf({ observer }) {
  return [...(await ledgerOf(observer, 'north')), ...(await ledgerOf(observer, 'south'))];
}

/** Gives the number of adjustments. */
async function assertChargedRight(run, truth) {
  const charges = await chargesOf(run);
  const rows = charges.map((each) => ({
    ...each,
    day: dayOf(each.created_at * 1000),
    price: BigInt(Number(each.unit_prices.price)),
  }));
  const quantityOf = ({ quantity }) => BigInt(quantity);
  assert.deepEqual(sumsOf(rows, 10, quantityOf), sumsOf(countOf(truth), 10, quantityOf), "each day's quantities");
  assert.deepEqual(
    sumsOf(rows, 7, ({ amount }) => unitsIn(amount)),
    monthlyCentsOf(countOf(truth)),
    "each month's amounts",
  );
  const firsts = sumsOf(rows, 10, ({ reason }) => BigInt(reason === 'period_end'));
  assert.deepEqual(
    [new Set(firsts.values()), firsts.size],
    [new Set([1n]), sumsOf(rows, 10, () => 1n).size],
    'one first charge a day for each price',
  );
  const { available } = await run.api.read('/billing/customers/north/balance');
  assert.equal(unitsIn(available), CREDIT_CENTS - centsOf(truth, ({ customer_id }) => customer_id === 'north'));
  return charges.filter(({ reason }) => reason === 'adjustment').length;
}

async function assertInvoicedRight(run, truth) {
  const { api, observer, world } = run;
  const invoices = (await api.read('/billing/invoices?limit=100')).data;
  const lines = await Promise.all(invoices.map(async ({ id }) => (await api.read(`/billing/invoices/${id}`)).lines));
  const idsOf = (objects) => objects.map(({ id }) => id).sort();
  assert.deepEqual(idsOf(lines.flat()), idsOf(await chargesOf(run)), 'each charge is on exactly one invoice');
  assert.equal(
    totalOf(lines.flat()),
    centsOf(truth, () => true),
  );
  let before = null;
  for (const month of ['2026-01', '2026-02']) {
    const closed = await closedMonth(api.read, month);
    assertRollsForward(closed.statement, before);
    assertTiesOut(closed);
    before = closed.statement;
  }
  const kinds = new Set(await Array.fromAsync(attentionItems(observer), ({ kind }) => kind));
  assert.deepEqual(
    [...kinds].filter((kind) => kind !== 'conflict' && kind !== 'over_budget'),
    [],
  );
  assert.deepEqual(
    world.table.items().filter(({ pk, duePk, openPk }) => /^(usage|unpriced)/.test(pk) && (duePk || openPk)),
    [],
  );
}
