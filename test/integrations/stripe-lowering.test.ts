import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../lib/core/time.ts';
import { aCharge } from '../invoices/office.ts';
import { seeded } from '../support/random.ts';
import { afterClosing, afterSending, INVOICE, STATUS, TAXED } from './after-closing.ts';
import { refusal, sumOf } from './stripe-money.ts';
import { SERVER_ERROR } from './stripe-stand-in.ts';

const reasonHas = (text) => [{ kind: 'stripe', reason: expect.stringContaining(text) }];

describe('once Stripe has finalized the invoice,', () => {
  test('a credit note lowers what it collects, with no e-mail, and is not counted again when it is read back', async () => {
    const { office, stripe, theirs, later, refundJob, payment } = await afterSending();
    await refundJob('30.00');
    await later(DAY_MS);
    expect([theirs.amount_remaining, stripe.creditNotes.length, stripe.creditNoteEmails]).toEqual([7000, 1, 0]);
    expect(await payment()).toMatchObject({ amount_due: '70.00', amount_written_off: '0.00' });

    stripe.pay(theirs);
    await later(DAY_MS);
    expect(await payment()).toMatchObject({ status: 'paid', amount_paid: '70.00' });
    expect([stripe.all().length, await office.attention(), office.errors]).toEqual([1, [], []]);
  });

  test('a credit note for all of it is no payment, though Stripe then calls it paid', async () => {
    const { office, theirs, later, refundJob, payment, credit } = await afterSending();
    await refundJob('100.00');
    await later(DAY_MS);
    expect([theirs.status, await payment()]).toMatchObject(['paid', { status: 'credited', payments: [] }]);
    expect([await credit(), await office.attention()]).toEqual(['0.00', []]);
  });

  test("an operator's part payment lowers it, and the payment of the rest marks it paid", async () => {
    const { stripe, theirs, later, change, payment } = await afterSending();
    await change('payments', { id: 'wire-1', amount: '60.00' });
    expect(theirs).toMatchObject({ status: 'open', amount_remaining: 4000 });
    await change('payments', { id: 'wire-2', amount: '40.00' });
    await later(DAY_MS);
    expect([theirs.status, stripe.creditNotes.length]).toEqual(['paid', 1]);
    expect(await payment()).toMatchObject({ amount_paid: '100.00', payments: { length: 2 } });
  });

  test("a prepaid customer's new credit lowers it", async () => {
    const { office, theirs, deliver, later } = await afterSending();
    await office.post('/billing/customers/proj-1', { payment: 'prepaid' });
    await office.credit('top-up', '25.00', { kind: 'prepaid' });
    await later(0);
    await deliver();
    expect(theirs.amount_remaining).toBe(7500);
  });

  test('voiding it here voids it there', async () => {
    const { office, theirs, change } = await afterSending();
    await change('payment', { status: 'void' });
    expect([theirs.status, await office.attention()]).toEqual(['void', []]);
  });

  test('voiding the rest of one that Stripe has collected in part credits that rest', async () => {
    const { stripe, theirs, later, change, payment } = await afterSending();
    stripe.pay(theirs, 4000);
    await later(DAY_MS);
    await change('payment', { status: 'void' });
    expect([theirs.amount_remaining, await payment()]).toMatchObject([
      0,
      { amount_paid: '40.00', amount_written_off: '60.00' },
    ]);
  });

  test("voiding the rest of one that an operator has recorded a part of keeps that part as Stripe's sale", async () => {
    const { theirs, change } = await afterSending();
    await change('payments', { id: 'wire', amount: '10.00' });
    await change('payment', { status: 'void' });
    expect(theirs).toMatchObject({ status: 'paid', amount_due: 1000, amount_paid: 0 });
  });

  test.each([
    ['added', false, 12_000, 3600],
    ['included', true, 10_000, 3000],
  ])("with tax %s, the invoice's own lines are credited", async (_, tax_inclusive, total, remaining) => {
    const charges = [aCharge('a', '2026-01-10', '40.00'), aCharge('b', '2026-01-10', '60.00')];
    const { office, stripe, theirs, later, refundJob, change, payment } = await afterSending({
      charges,
      customer: { ...TAXED, tax_inclusive },
    });
    await refundJob('30.00');
    await change('payments', { id: 'wire', amount: '40.00' });
    expect(theirs).toMatchObject({ total, amount_remaining: remaining });
    stripe.pay(theirs);
    await later(DAY_MS);
    expect([await payment(), await office.attention()]).toMatchObject([{ status: 'paid', amount_paid: '70.00' }, []]);
  });

  test('a payment that comes just before the credit note is made becomes prepaid credit', async () => {
    const { office, stripe, theirs, refundJob, payment, credit } = await afterSending();
    stripe.meddle = (act, path, method) => {
      if (path === '/v1/credit_notes' && method === 'POST') stripe.pay(theirs);
      return act();
    };
    await refundJob('30.00');
    expect(await payment()).toMatchObject({ status: 'paid', amount_paid: '100.00' });
    expect([await credit(), stripe.creditNotes, await office.attention()]).toEqual(['30.00', [], []]);
  });

  test('a credit note that Stripe refuses is shown to an operator, and tried again', async () => {
    const { office, stripe, theirs, later, refundJob } = await afterSending();
    stripe.forbidden.push('credit_notes');
    await refundJob('30.00');
    expect(await office.attention()).toMatchObject(reasonHas('$70.00 is due here'));
    stripe.forbidden.length = 0;
    await later(HOUR_MS);
    expect([theirs.amount_remaining, await office.attention()]).toEqual([7000, []]);
  });

  test('its payment is recorded even after the refusal of a credit note has been dismissed', async () => {
    const { office, stripe, theirs, later, refundJob, payment, credit } = await afterSending();
    stripe.meddle = (act, path, method) =>
      path === '/v1/credit_notes' && method === 'POST' ? refusal(400, 'A payment is pending.') : act();
    await refundJob('30.00');
    await office.post(`/billing/attention/${(await office.attention())[0].id}/dismiss`);
    await later(DAY_MS);
    stripe.pay(theirs);
    await later(DAY_MS);
    expect([await payment(), await credit()]).toMatchObject([{ amount_paid: '100.00' }, '30.00']);
  });
});

describe('before Stripe has finalized the invoice,', () => {
  test.each([
    [{ customer_id: 'cus_A' }, 7000],
    [TAXED, 8400],
  ])('a draft for %j is made again for what is due', async (customer, total) => {
    const { office, stripe, deliver, later, refundJob, payment } = await afterClosing({ customer });
    stripe.meddle = (act, path) => (path.endsWith('/finalize') ? refusal(400, 'Not yet.') : act());
    await deliver();
    stripe.meddle = (act) => act();
    await refundJob('30.00');
    expect([stripe.all(), stripe.creditNotes]).toMatchObject([[{ status: 'open', total }], []]);
    stripe.pay(stripe.all()[0]);
    await later(DAY_MS);
    expect([await payment(), await office.attention()]).toMatchObject([{ status: 'paid', amount_paid: '70.00' }, []]);
  });

  test('a void invoice is not sent, until it is opened again', async () => {
    const { office, stripe, change } = await afterClosing();
    await change('payment', { status: 'void' });
    expect([stripe.all(), (await office.get(STATUS)).status]).toEqual([[], 'skipped']);
    await change('payment', { status: 'open' });
    expect(stripe.all()).toMatchObject([{ status: 'open', total: 10_000 }]);
  });
});

describe('when more is due again,', () => {
  test('Stripe collects it while its invoice is open', async () => {
    const { office, theirs, change, refundJob } = await afterSending();
    await change('payments', { id: 'wire', amount: '60.00' });
    await refundJob('10.00');
    await change('payments/wire/reverse', {});
    expect([theirs.amount_remaining, await office.attention()]).toEqual([9000, []]);
  });

  test.each(['paid', 'void'])('an operator is told if its invoice is %s, and it stays due', async (status) => {
    const { office, stripe, later, change, payment } = await afterSending();
    // The function dies once Stripe has been changed, before it has read the invoice back.
    stripe.meddle = (act, path) => [act(), SERVER_ERROR][Number(/\/(pay|void)$/.test(path))];
    await change('payment', { status });
    await change('payment', { status: 'open' });
    await later(DAY_MS);
    expect(await payment()).toMatchObject({ amount_due: '100.00' });
    expect(await office.attention()).toMatchObject(reasonHas(`in_1 is ${status} and collects nothing more`));
    expect(await office.get(STATUS)).toMatchObject({ status: 'sent', problem: expect.stringContaining('$100.00 due') });

    await change('payments', { id: 'wire', amount: '100.00' });
    expect(await office.attention()).toEqual([]);
  });
});

describe('a credit note is made once', () => {
  test.each(['before', 'after'])('if the function dies %s any call', async (when) => {
    let crashAt = 0;
    for (let hasCrashed = true; hasCrashed; crashAt++) {
      const { office, stripe, theirs, deliver, later } = await afterSending();
      await office.post(`${INVOICE}/payments`, { id: 'wire', amount: '30.00' });
      const messages = office.sent.stripe.splice(0);
      const { table, calls } = stripe.dieAt(crashAt, when, office.services.table);
      await deliver(messages, table);
      hasCrashed = calls() > crashAt;

      stripe.meddle = (act) => act();
      await deliver(messages);
      await later(2 * DAY_MS);
      expect([theirs.amount_remaining, stripe.creditNotes.length], `call ${crashAt}`).toEqual([7000, 1]);
    }
    expect(crashAt).toBeGreaterThan(8);
  });

  test('if Stripe carries out a request some time after it has failed', async () => {
    const { office, stripe, theirs, deliver, later } = await afterSending();
    await office.post(`${INVOICE}/payments`, { id: 'wire', amount: '30.00' });
    const [messages, slow] = [office.sent.stripe.splice(0), []];
    stripe.meddle = (act, path, method) =>
      path === '/v1/credit_notes' && method === 'POST' && slow.push(act) ? SERVER_ERROR : act();
    await deliver(messages);
    await deliver(messages);
    stripe.meddle = (act) => act();
    for (const act of slow) act();
    await later(2 * DAY_MS);
    expect([theirs.amount_remaining, stripe.creditNotes.length]).toEqual([7000, 1]);
  });

  test('among racing tries, 500s that did their work and dropped connections', async () => {
    const race = async (seed) => {
      const { int, chance } = seeded(seed);
      const { office, stripe, theirs, deliver, later, payment } = await afterSending();
      await office.post(`${INVOICE}/payments`, { id: 'wire', amount: '30.00' });
      stripe.meddle = async (act) => {
        for (let turns = int(0, 8); turns > 0; turns--) await new Promise(setImmediate);
        const answer = chance(0.03) ? SERVER_ERROR : act();
        if (chance(0.03)) return undefined;
        return chance(0.05) ? SERVER_ERROR : answer;
      };
      const messages = office.sent.stripe.splice(0);
      await Promise.all([1, 2, 3].map(() => deliver(messages)));
      stripe.meddle = (act) => act();
      await later(2 * DAY_MS);
      const found = [theirs.amount_remaining, stripe.creditNotes.length, (await payment()).amount_due];
      expect([found, await office.attention()], `seed ${seed}`).toEqual([[7000, 1, '70.00'], []]);
    };
    for (let seed = 0; seed < 20; seed += 10) await Promise.all(Array.from({ length: 10 }, (_, i) => race(seed + i)));
  });
});

test('whatever happens on both sides while requests fail, cash is what was kept, and Stripe collects what is due', async () => {
  const run = async (seed) => {
    const { int, chance, pick } = seeded(seed);
    const { office, stripe, theirs, deliver, later, refundJob, payment } = await afterSending();
    // The rate limit goes by the real clock, and this test passes days in a moment.
    stripe.requestsASecond = Infinity;
    const [wires, charges] = [new Map(), new Map()];
    const steps = [
      () => refundJob(`${int(1, 9)}.00`),
      (id) => wires.set(id, int(1, 40)) && office.post(`${INVOICE}/payments`, { id, amount: `${wires.get(id)}.00` }),
      () => {
        const [id] = wires.keys();
        return wires.delete(id) && office.post(`${INVOICE}/payments/${id}/reverse`, {});
      },
      () => {
        const amount = Math.min(100 * int(1, 40), theirs.amount_remaining);
        if (theirs.status === 'open') charges.set(stripe.pay(theirs, amount), amount);
      },
      () => {
        for (const [intent, left] of charges)
          if (left > 0) charges.set(intent, left - stripe.refund(intent, 100).amount);
      },
      () => stripe.credit(theirs, { amount: 100 * int(1, 9) }),
    ];
    stripe.meddle = (act) => (chance(0.03) ? SERVER_ERROR : [act(), SERVER_ERROR][Number(chance(0.03))]);
    for (let step = 0; step < 10; step++) {
      await pick(steps)(`wire-${step}`);
      if (chance(0.5)) await Promise.all([deliver([...office.sent.stripe]), deliver()]);
    }
    stripe.meddle = (act) => act();
    await later(8 * DAY_MS);

    const { amount_paid, amount_due } = await payment();
    const [paid, due] = [amount_paid, amount_due].map((amount) => Number(amount.replace('.', '')));
    const kept = 100 * sumOf([...wires.values()], Number) + sumOf([...charges.values()], Number);
    expect(paid, `seed ${seed}`).toBe(kept);
    expect(theirs.amount_remaining, `seed ${seed}`).toBeLessThanOrEqual(due);
    expect((await office.attention()).length, `seed ${seed}`).toBe(Number(theirs.amount_remaining < due));
  };
  for (let seed = 0; seed < 30; seed += 10) await Promise.all(Array.from({ length: 10 }, (_, i) => run(seed + i)));
});

const ROUNDED = { down: ['10.02', '10.02', '10.02', '10.05', '59.89'], up: ['10.03', '10.03', '10.03', '69.91'] };

test.each([
  ['down', false],
  ['down', true],
  ['up', false],
  ['up', true],
])(
  'tax that is rounded %s leaves nothing open once nothing is due, where tax_inclusive is %s',
  async (way, tax_inclusive) => {
    const { stripe, deliver, refundJob, office } = await afterClosing({ customer: { ...TAXED, tax_inclusive } });
    stripe.taxPercent = 20;
    await deliver();
    for (const amount of ROUNDED[way]) await refundJob(amount);
    expect([stripe.all()[0], await office.attention()]).toMatchObject([{ status: 'paid', amount_remaining: 0 }, []]);
  },
);
