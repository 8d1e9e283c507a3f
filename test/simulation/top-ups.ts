/*
 * A prepaid customer with automatic top-ups, over a month's end. Its jobs spend $100 a step, its card comes and goes, and it
 * pays by hand and disputes payments, all under the faults of `run.ts`. The count is taken from Stripe's side.
 */
import assert from 'node:assert/strict';
import { HOUR_MS } from '../../lib/core/time.ts';
import { toCents } from '../support/dollars.ts';
import { someTariff } from '../support/platform/tariffs.ts';
import { seeded } from '../support/random.ts';
import { reconcileUntilAtRest, setUp } from './set-up.ts';
import { START_MS, weatherOf } from './weather.ts';

const ACME = '/billing/customers/acme';
const STEP = 100;
const FLAT_RATE = { currency: 'usd', perHour: STEP * 1000, perGpuHour: undefined, perMillionTrained: undefined };
const NO_CONTRACT = { discount: undefined, contractPerHour: undefined, hasCustomer: false };

const sum = (all, amountOf) => all.reduce((total, each) => total + amountOf(each), 0);
const dollars = (amount) => Number(toCents(amount)) / 100;

export async function simulateTopUps(seed) {
  const random = seeded(seed);
  const weather = { ...weatherOf(random), outage: undefined, delivers: true };
  const tariff = { ...someTariff(random), ...FLAT_RATE, ...NO_CONTRACT };
  const run = await setUp(random, { weather, tariff, startMs: START_MS });
  const { world, workers, api, outside } = run;
  const { cards, money } = outside.stripeAccount;
  const amount = random.pick([100, 300, 1000]);
  const setting = { below: random.pick([1, 150, 700]), amount, max_per_month: amount * random.int(1, 6) };
  const granted = random.pick([100, 500, 1500]);
  const topUps = async () => (await api.read(`${ACME}/top_ups?limit=100`)).data.reverse();
  const inStripe = ({ invoice_id }) =>
    [...outside.stripeInvoices.values()].filter(
      ({ status, metadata }) => status !== 'draft' && metadata.rft_billing_invoice === invoice_id,
    );
  const paymentOf = (topUp) =>
    money.lists.invoice_payments.find(({ invoice, status }) => status === 'paid' && invoice === inStripe(topUp)[0]?.id);
  const isDisputed = (topUp) =>
    money.lists.disputes.some(({ payment_intent }) => payment_intent === paymentOf(topUp)?.payment.payment_intent);

  cards.saved = 'good';
  for (const [path, body] of [
    ['/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['acme'], payment: 'prepaid' }],
    [`${ACME}/stripe_customer`, { customer_id: 'cus_acme' }],
    ['/billing/credits', { id: 'first', project_id: 'acme', amount: granted, note: 'To begin with' }],
    [`${ACME}/auto_top_up`, { auto_top_up: setting }],
  ]) {
    api.post(path, body);
    await workers.drain();
  }

  const jobs = [];
  const report = (job, type, fields) =>
    world.send('events', { type, job_id: job.id, time: new Date(world.now).toISOString(), ...fields });
  const end = (job) =>
    report(Object.assign(job, { hasEnded: true }), 'job.succeeded', { checkpoint: { attempt: 1, step: job.steps } });
  const hint = ({ id }) => random.chance(0.7) && world.send('stripe', { kind: 'hint', about: 'invoice', id });
  const twice = (...request) => [0, 1].map(() => api.post(...request));
  const mayBeRefused = ({ status, body }) => [200, 409].includes(status) || world.violations.push(body);
  const ACTS = {
    asks: (round) => twice(`${ACME}/top_ups`, { id: `order-${round}`, amount: random.pick([50, 400]) }, mayBeRefused),
    changesCard: () => (cards.saved = random.pick(['good', 'good', 'declined', 'needs3ds', null])),
    setsAgain: () => api.post(`${ACME}/auto_top_up`, { auto_top_up: setting }),
    retries: (_, { id, failure }) => failure && twice(`${ACME}/top_ups/${id}/retry`, {}, mayBeRefused),
    paysAtPage(_, topUp) {
      const [theirs] = inStripe(topUp);
      world.afterTurns(random.int(0, 40), () => theirs?.status === 'open' && money.pay(theirs) && hint(theirs));
    },
    disputes(_, topUp) {
      const paid = paymentOf(topUp);
      if (!paid || isDisputed(topUp) || !random.chance(0.3)) return;
      money.dispute(paid.payment.payment_intent, paid.amount_paid, 'lost');
      hint({ id: paid.invoice });
    },
    reconciles: () => [workers.invoke('reconcile', {}), run.reconcile()],
  };

  /** No automatic top-up was made unless the balance could have been short, with every one before it paid. */
  async function assertEachWasNeeded(before, mostRunning) {
    const all = await topUps();
    let left = granted - STEP * sum(jobs, ({ steps }) => steps);
    for (const [index, topUp] of all.entries()) {
      if (topUp.automatic && index >= before.length)
        assert.ok(left < Math.max(setting.below, 3 * STEP * mostRunning), `${topUp.id} was made with ${left} left`);
      const isPaid = topUp.automatic ? topUp.status !== 'void' : before[index]?.status === 'paid';
      if (isPaid && !isDisputed(topUp)) left += dollars(topUp.amount);
    }
    assert.ok(all.filter(({ automatic, status }) => automatic && status === 'open').length <= 1);
  }
  async function drain() {
    do {
      for (const { body } of workers.lostEvents.splice(0)) world.send('events', JSON.parse(body));
      await workers.drain();
    } while (workers.lostEvents.length > 0);
  }

  for (let round = 0; round < 18; round++) {
    const before = await topUps();
    world.wait(HOUR_MS);
    const running = jobs.filter(({ hasEnded }) => !hasEnded);
    for (const job of running) {
      report(job, 'step.completed', { attempt: 1, step: ++job.steps, duration_ms: HOUR_MS });
      if (random.chance(0.25)) end(job);
    }
    if (running.length < 3 && random.chance(0.6)) {
      jobs.push({ id: `job-${round}`, steps: 0 });
      report(jobs.at(-1), 'job.created', { project_id: 'acme', model: 'o4-mini' });
    }
    for (const act of Object.values(ACTS))
      if (random.chance(0.25)) act(round, random.pick([before.at(-1), random.pick(before)]) ?? {});
    await drain();
    await assertEachWasNeeded(before, running.length);
  }
  const before = await topUps();
  const running = jobs.filter(({ hasEnded }) => !hasEnded);
  for (const job of running.filter(({ steps }) => steps > 0)) end(job);
  await drain();
  await reconcileUntilAtRest(run);
  // A payment that has been recorded is read again for disputes after a week.
  for (let week = 0; week < 2; week++) {
    world.wait(7 * 24 * HOUR_MS);
    await reconcileUntilAtRest(run);
  }
  await assertEachWasNeeded(before, running.length);
  const tries = cards.tries.length;
  await reconcileUntilAtRest(run);
  assert.equal(cards.tries.length, tries, 'a card that has failed is left alone');

  const all = await topUps();
  const kept = (topUp) => (isDisputed(topUp) ? 0 : sum(inStripe(topUp), ({ amount_paid }) => amount_paid) / 100);
  for (const topUp of all) {
    const charges = cards.charged.filter(({ invoice }) => invoice.metadata.rft_billing_invoice === topUp.invoice_id);
    assert.equal(inStripe(topUp).length, 1, `${topUp.id} is one invoice in Stripe`);
    assert.ok(charges.length <= Number(topUp.automatic), `${topUp.id} charged the card ${charges.length} times`);
    assert.equal(dollars(topUp.amount_paid), kept(topUp), `the credit of ${topUp.id} is the money collected`);
    assert.ok(
      !topUp.automatic ||
        topUp.status !== 'open' ||
        topUp.failure ||
        (await api.read(`${ACME}/auto_top_up`)).status === 'stopped',
    );
  }
  const automatic = all.filter((topUp) => topUp.automatic);
  for (const own of Map.groupBy(automatic, ({ created_at }) => new Date(created_at * 1000).getUTCMonth()).values())
    assert.ok(own.length * amount <= setting.max_per_month, 'max_per_month holds');
  const available = granted + sum(all, kept) - STEP * sum(jobs, ({ steps }) => steps);
  assert.equal(dollars((await api.read(`${ACME}/balance`)).available), available);
  const { status } = await api.read(`${ACME}/auto_top_up`);
  assert.ok(status !== 'ready' || available >= setting.below, `${available} is available, and no top-up was made`);
  assert.deepEqual(world.violations, []);
  const figures = {
    topUpsByHand: all.length - automatic.length,
    cardsCharged: cards.charged.length,
    cardsFailed: cards.tries.length - cards.charged.length,
    topUpsDisputed: money.lists.disputes.length,
    topUpLimitsReached: Number(status === 'limit_reached'),
  };
  return { figures, injected: world.injected };
}
