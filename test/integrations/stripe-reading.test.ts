import { describe, expect, test } from 'vitest';
import { standingIn } from '../../lib/accounts/journal/draft.ts';
import { append } from '../../lib/accounts/journal/journal.ts';
import { markInvoice } from '../../lib/accounts/journal/rules/payments.ts';
import { DAY_MS, HOUR_MS } from '../../lib/core/time.ts';
import { aCharge } from '../invoices/office.ts';
import { afterClosing, afterSending, STATUS, TAXED } from './after-closing.ts';

const WEEK_MS = 7 * DAY_MS;
const DELIVERY = [{ kind: 'stripe', project_id: 'proj-1', id: 'inv-proj-1-0001' }];

describe('a payment in Stripe', () => {
  test('is recorded part by part, without the tax that Stripe added', async () => {
    const { stripe, theirs, later, payment } = await afterSending({ customer: TAXED });
    stripe.pay(theirs, 4000);
    await later(DAY_MS);
    expect([await payment(), stripe.creditNotes]).toMatchObject([{ amount_due: '66.67' }, []]);
    stripe.pay(theirs);
    await later(DAY_MS);
    const payments = [{ amount: '33.33', source: 'stripe' }, { amount: '66.67' }];
    expect(await payment()).toMatchObject({ status: 'paid', payments });
  });

  test('is recorded for an invoice that had been marked uncollectible', async () => {
    const { stripe, theirs, later, payment } = await afterSending();
    theirs.status = 'uncollectible';
    await later(60 * DAY_MS);
    expect(await payment()).toMatchObject({ status: 'overdue' });
    stripe.pay(theirs);
    await later(DAY_MS);
    expect(await payment()).toMatchObject({ status: 'paid' });
  });

  test.each([
    [-2500, '75.00'],
    [-12_000, '0.00'],
  ])("can come from the customer's balance there, of %i", async (balance, amount_due) => {
    const { stripe, deliver, payment, credit } = await afterClosing();
    stripe.account.balance = balance;
    await deliver();
    expect([await payment(), await credit(), stripe.creditNotes]).toMatchObject([{ amount_due }, '0.00', []]);
  });

  describe.each([
    ['with no payment listed', (stripe, theirs) => stripe.payOutOfBand(theirs)],
    ['by a payment record', (stripe, theirs) => stripe.pay(theirs, 10_000, 'payment_record')],
  ])('that is made out of band, %s,', (_, markPaid) => {
    test('pays what is due, and no more if an operator has recorded a part of it here', async () => {
      const { stripe, theirs, change, payment } = await afterSending();
      markPaid(stripe, theirs);
      await change('payments', { id: 'wire', amount: '60.00' });
      expect(await payment()).toMatchObject({ status: 'paid', amount_paid: '100.00' });
    });
  });

  test('is the one that an operator means by marking the invoice paid afterwards', async () => {
    const { office, stripe, theirs, change, payment } = await afterSending();
    stripe.pay(theirs);
    office.wait(HOUR_MS / 2);
    await change('payment', { status: 'paid' });
    expect(await payment()).toMatchObject({ amount_paid: '100.00', payments: { length: 1 } });
  });

  test('becomes prepaid credit if the customer had already paid in another way', async () => {
    const { office, stripe, theirs, deliver, credit } = await afterSending();
    office.wait(HOUR_MS / 2);
    await office.post('/billing/invoices/inv-proj-1-0001/payment', { status: 'paid' });
    office.wait(2000);
    stripe.pay(theirs);
    await deliver();
    expect(await credit()).toBe('100.00');
  });

  test('takes back as much of a write-off as it pays', async () => {
    const { stripe, theirs, change, payment, credit } = await afterSending();
    stripe.pay(theirs, 4000);
    await change('payment', { status: 'void' });
    expect(await payment()).toMatchObject({ status: 'void', amount_paid: '40.00', amount_written_off: '60.00' });
    expect(await credit()).toBe('0.00');
  });

  test('settles an invoice with a fraction that Stripe cannot collect', async () => {
    const charges = [aCharge('a', '2026-01-10', '2.254', { currency: 'kwd' })];
    const { office, stripe, theirs, later, payment } = await afterSending({ charges });
    stripe.pay(theirs);
    await later(DAY_MS);
    expect(await payment()).toMatchObject({ status: 'paid', amount_paid: '2.250', amount_written_off: '0.004' });
    expect(await office.attention()).toEqual([]);
  });

  test('is recorded even if the key may not read refunds, and an operator is told', async () => {
    const { office, stripe, theirs, later, payment } = await afterSending();
    stripe.forbidden.push('refunds');
    stripe.pay(theirs);
    await later(DAY_MS);
    expect(await payment()).toMatchObject({ status: 'paid' });
    expect(await office.attention()).toMatchObject([{ reason: expect.stringContaining('may not read refunds') }]);
  });
});

describe('a credit note that an operator makes in Stripe', () => {
  test('is a write-off here, and no payment, even where it makes the invoice paid there', async () => {
    const { office, stripe, theirs, later, payment } = await afterSending({ customer: TAXED });
    stripe.credit(theirs, {
      lines: [{ type: 'invoice_line_item', invoice_line_item: theirs.items[0].id, amount: 10_000 }],
    });
    await later(DAY_MS);
    expect([theirs.status, await office.attention()]).toEqual(['paid', []]);
    expect(await payment()).toMatchObject({ amount_due: '0.00', amount_written_off: '100.00', payments: [] });
  });

  test('is due again once it is voided there', async () => {
    const { stripe, theirs, later, payment } = await afterSending();
    const [, note] = stripe.credit(theirs, { amount: 2500 });
    await later(DAY_MS);
    expect(await payment()).toMatchObject({ amount_due: '75.00' });
    stripe.voidCreditNote(note);
    await later(DAY_MS);
    expect([await payment(), theirs.amount_remaining]).toMatchObject([{ amount_due: '100.00' }, 10_000]);
  });

  test('writes nothing off where it only copies a credit note of ours', async () => {
    const { stripe, theirs, refundJob, payment } = await afterSending();
    stripe.credit(theirs, { amount: 3000 });
    await refundJob('30.00');
    expect([await payment(), stripe.creditNotes.length]).toMatchObject([
      { amount_due: '70.00', amount_written_off: '0.00' },
      1,
    ]);
  });

  test('that refunds a payment leaves nothing due, even if the key could not read refunds at first', async () => {
    const { stripe, theirs, later, payment } = await afterSending();
    stripe.pay(theirs);
    stripe.credit(theirs, { amount: 2500, refund_amount: 2500 });
    stripe.forbidden.push('refunds');
    await later(DAY_MS);
    stripe.forbidden.length = 0;
    await later(HOUR_MS);
    expect(await payment()).toMatchObject({ amount_due: '0.00', amount_paid: '75.00', amount_written_off: '25.00' });
  });

  test.each([
    ['refund_amount', 'payment_intent'],
    ['credit_amount', 'payment_intent'],
    ['refund_amount', 'payment_record'],
  ])('with a %s reverses that much of a %s, and leaves nothing due', async (way, type) => {
    const { office, stripe, theirs, later, payment } = await afterSending();
    stripe.pay(theirs, 10_000, type);
    await later(DAY_MS);
    stripe.credit(theirs, { amount: 2500, [way]: 2500 });
    await later(WEEK_MS);
    expect(await payment()).toMatchObject({ amount_due: '0.00', amount_paid: '75.00', amount_written_off: '25.00' });
    expect(await office.attention()).toEqual([]);
  });
});

describe('money that goes back', () => {
  async function afterPaying(options) {
    const sent = await afterSending(options);
    const intent = sent.stripe.pay(sent.theirs);
    await sent.later(DAY_MS);
    return { ...sent, intent };
  }

  test('by a refund reverses its part of the payment, until the refund fails', async () => {
    const { office, stripe, intent, later, payment } = await afterPaying({ customer: TAXED });
    const refund = stripe.refund(intent, 3000, 'pending');
    await later(WEEK_MS);
    await later(WEEK_MS);
    expect(await payment()).toMatchObject({ amount_due: '25.00', payments: [{ amount_reversed: '25.00' }] });
    expect(await office.attention()).toMatchObject([{ reason: expect.stringContaining('$25.00 due') }]);

    refund.status = 'failed';
    await later(WEEK_MS);
    expect([await payment(), await office.attention()]).toMatchObject([{ status: 'paid', amount_paid: '100.00' }, []]);
  });

  test('by a refund first takes the prepaid credit that a credit note had made of the payment', async () => {
    const { stripe, intent, later, refundJob, payment, credit } = await afterPaying();
    await refundJob('30.00');
    expect(await credit()).toBe('30.00');
    stripe.refund(intent, 3000);
    await later(WEEK_MS);
    expect([await payment(), await credit()]).toMatchObject([{ amount_due: '0.00' }, '0.00']);
  });

  test.each([
    ['won', '0.00'],
    ['lost', '100.00'],
  ])('by a dispute reverses the payment, and one that is %s months later leaves %s due', async (status, amount_due) => {
    const { office, stripe, intent, later, payment } = await afterPaying();
    const dispute = stripe.dispute(intent, 10_000, 'warning_needs_response');
    await later(WEEK_MS);
    expect(await payment()).toMatchObject({ amount_due: '0.00' });
    dispute.status = 'under_review';
    await later(WEEK_MS);
    expect(await payment()).toMatchObject({ amount_due: '100.00' });
    await office.post(`/billing/attention/${(await office.attention())[0].id}/dismiss`);
    await later(150 * DAY_MS);
    dispute.status = status;
    await later(WEEK_MS);
    expect(await payment()).toMatchObject({ amount_due });
  });

  test('is not restored by an older reading that a rival records late', async () => {
    const { stripe, intent, deliver, payment } = await afterPaying();
    stripe.meddle = async (act, path) => {
      const answer = act();
      if (path !== '/v1/refunds') return answer;
      stripe.meddle = (next) => next();
      stripe.refund(intent, 3000);
      await deliver(DELIVERY);
      return answer;
    };
    await deliver(DELIVERY);
    expect(await payment()).toMatchObject({ amount_due: '30.00', payments: { length: 1 } });
  });
});

describe('reading Stripe again', () => {
  test.each(['paid', 'void'])(
    'leaves open an invoice that was %s there, and that an operator has opened',
    async (status) => {
      const { stripe, theirs, later, change, payment } = await afterSending();
      stripe.end(theirs, status);
      await later(DAY_MS);
      await change('payment', { status: 'open' });
      await later(WEEK_MS);
      expect(await payment()).toMatchObject({ amount_due: '100.00' });
    },
  );

  /** Enters a status as the upgrade does for one that format 2 had read from Stripe. */
  const markAsFormat2 = ({ services }, status) =>
    append(services, 'proj-1', async (draft) => {
      const standing = Object.assign(await standingIn(draft, 1), { predatesJournal: true });
      await markInvoice(draft, standing, status, { at: draft.now, month: '2026-02', source: 'stripe', note: null });
    });

  test('does not repeat a payment that format 2 recorded, and a refund reverses that payment', async () => {
    const { office, stripe, theirs, later, payment, credit } = await afterSending();
    const intent = stripe.pay(theirs);
    await markAsFormat2(office, 'paid');
    await later(DAY_MS);
    expect([await payment(), await credit()]).toMatchObject([{ payments: [{ id: 'marked!1' }] }, '0.00']);
    stripe.refund(intent, 4000);
    await later(WEEK_MS);
    expect(await payment()).toMatchObject({ amount_due: '40.00' });
  });

  test.each(['paid', 'void'])('does not undo the opening of an invoice that format 2 had as %s', async (status) => {
    const { office, stripe, theirs, change, payment } = await afterSending();
    stripe.end(theirs, status);
    await markAsFormat2(office, status);
    await change('payment', { status: 'open' });
    expect(await payment()).toMatchObject({ amount_due: '100.00' });
  });
});

describe('an invoice that is edited in Stripe', () => {
  test("keeps the operator's draft and its debt, and is paid by its latest revision", async () => {
    const { office, stripe, theirs, later, refundJob, payment } = await afterSending();
    const first = stripe.account.revise(theirs);
    await later(DAY_MS);
    expect(stripe.all()).toMatchObject([{ status: 'open' }, { status: 'draft' }]);
    expect(await office.get(STATUS)).toMatchObject({ stripe_invoice_id: theirs.id, stripe_invoice_number: 'ACME-1' });

    stripe.account.finalize(first);
    const second = stripe.account.revise(first);
    stripe.account.finalize(second);
    await later(DAY_MS);
    expect([theirs.status, await payment()]).toMatchObject(['void', { amount_due: '100.00' }]);
    expect(await office.get(STATUS)).toMatchObject({ stripe_invoice_id: second.id, stripe_invoice_number: 'ACME-3' });

    await refundJob('30.00');
    stripe.pay(second);
    await later(DAY_MS);
    expect([await payment(), await office.attention()]).toMatchObject([{ status: 'paid', amount_paid: '70.00' }, []]);
  });

  test.each([
    [8000, 'collects only $80.00', { amount_paid: '80.00', amount_due: '20.00' }],
    [13_000, '$30.00 higher in Stripe', { amount_paid: '100.00', amount_due: '0.00' }],
  ])('to a total of %i is shown to an operator, and makes no credit', async (total, reason, paid) => {
    const { office, stripe, theirs, later, payment } = await afterSending();
    const revision = Object.assign(stripe.account.revise(theirs), { total });
    stripe.account.finalize(revision);
    await later(DAY_MS);
    expect([await office.attention(), stripe.creditNotes]).toMatchObject([
      [{ reason: expect.stringContaining(reason) }],
      [],
    ]);
    stripe.pay(revision);
    await later(DAY_MS);
    expect(await payment()).toMatchObject(paid);
  });
});

test('the refund of a payment that also paid another invoice is not counted against both', async () => {
  const { stripe, theirs, later, payment } = await afterSending();
  const intent = stripe.pay(theirs);
  const [own] = stripe.lists.invoice_payments;
  stripe.lists.invoice_payments.push({ ...own, id: 'inpay_0', invoice: 'in_other', amount_paid: 5000 });
  stripe.refund(intent, 7000);
  await later(DAY_MS);
  expect(await payment()).toMatchObject({ amount_paid: '80.00', amount_due: '20.00' });
});

test.each([
  ['this one', 'inpay_0', { amount_paid: '70.00', amount_written_off: '30.00' }],
  ['the other', 'inpay_z', { amount_paid: '100.00', amount_written_off: '0.00' }],
])('of two invoices with one payment, a credit note on %s refunds only its own', async (which, id, expected) => {
  const { stripe, theirs, later, payment, office } = await afterSending();
  stripe.pay(theirs);
  const [own] = stripe.lists.invoice_payments;
  const other = { ...structuredClone(theirs), id: 'in_other' };
  stripe.lists.invoice_payments.push({ ...own, id, invoice: other.id });
  stripe.credit(which === 'this one' ? theirs : other, { amount: 3000, refund_amount: 3000 });
  await later(DAY_MS);
  expect([await payment(), await office.attention()]).toMatchObject([{ ...expected, amount_due: '0.00' }, []]);
});

test('refunds whose tax was rounded one by one leave no cent due', async () => {
  const { stripe, theirs, later, payment, office } = await afterSending({ customer: TAXED });
  stripe.pay(theirs);
  const lines = [{ type: 'invoice_line_item', invoice_line_item: theirs.items[0].id, amount: 1003 }];
  for (let count = 0; count < 3; count++) {
    stripe.credit(theirs, { lines, refund_amount: 1204 });
    await later(8 * DAY_MS);
  }
  const expected = { amount_paid: '69.91', amount_written_off: '30.09', amount_due: '0.00' };
  expect([await payment(), await office.attention()]).toMatchObject([expected, []]);
});
