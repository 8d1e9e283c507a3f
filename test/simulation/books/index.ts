/* Months of a few customers' books, in which every way of moving money races with every other, and with closing. */
import assert from 'node:assert/strict';
import { addMonths, monthAt } from '../../../lib/core/months.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../lib/core/time.ts';
import { findDue } from '../../../lib/operations/due-work.ts';
import { formatCents, sumCents } from '../../support/dollars.ts';
import { LIST } from '../../support/platform/tariffs.ts';
import { seeded } from '../../support/random.ts';
import { assertAllAudited } from '../invariants.ts';
import { reconcileUntilAtRest, setUp } from '../set-up.ts';
import { FAULTS, weatherOf } from '../weather.ts';
import { assertAllAnnounced, listenForInvoices } from './announcements.ts';
import { clerk } from './clerk.ts';
import { assertCreditedBeforeCollection, assertEntriesSound, assertInvoicesSound, rightChargesOf } from './journal.ts';
import { assertLawFour } from './law-four.ts';
import { smallJobs } from './platform.ts';
import { assertEachTookEffectOnce, assertRemediesMadeOnce } from './requests.ts';
import { ofType } from './sums.ts';
import { assertMonthsAgree, assertViewsAgree, closedMonthsWatch, readAccount } from './views.ts';

const START_MS = Date.UTC(2026, 0, 20, 12);
const ROUNDS = 6;
const FAILED_CALLS = ['crashBefore', 'crashAfter', 'writtenThenFailed'];
/** When more than ten jobs are reduced at once, they share a credit note. */
const MANY_JOBS = 12;
const COUNTED = {
  chargebacks: 'payment_reversal',
  takeBacks: 'credit_unapplied',
  payouts: 'payout',
  voids: 'write_off',
};

export async function simulateBooks(seed) {
  const random = seeded(seed);
  // Stripe knows none of these customers. Where it is turned on, an invoice only gets as far as its queue.
  const weather = { ...weatherOf(random), outage: undefined, delivers: random.chance(0.3) };
  // A commit is only a few calls, so some runs make a failure at each of them as likely as it can be.
  if (random.chance(0.3)) for (const fault of FAILED_CALLS) weather.faults[fault] = FAULTS[fault];
  const run = await setUp(random, { weather, tariff: LIST, startMs: START_MS });
  const { world, workers, api, observer } = run;
  const customers = ['north', 'south'];
  for (const id of customers)
    api.post('/billing/customers', { id, name: id, project_ids: [id], payment: random.pick(['prepaid', 'postpaid']) });
  await workers.drain();
  if (weather.delivers) await listenForInvoices(run);

  const platform = smallJobs(run, customers);
  const operator = clerk(run, customers, platform.jobs);
  const closedMonths = closedMonthsWatch(run, customers);
  await raceForMonths(run, platform, operator, closedMonths);

  await comeToRest(run);
  for (const id of customers) {
    const account = await readAccount(run, id);
    await assertViewsAgree(api, account);
    if (weather.delivers) assertAllAnnounced(account, run.outside.webhooks);
  }
  // Long enough for the month of the last charge to close.
  const lastMonth = monthAt(world.latestMs + 3 * DAY_MS);
  world.wait(Date.parse(`${addMonths(lastMonth, 1)}-04`) - world.now);
  await comeToRest(run);

  assert.deepEqual(world.violations, []);
  await assertAllAudited(
    observer,
    platform.jobs.map(({ jobId }) => ({ jobId, truth: {} })),
  );
  await assertRemediesMadeOnce(observer, platform.jobs, operator);
  await closedMonths.assertUnchanged();
  const figures = {
    entries: 0,
    creditNotes: 0,
    sharedNotes: 0,
    strictWithNotes: 0,
    creditedBeforeStripe: 0,
    lateLines: 0,
    chargebacks: 0,
    takeBacks: 0,
    payouts: 0,
    voids: 0,
  };
  const accounts = [];
  for (const id of customers) {
    const account = await readAccount(run, id);
    const { entries, invoices } = account;
    accounts.push(account);
    assertEntriesSound(account);
    assertInvoicesSound(account);
    assertEachTookEffectOnce(account, operator);
    await assertViewsAgree(api, account);
    const credits = new Map(operator.accepted('credit').map((credit) => [credit.id, credit]));
    const isStrict = await assertLawFour({ customerId: id, entries, credits, rightCharges: rightChargesOf(invoices) });
    const notes = invoices.filter(({ credit_note }) => credit_note);
    figures.entries += entries.length;
    figures.creditNotes += notes.length;
    figures.sharedNotes += notes.filter(({ lines }) => new Set(lines.map(({ job_id }) => job_id)).size > 10).length;
    figures.lateLines += invoices.flatMap(({ lines }) => lines).filter(({ late }) => late).length;
    for (const [name, type] of Object.entries(COUNTED)) figures[name] += ofType(entries, type).length;
    figures.strictWithNotes += Number(isStrict && notes.length > 0);
    figures.creditedBeforeStripe += assertCreditedBeforeCollection(account, world.history);
  }
  const charges = accounts.flatMap((account) => account.charges);
  assert.equal((await api.read('/billing/costs')).total, formatCents(sumCents(charges)), 'the totals equal the ledger');
  await assertMonthsAgree(run, accounts, lastMonth);
  return { figures, injected: world.injected };
}

/** A job whose recheck was lost is settled only by the last reconciliation. Its customer's books then need the next one. */
async function comeToRest(run) {
  // What was put off before the clock was set back is due only once the clock has caught up.
  run.world.wait(run.world.latestMs - run.world.now);
  await reconcileUntilAtRest(run);
  if ((await findDue(run.observer)).length > 0) await reconcileUntilAtRest(run);
  assert.deepEqual(await findDue(run.observer), [], 'at rest, nothing is due for reconciliation');
}

/** Each round starts a few things at nearly the same time, and lets them run to their end. */
async function raceForMonths({ random, world, workers, reconcile }, platform, operator, closedMonths) {
  const { refund, grant, pay, markVoid, ...rarer } = operator.acts;
  const some = [platform.rollBack, ...Object.values(rarer)].filter(() => random.chance(0.7));
  const acts = [platform.start, platform.correct, platform.correct, refund, refund, grant, pay, pay, markVoid, ...some];
  const soon = (act) => world.afterTurns(random.int(0, random.pick([10, 100, 400])), act);
  const closer = () => random.pick([reconcile, () => workers.invoke('reconcile', {})]);

  for (const first of [platform.start, platform.start, platform.start, grant]) first();
  const many = Array.from({ length: random.chance(0.1) ? MANY_JOBS : 0 }, () =>
    platform.start('north', { steps: 1, isPaused: false }),
  );
  const manyReducedIn = random.int(1, ROUNDS - 1);
  for (let round = 0; round <= ROUNDS; round++) {
    if (round === manyReducedIn) operator.refundAll(many);
    for (let count = random.int(4, 9); count > 0 && round > 0; count--) soon(random.pick(acts));
    for (let count = random.int(0, 2); count > 0; count--) soon(closer());
    if (world.happens('clockJump'))
      soon(() => world.wait(random.pick([-HOUR_MS, -10 * DAY_MS, 2 * DAY_MS, 31 * DAY_MS])));
    await workers.drain();
    while (workers.lostEvents.length > 0) {
      for (const { body } of workers.lostEvents.splice(0)) world.send('events', JSON.parse(body));
      await workers.drain();
    }
    world.table.catchUp();
    if (random.chance(0.15)) await closedMonths.look();
    // The first month closes at once, so that there are invoices in every round.
    world.wait(round === 0 ? 15 * DAY_MS : nextStop(random, world.now) - world.now);
    if (round === 0) {
      reconcile();
      await workers.drain();
    }
    await operator.lookAtInvoices();
  }
}

/** A few days on, or the next month's first day, on which the month before has ended but is open, or a day after that. */
function nextStop(random, now) {
  const nextMonth = Date.parse(`${addMonths(monthAt(now), 1)}-01`);
  return random.pick([
    now + 10 * MINUTE_MS,
    now + random.int(2, 12) * DAY_MS,
    now + 3 * DAY_MS,
    nextMonth + 6 * HOUR_MS,
    nextMonth + 3 * DAY_MS,
  ]);
}
