/* What format 2 left in the table and in Stripe. Each customer has one invoice of $100, and is named for what became of it. */
import { describe, expect, test } from 'vitest';
import { fixture } from '../upgrade/released.ts';

const { released, justUpgraded } = fixture('format-2-stripe');
const invoiceOf = (customer) => `/billing/invoices/inv-${customer}-0001`;

async function upgradedWithStripe() {
  const system = await justUpgraded();
  const { stripe } = system;
  for (const { list, object } of released('stripe')) {
    if (list === 'invoices') stripe.invoices.set(object.id, object);
    else stripe.lists[list].push(object);
  }
  Object.assign(stripe, { made: stripe.invoices.size, requestsASecond: Infinity });
  const inStripe = (customer) =>
    stripe.all().findLast(({ metadata }) => metadata.rft_billing_invoice === `inv-${customer}-0001`);
  async function stateOf(customer) {
    const { payment } = await system.get(`${invoiceOf(customer)}?payment=true`);
    const { prepaid } = await system.get(`/billing/customers/${customer}/balance`);
    const { status, amount_remaining } = inStripe(customer);
    const there = status === 'open' ? `collects ${amount_remaining}` : `has it ${status}`;
    const here = `${payment.amount_due} due, ${payment.amount_paid} paid, ${payment.amount_written_off} written off`;
    return `${here}, ${prepaid} credit; Stripe ${there}`;
  }
  return { ...system, inStripe, stateOf };
}

const AFTERWARDS = {
  // Its refund had already become credit under the old rules. That credit stays, so the invoice is not lowered too.
  refunded: '100.00 due, 0.00 paid, 0.00 written off, 30.00 credit; Stripe collects 10000',
  // An operator had copied a refund of $30, which awaited the month's end, to Stripe.
  copied: '70.00 due, 0.00 paid, 0.00 written off, 0.00 credit; Stripe collects 7000',
  held: '70.00 due, 0.00 paid, 0.00 written off, 0.00 credit; Stripe collects 7000',
  // Format 2 took Stripe's credit note for a payment, and the job was then refunded.
  credited: '0.00 due, 0.00 paid, 0.00 written off, 0.00 credit; Stripe has it paid',
  // Format 2 took the edit for a void.
  edited: '100.00 due, 0.00 paid, 0.00 written off, 0.00 credit; Stripe collects 10000',
  // Format 2 had stopped reading it before it was paid.
  uncollectible: '0.00 due, 100.00 paid, 0.00 written off, 0.00 credit; Stripe has it paid',
  // An operator opened it after a lost dispute, and marked it paid when a bank transfer came.
  'charged-back': '0.00 due, 100.00 paid, 0.00 written off, 0.00 credit; Stripe has it paid',
  // These two were marked paid here, and Stripe went on collecting. An operator had dismissed the second one's attention item.
  wired: '0.00 due, 100.00 paid, 0.00 written off, 0.00 credit; Stripe has it paid',
  dismissed: '0.00 due, 100.00 paid, 0.00 written off, 0.00 credit; Stripe has it paid',
  voided: '0.00 due, 0.00 paid, 100.00 written off, 0.00 credit; Stripe has it void',
  open: '100.00 due, 0.00 paid, 0.00 written off, 0.00 credit; Stripe collects 10000',
};
const CUSTOMERS = Object.keys(AFTERWARDS);

describe('after an upgrade from format 2,', () => {
  test.each([
    ['queued messages', false],
    ['requests that open the journals', true],
  ])('each invoice agrees with Stripe, when %s come first', async (_, isOpenedFirst) => {
    const system = await upgradedWithStripe();
    const { stripe, stateOf } = system;
    const expectStates = async () => {
      for (const customer of CUSTOMERS) expect.soft(await stateOf(customer), customer).toBe(AFTERWARDS[customer]);
    };
    if (isOpenedFirst) for (const customer of CUSTOMERS) await system.get(`${invoiceOf(customer)}?payment=true`);
    await system.emptyQueues();
    await system.reconcileAt('2026-04-03T01:00:00Z');
    await expectStates();
    expect.soft(system.inStripe('held').total).toBe(7000);

    const made = stripe.made;
    for (const customer of CUSTOMERS) await system.post(`${invoiceOf(customer)}/stripe/resend`);
    await system.emptyQueues();
    await expectStates();
    expect([stripe.made, (await system.get('/billing/attention')).data, system.errors]).toEqual([made, [], []]);
  });

  test('an edited invoice that an operator voids is voided in Stripe', async () => {
    const system = await upgradedWithStripe();
    for (const status of ['open', 'void']) await system.post(`${invoiceOf('edited')}/payment`, { status });
    await system.post('/billing/jobs/job-edited/refund', { id: 'ticket', note: 'Sorry', amount: '30.00' });
    await system.reconcileAt('2026-03-07T01:00:00Z');
    expect(await system.stateOf('edited')).toBe(
      '0.00 due, 0.00 paid, 70.00 written off, 0.00 credit; Stripe has it void',
    );
  });

  test('an old invoice that is paid here, and then in Stripe too, gives credit', async () => {
    const system = await upgradedWithStripe();
    await system.post(`${invoiceOf('open')}/payment`, { status: 'paid' });
    system.wait(2000);
    system.stripe.pay(system.inStripe('open'));
    await system.emptyQueues();
    expect(await system.stateOf('open')).toBe(
      '0.00 due, 200.00 paid, 0.00 written off, 100.00 credit; Stripe has it paid',
    );
  });
});
