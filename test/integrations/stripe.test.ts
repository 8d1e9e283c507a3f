import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../lib/core/time.ts';
import { aCharge, openOffice } from '../invoices/office.ts';
import { seeded } from '../support/random.ts';
import { afterClosing, CUSTOMER, ONE_INVOICE, STATUS, TAXED } from './after-closing.ts';
import { refusal } from './stripe-money.ts';
import { KEY, SERVER_ERROR, TOO_MANY_REQUESTS } from './stripe-stand-in.ts';

test('a closed invoice becomes one Stripe invoice with the same total, however often its message comes', async () => {
  const { office, stripe, deliver, later } = await afterClosing({ credit: '30.01' });
  const messages = office.sent.stripe.splice(0);
  expect(await office.get(STATUS)).toMatchObject({ status: 'pending', stripe_invoice_number: null });
  await deliver(messages);
  await later(2 * DAY_MS);
  await deliver(messages);

  expect(stripe.all()).toMatchObject([
    {
      customer: 'cus_A',
      status: 'open',
      auto_advance: true,
      total: 6999,
      form: { currency: 'usd', auto_advance: 'false', discounts: '' },
      metadata: { rft_billing_invoice: 'inv-proj-1-0001' },
      items: [
        { description: 'Training, o4-mini-2025-04-16, job a: 1.00 h', amount: 10_000 },
        { description: 'Credit applied', amount: -3001 },
      ],
    },
  ]);
  expect(await office.get(STATUS)).toMatchObject({ status: 'sent', stripe_invoice_id: stripe.all()[0].id });
  expect([await office.attention(), office.errors]).toEqual([[], []]);
});

test("a meter's item gives its quantity, and GPU time its GPU-hours", async () => {
  const runs = {
    kind: 'metered',
    model: 'm',
    meter: 'runs',
    name: 'Runs',
    unit: 'runs',
    per: 1,
    unit_prices: { price: '0.01' },
  };
  const gpus = { model: 'm', dimensions: { gpu: 'B200' }, gpu_seconds: 28_800, unit_prices: { per_gpu_hour: '1.00' } };
  const charges = [
    aCharge('a', '2026-01-10', '12.00', { ...runs, quantity: 1200 }),
    aCharge('b', '2026-01-10', '8.00', gpus),
  ];
  const { stripe, deliver } = await afterClosing({ charges });
  await deliver();
  expect(stripe.all()[0].items).toMatchObject([
    { description: 'Runs, m, job a: 1,200 runs', amount: 1200 },
    { description: 'Training, m (gpu=B200), job b: 8.00 GPU-h', amount: 800 },
  ]);
});

test('a credit note is no Stripe invoice of its own', async () => {
  const { office, stripe, deliver } = await afterClosing({ charges: [aCharge('a', '2026-01-10', '-5.00')] });
  await deliver();
  expect([await office.invoices(), stripe.all()]).toMatchObject([[{ credit_note: true }], []]);
});

test("a credit note from before the journal, which was a month's invoice, comes to nothing in Stripe", async () => {
  const { office, stripe, deliver } = await afterClosing({ charges: [aCharge('a', '2026-01-10', '-5.00')] });
  const { table } = office.services;
  const item = table.peek({ pk: 'books#proj-1', sk: 'invoice#000001' });
  table.overwrite({ ...item, data: JSON.stringify({ ...JSON.parse(item.data), kind: 'month' }) });
  await office.post(`${STATUS}/resend`);
  await deliver();
  expect(stripe.all()).toMatchObject([{ status: 'paid', total: 0, items: [{ amount: -500 }, { amount: 500 }] }]);
  expect([await office.attention(), office.errors]).toEqual([[], []]);
});

test.each([{ customer_id: 'cus_A' }, TAXED])(
  "each item's period is the month of its work, for %j",
  async (customer) => {
    const { office, stripe, deliver } = await afterClosing({ customer });
    await office.book(aCharge('late', '2026-01-20', '5.00'), aCharge('timely', '2026-02-10', '6.00'));
    await office.reconcileAt('2026-03-03');
    await deliver();
    const { items } = stripe.all().find(({ metadata }) => metadata.rft_billing_invoice === 'inv-proj-1-0002');
    expect(
      items.map(({ period }) => [period.start, period.end].map((at) => new Date(at * 1000).toISOString())),
    ).toEqual([
      ['2026-01-01T00:00:00.000Z', '2026-01-31T23:59:59.000Z'],
      ['2026-02-01T00:00:00.000Z', '2026-02-28T23:59:59.000Z'],
    ]);
  },
);

test.each([
  [249, 1, 250],
  [250, 3, 4],
  [300, 300, 2],
])('%i jobs on %i models, and a credit, fit in %i items', async (jobs, models, items) => {
  const charges = Array.from({ length: jobs }, (_, i) =>
    aCharge(`j${i}`, '2026-01-10', '1.01', { model: `m${i % models}` }),
  );
  const { stripe, deliver } = await afterClosing({ charges, credit: '1.00' });
  await deliver();
  expect(stripe.all()).toMatchObject([{ status: 'open', total: jobs * 101 - 100, items: { length: items } }]);
});

test.each(['before', 'after'])('a crash %s any call, and a retry two days later, leave one invoice', async (when) => {
  let crashAt = 0;
  for (let hasCrashed = true; hasCrashed; crashAt++) {
    const { office, stripe, deliver, later } = await afterClosing();
    const { table, calls } = stripe.dieAt(crashAt, when, office.services.table);
    await deliver(undefined, table);
    hasCrashed = calls() > crashAt;

    stripe.meddle = (act) => act();
    await later(2 * DAY_MS);
    expect(stripe.all(), `call ${crashAt}`).toMatchObject(ONE_INVOICE);
    expect(await office.get(STATUS)).toMatchObject({ status: 'sent' });
  }
  expect(crashAt).toBeGreaterThan(7);
});

test('racing tries, 500s that did their work and dropped connections leave one invoice', async () => {
  const race = async (seed) => {
    const { int, chance } = seeded(seed);
    const { office, stripe, deliver, later } = await afterClosing();
    stripe.meddle = async (act) => {
      for (let turns = int(0, 8); turns > 0; turns--) await new Promise(setImmediate);
      const answer = chance(0.05) ? SERVER_ERROR : act();
      if (chance(0.03)) return undefined;
      return chance(0.1) ? SERVER_ERROR : answer;
    };
    const messages = office.sent.stripe.splice(0);
    const results = await Promise.all([1, 2, 3].map(() => deliver(messages)));
    stripe.meddle = (act) => act();
    if (results.some(({ batchItemFailures }) => batchItemFailures.length > 0)) await deliver(messages);
    await later(2 * DAY_MS);
    expect(stripe.all(), `seed ${seed}`).toMatchObject(ONE_INVOICE);
    expect(await office.attention(), `seed ${seed}`).toEqual([]);
  };
  for (let seed = 0; seed < 40; seed += 10) await Promise.all(Array.from({ length: 10 }, (_, i) => race(seed + i)));
});

test('a lost message is sent again, and that of an invoice which was paid four months ago is not', async () => {
  const { office, stripe, later } = await afterClosing();
  office.sent.stripe.length = 0;
  await later(2 * HOUR_MS);
  expect(stripe.all()).toMatchObject(ONE_INVOICE);
  stripe.end(stripe.all()[0], 'paid');
  await later(DAY_MS);
  await later(121 * DAY_MS);
  await office.reconcileAt('2026-09-03');
  expect(office.sent.stripe).toEqual([]);
});

test('a project with no customer is on the attention list until it has a real one', async () => {
  const { office, stripe, deliver } = await afterClosing({ customer: { customer_id: null } });
  expect(await deliver()).toEqual({ batchItemFailures: [] });
  expect(await office.attention()).toMatchObject([
    { kind: 'stripe', project_id: 'proj-1', reason: expect.stringContaining('no Stripe customer') },
  ]);

  await office.post(CUSTOMER, { customer_id: 'cus_Typo' });
  await deliver();
  expect(await office.attention()).toMatchObject([{ reason: expect.stringContaining("No such customer: 'cus_Typo'") }]);
  expect(await office.get(STATUS)).toMatchObject({ status: 'problem' });

  await office.post(CUSTOMER, { customer_id: 'cus_A' });
  await deliver();
  expect(stripe.all()).toMatchObject(ONE_INVOICE);
  expect(await office.attention()).toEqual([]);
});

test('an invoice whose problem was dismissed stays out of Stripe', async () => {
  const { office, stripe, deliver, later } = await afterClosing({ customer: { customer_id: null } });
  await deliver();
  await office.post(`/billing/attention/${(await office.attention())[0].id}/dismiss`);
  await office.post(CUSTOMER, { customer_id: 'cus_A' });
  await later(DAY_MS);
  expect(stripe.all()).toEqual([]);
  expect(await office.get(STATUS)).toMatchObject({ status: 'dismissed' });
});

test.each([
  ['mended', (stripe) => Object.assign(stripe.all()[0], { total: 10_000 })],
  ['deleted', (stripe) => stripe.invoices.clear()],
])('a total that differs is not collected until its draft is %s', async (_, mend) => {
  const { office, stripe, deliver, later } = await afterClosing();
  stripe.adjust = (invoice) => Object.assign(invoice, { total: 9000 });
  await deliver();
  await later(HOUR_MS);
  expect(stripe.all()).toMatchObject([{ status: 'draft' }]);
  expect(await office.attention()).toMatchObject([{ reason: expect.stringMatching(/\$100\.00.*\$90\.00 before tax/) }]);

  stripe.adjust = () => {};
  mend(stripe);
  await later(HOUR_MS);
  expect(stripe.all()).toMatchObject(ONE_INVOICE);
  expect(await office.attention()).toEqual([]);
});

test.each([
  ['exclusive', 10_800],
  ['inclusive', 10_000],
])("Stripe's %s tax is no difference", async (tax_behavior, total) => {
  const customer = { customer_id: 'cus_A', automatic_tax: true, tax_inclusive: total === 10_000, days_until_due: 30 };
  const { office, stripe, deliver } = await afterClosing({ customer });
  stripe.adjust = (invoice) => Object.assign(invoice, { total, total_taxes: [{ amount: 800, tax_behavior }] });
  await deliver();
  const form = { 'automatic_tax[enabled]': 'true', collection_method: 'send_invoice', days_until_due: '30' };
  expect(stripe.all()).toMatchObject([{ status: 'open', form, items: [{ tax_behavior }] }]);
  expect(await office.attention()).toEqual([]);
});

test("the customer's other drafts are left alone", async () => {
  const { stripe, deliver } = await afterClosing();
  stripe.invoices.set('in_0', { id: 'in_0', customer: 'cus_A', status: 'draft', metadata: {} });
  await deliver();
  expect(stripe.all()).toMatchObject([{ id: 'in_0' }, ...ONE_INVOICE]);
});

test.each([
  [undefined, 'cannot be read'],
  ['pk_test_public', 'exactly one Stripe key'],
  ['sk_test_revoked', 'does not accept the key'],
])('a secret of %s is on the attention list, without the key, until it is mended', async (secret, reason) => {
  const { office, stripe, deliver, later } = await afterClosing();
  stripe.secret = secret;
  await deliver();
  expect(await office.attention()).toMatchObject([{ reason: expect.stringContaining(reason) }]);
  expect(JSON.stringify(await office.attention())).not.toMatch(/_(test|live)_/);

  stripe.secret = `${JSON.stringify({ apiKey: KEY })}\n`;
  await later(HOUR_MS);
  expect(stripe.all()).toMatchObject(ONE_INVOICE);
});

test('two invocations at once keep within the rate that is set', async () => {
  const { office, stripe, deliver } = await afterClosing();
  office.services.settings.stripeRequestsPerSecond = 6;
  // With room for requests that loopback has bunched together.
  stripe.requestsASecond = 9;
  const messages = office.sent.stripe.splice(0);
  await Promise.all([deliver(messages), deliver(messages)]);
  expect([office.errors, stripe.all()]).toMatchObject([[], ONE_INVOICE]);
});

test('a request over the rate limit is tried again, and troubles no operator', async () => {
  const { office, stripe, deliver } = await afterClosing();
  const messages = office.sent.stripe.splice(0);
  stripe.meddle = () => TOO_MANY_REQUESTS;
  expect((await deliver(messages)).batchItemFailures).toHaveLength(1);
  expect(office.counts).toEqual({ StripeSendsFailed: 1 });
  expect(await office.attention()).toEqual([]);
  stripe.meddle = (act) => act();
  await deliver(messages);
  expect(stripe.all()).toMatchObject(ONE_INVOICE);
});

test('without a secret, nothing goes to Stripe', async () => {
  const office = await openOffice();
  await office.book(aCharge('a', '2026-01-10', '1.00'));
  await office.reconcileAt('2026-02-03');
  expect(office.sent.stripe).toEqual([]);
  expect(await office.get(STATUS)).toMatchObject({ status: 'off' });
  expect(await office.get(CUSTOMER)).toMatchObject({ customer_id: null, stripe_enabled: false });
});

/** Its draft is chosen, and Stripe gave `answer` when it was to be finalized. */
async function afterFailingToFinalize(customer, answer = SERVER_ERROR) {
  const closed = await afterClosing({ customer });
  const { stripe, deliver } = closed;
  stripe.customers.push('cus_B');
  stripe.meddle = (act, path) => (path.endsWith('/finalize') ? answer : act());
  await deliver();
  expect(stripe.all()).toMatchObject([{ status: 'draft', customer: 'cus_A' }]);
  stripe.meddle = (act) => act();
  return closed;
}

test.each([
  [{ customer_id: 'cus_B' }, { customer: 'cus_B' }, 10_000],
  [{ customer_id: 'cus_A', automatic_tax: true }, { 'automatic_tax[enabled]': 'true' }, 12_000],
  [{ customer_id: 'cus_A', days_until_due: 30 }, { days_until_due: '30' }, 10_000],
])('a draft is replaced when the operator sets %j', async (customer, form, total) => {
  const { office, stripe, deliver } = await afterFailingToFinalize();
  stripe.invoices.set('in_0', { ...stripe.all()[0], id: 'in_0' });
  await office.post(CUSTOMER, customer);
  await deliver();
  expect(stripe.all()).toMatchObject([{ ...ONE_INVOICE[0], form, total }]);
  expect(await office.get(STATUS)).toMatchObject({ status: 'sent', stripe_invoice_id: stripe.all()[0].id });
});

test('nothing is collected from a customer who has been removed', async () => {
  const { office, stripe, deliver } = await afterFailingToFinalize();
  await office.post(CUSTOMER, { customer_id: null });
  await deliver();
  expect(stripe.all()).toEqual([]);
  expect(await office.get(STATUS)).toMatchObject({ status: 'problem', stripe_invoice_id: null });
});

test('turning tax off mends an invoice that Stripe would not finalize', async () => {
  const noAddress = refusal(400, "The customer's location isn't recognized.");
  const { office, stripe, deliver } = await afterFailingToFinalize(
    { customer_id: 'cus_A', automatic_tax: true },
    noAddress,
  );
  expect(await office.attention()).toHaveLength(1);
  await office.post(CUSTOMER, { customer_id: 'cus_A' });
  await deliver();
  expect(stripe.all()).toMatchObject([{ status: 'open', form: { 'automatic_tax[enabled]': 'false' } }]);
  expect(await office.attention()).toEqual([]);
});

test('a draft that a rival finalizes just before it would be replaced stays the only invoice', async () => {
  const { office, stripe, deliver } = await afterFailingToFinalize();
  await office.post(CUSTOMER, { customer_id: 'cus_B' });
  stripe.meddle = (act) => {
    const answer = act();
    if (stripe.all()[0].status === 'draft') stripe.account.finalize(stripe.all()[0]);
    return answer;
  };
  await deliver();
  expect(stripe.all()).toMatchObject([{ status: 'open', customer: 'cus_A' }]);
  expect(await office.get(STATUS)).toMatchObject({ status: 'sent' });
});

test('racing tries that fail now and then replace a draft with one invoice, for the new customer', async () => {
  const race = async (seed) => {
    const { int, chance } = seeded(seed);
    const { office, stripe, deliver, later } = await afterFailingToFinalize();
    await office.post(CUSTOMER, { customer_id: 'cus_B' });
    stripe.meddle = async (act) => {
      for (let turns = int(0, 8); turns > 0; turns--) await new Promise(setImmediate);
      const answer = act();
      return chance(0.1) ? SERVER_ERROR : answer;
    };
    const messages = office.sent.stripe.splice(0);
    await Promise.all([1, 2, 3].map(() => deliver(messages)));
    stripe.meddle = (act) => act();
    await deliver(messages);
    await later(2 * DAY_MS);
    expect(stripe.all(), `seed ${seed}`).toMatchObject([{ ...ONE_INVOICE[0], customer: 'cus_B' }]);
    expect(await office.attention(), `seed ${seed}`).toEqual([]);
  };
  await Promise.all(Array.from({ length: 15 }, (_, seed) => race(seed)));
});
