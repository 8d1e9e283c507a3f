import assert from 'node:assert/strict';
import { readLines } from '../../lib/accounts/invoices/stored-lines.ts';
import { customerInvoices, invoiceId } from '../../lib/accounts/journal/closed-invoices.ts';
import { readStanding } from '../../lib/accounts/journal/journal.ts';
import { readPosition } from '../../lib/accounts/journal/position.ts';
import { setStripeCustomer } from '../../lib/accounts/stripe/customers.ts';
import { addEndpoint } from '../../lib/notifications/webhooks/endpoints.ts';
import { EVENT_TYPES } from '../../lib/notifications/webhooks/event-types.ts';
import { attentionItems } from '../../lib/operations/attention.ts';
import { assertRollsForward, assertTiesOut, closedMonth } from '../invoices/statements.ts';
import { CUSTOMER, decimal, payerOf } from '../support/platform/tariffs.ts';
import { totalOf, unitsIn } from '../support/truth.ts';
import { ledgerOf } from './invariants.ts';
import { OTHER_PROJECT } from './misreports/lifecycle.ts';

export const PROJECTS = [...CUSTOMER.projectIds, 'proj-c'];

/** Someone in finance, who sets up customers, webhooks and Stripe, grants credit, and in the end checks every invoice. */
export async function finance({ world, workers, random, tariff, api, observer, outside, weather: { delivers } }) {
  const credits = [];
  const payers = new Set([...PROJECTS, OTHER_PROJECT].map((project) => payerOf(tariff, project)));
  if (tariff.hasCustomer) {
    api.post('/billing/customers', { id: CUSTOMER.id, name: 'Acme', project_ids: CUSTOMER.projectIds });
    await workers.drain();
  }
  if (delivers) {
    const endpoint = { id: 'hook', url: 'https://receiver.test/', events: EVENT_TYPES, projectId: null, createdAt: 0 };
    await addEndpoint(world.table, { ...endpoint, secret: `whsec_${btoa('a secret of the simulation')}` });
    for (const payer of payers) {
      await setStripeCustomer(world.table, payer, {
        customerId: `cus_${payer}`,
        automaticTax: false,
        daysUntilDue: null,
      });
    }
  }

  return {
    meanwhile() {
      if (!random.chance(0.03)) return;
      const amount = decimal(random.int(1, 9000), tariff.places);
      const credit = { id: `credit-${credits.length}`, project_id: random.pick(PROJECTS), amount, note: 'Goodwill' };
      credits.push({ amount, payer: payerOf(tariff, credit.project_id) });
      for (let copies = random.int(1, 2); copies > 0; copies--) api.post('/billing/credits', credit);
    },
    async atTheEnd() {
      if (tariff.places === 2 && random.chance(0.25)) await assertMonthsAddUp(api);
      if (delivers) await assertItemsAnnounced(observer, outside);
      return { invoices: await assertInvoicesRight(observer, payers, credits, delivers && outside) };
    },
  };
}

/** Each of the first months' statements opens as the last closed, and ties out with its files. */
async function assertMonthsAddUp(api) {
  let before = null;
  for (const month of ['2026-01', '2026-02']) {
    const closed = await closedMonth(api.read, month);
    assertRollsForward(closed.statement, before);
    assertTiesOut(closed);
    before = closed.statement;
  }
}

/** Once every month has closed. Gives the number of invoices. */
async function assertInvoicesRight(observer, payers, credits, outside) {
  const { table } = observer;
  const all = { charges: [], invoices: [] };
  for (const payer of payers) {
    const charges = await ledgerOf(observer, payer);
    const invoices = (await Array.fromAsync(customerInvoices(table, payer))).reverse();
    const lines = await Promise.all(invoices.map((invoice) => readLines(table, invoice, Infinity)));
    const sum = (field) => invoices.reduce((cents, invoice) => cents + unitsIn(invoice[field]), 0n);

    assert.deepEqual(idsOf(lines.flat()), idsOf(charges), 'each charge is on exactly one invoice');
    assert.equal(totalOf(charges) - sum('creditsApplied') + sum('carriedForward'), sum('total'));
    const granted = totalOf(credits.filter((credit) => credit.payer === payer));
    // Only goodwill is granted, and nobody pays. So a credit note can only cancel what is due, or give goodwill back.
    const parts = invoices.flatMap(({ setAgainst }) => setAgainst ?? []);
    const [cancelled, givenBack] = ['due', 'credit'].map((name) => totalOf(parts.filter(({ part }) => part === name)));
    assert.equal(cancelled + givenBack, sum('carriedForward'), 'no credit note makes credit without a source');
    const position = await readPosition(observer, payer);
    const [goodwill, due] = [granted - sum('creditsApplied') + givenBack, sum('total') - cancelled];
    assert.partialDeepStrictEqual(position, { goodwill, prepaid: 0n, due, uninvoiced: 0n });
    assert.ok(goodwill >= 0n && goodwill <= granted && due >= 0n, 'no more comes back than was granted or invoiced');
    for (const [index, { number, month, subtotal, total, creditBalance: left }] of invoices.entries()) {
      assert.equal(number, index + 1);
      assert.equal(unitsIn(subtotal), totalOf(lines[index]));
      assert.ok(unitsIn(total) >= 0n && unitsIn(left) >= 0n);
      assert.ok(lines[index].every(({ created_at }) => new Date(created_at * 1000).toISOString().slice(0, 7) <= month));
    }
    all.charges.push(...charges);
    all.invoices.push(...invoices);
  }
  if (outside) await assertStripeCollectsWhatIsDue(observer, all.invoices, outside);
  if (outside) assertDelivered(all, outside);
  return all.invoices.length;
}

function idsOf(objects) {
  return objects.map(({ id }) => id).sort();
}

/** Nobody pays in Stripe here, so what Stripe still collects must be what is due. */
async function assertStripeCollectsWhatIsDue(observer, invoices, { stripeInvoices }) {
  const expected = [];
  const finalized = [...stripeInvoices.values()].filter(({ status }) => status !== 'draft');
  for (const invoice of invoices.filter(({ kind }) => kind === 'month')) {
    const [id, { total, due }] = [invoiceId(invoice), await readStanding(observer, invoice.customerId, invoice.number)];
    // An invoice that is cancelled before Stripe has it is never sent.
    if (total > 0n && due === 0n && !finalized.some(({ metadata }) => metadata.rft_billing_invoice === id)) continue;
    // Stripe collects a currency of three decimal places only to the second.
    expected.push(`${id} cus_${invoice.customerId} ${/\.\d{3}$/.test(invoice.total) ? due - (due % 10n) : due}`);
  }
  const collected = ({ status, amount_remaining }) => (status === 'open' ? amount_remaining : 0);
  assert.deepEqual(
    finalized.map((each) => `${each.metadata.rft_billing_invoice} ${each.customer} ${collected(each)}`).sort(),
    expected.sort(),
    'each invoice is exactly one Stripe invoice, which collects what is due',
  );
}

async function assertItemsAnnounced(observer, { webhooks }) {
  const announced = new Set(webhooks.filter(({ type }) => type === 'attention.created').map(({ data }) => data.id));
  for await (const { id } of attentionItems(observer)) assert.ok(announced.has(id), `${id} was never announced`);
}

function assertDelivered({ charges, invoices }, { webhooks }) {
  const told = (type) =>
    idsOf([...new Map(webhooks.filter((hook) => hook.type === type).map(({ id, data }) => [id, data])).values()]);
  assert.deepEqual(told('charge.created'), idsOf(charges), 'each charge has one webhook id');
  assert.deepEqual(told('invoice.closed'), invoices.map(invoiceId).sort(), 'each invoice has one webhook id');
}
