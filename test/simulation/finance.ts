import assert from 'node:assert/strict';
import { creditBalance } from '../../lib/credits/position.ts';
import { setStripeCustomer } from '../../lib/integrations/stripe/customers.ts';
import { addEndpoint, EVENT_TYPES } from '../../lib/integrations/webhooks/endpoints.ts';
import { customerInvoices, invoiceId, readLines } from '../../lib/ledger/closed-invoices.ts';
import { formatCents, sumCents, toCents } from '../support/dollars.ts';
import { ledgerOf } from './invariants.ts';
import { OTHER_PROJECT } from './misreports/lifecycle.ts';

export const PROJECTS = ['proj-a', 'proj-b'];

/** Someone in finance, who sets up webhooks and Stripe, grants credit, and in the end checks every invoice. */
export async function finance({ world, random, api, observer, outside, weather: { delivers } }) {
  const credits = [];
  if (delivers) {
    const endpoint = { id: 'hook', url: 'https://receiver.test/', events: EVENT_TYPES, projectId: null, createdAt: 0 };
    await addEndpoint(world.table, { ...endpoint, secret: `whsec_${btoa('a secret of the simulation')}` });
    for (const project of [...PROJECTS, OTHER_PROJECT]) {
      await setStripeCustomer(world.table, project, {
        customerId: `cus_${project}`,
        automaticTax: false,
        daysUntilDue: null,
      });
    }
  }

  return {
    meanwhile() {
      if (!random.chance(0.03)) return;
      const amount = formatCents(BigInt(random.int(1, 9000)));
      const credit = { id: `credit-${credits.length}`, project_id: random.pick(PROJECTS), amount, note: 'Goodwill' };
      credits.push(credit);
      for (let copies = random.int(1, 2); copies > 0; copies--) api.post('/billing/credits', credit);
    },
    atTheEnd: async () => ({ invoices: await assertInvoicesRight(observer, credits, delivers && outside) }),
  };
}

/** Once every month has closed. Gives the number of invoices. */
async function assertInvoicesRight(observer, credits, outside) {
  const { table } = observer;
  const all = { charges: [], invoices: [] };
  for (const project of [...PROJECTS, OTHER_PROJECT]) {
    const charges = await ledgerOf(observer, project);
    const invoices = (await Array.fromAsync(customerInvoices(table, project))).reverse();
    const lines = await Promise.all(invoices.map((invoice) => readLines(table, invoice, Infinity)));
    const sum = (field) => invoices.reduce((cents, invoice) => cents + toCents(invoice[field]), 0n);

    assert.deepEqual(idsOf(lines.flat()), idsOf(charges), 'each charge is on exactly one invoice');
    assert.equal(sumCents(charges) - sum('creditsApplied') + sum('carriedForward'), sum('total'));
    const granted = sumCents(credits.filter(({ project_id }) => project_id === project));
    const { goodwill, prepaid } = await creditBalance(table, project);
    assert.equal(goodwill + prepaid, granted - sum('creditsApplied') + sum('carriedForward'));
    for (const [index, { number, month, subtotal, total, creditBalance: left }] of invoices.entries()) {
      assert.equal(number, index + 1);
      assert.equal(toCents(subtotal), sumCents(lines[index]));
      assert.ok(toCents(total) >= 0n && toCents(left) >= 0n && month > (invoices[index - 1]?.month ?? ''));
      assert.ok(lines[index].every(({ created_at }) => new Date(created_at * 1000).toISOString().slice(0, 7) <= month));
    }
    all.charges.push(...charges);
    all.invoices.push(...invoices);
  }
  if (outside) assertDelivered(all, outside);
  return all.invoices.length;
}

function idsOf(objects) {
  return objects.map(({ id }) => id).sort();
}

function assertDelivered({ charges, invoices }, { stripeInvoices, webhooks }) {
  const finalized = [...stripeInvoices.values()].filter(({ status }) => status !== 'draft');
  assert.deepEqual(
    finalized.map(({ metadata, total, customer }) => `${metadata.rft_billing_invoice} ${customer} ${total}`).sort(),
    invoices.map((invoice) => `${invoiceId(invoice)} cus_${invoice.customerId} ${toCents(invoice.total)}`).sort(),
    'each invoice is exactly one Stripe invoice',
  );
  const told = (type) =>
    idsOf([...new Map(webhooks.filter((hook) => hook.type === type).map(({ id, data }) => [id, data])).values()]);
  assert.deepEqual(told('charge.created'), idsOf(charges), 'each charge has one webhook id');
  assert.deepEqual(told('invoice.closed'), invoices.map(invoiceId).sort(), 'each invoice has one webhook id');
}
