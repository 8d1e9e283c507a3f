import { expect, test } from 'vitest';
import { openTill } from '../top-ups/till.ts';

async function committed() {
  const till = await openTill();
  await till.commit({ billed: 'in_advance' });
  await till.drain();
  const figures = async () => {
    const [{ payment }, { prepaid }] = [await till.invoice(1), await till.balance()];
    return [payment.status, payment.amount_due, prepaid, await till.attention()];
  };
  return { ...till, theirs: till.stripe.all()[0], figures };
}

test("Stripe collects a commitment's invoice as it does any other, with its term as the period", async () => {
  const { theirs, stripe, hear, invoice, figures, closeThrough } = await committed();
  const period = { start: Date.parse('2026-01-01') / 1000, end: Date.parse('2026-03-01') / 1000 - 1 };
  expect(theirs).toMatchObject({ total: 100_000, auto_advance: true, items: [{ period }] });
  expect((await invoice(1)).payment.payment_url).toBe(theirs.hosted_invoice_url);
  stripe.pay(theirs);
  await hear(theirs);
  expect(await figures()).toEqual(['paid', '0.00', '1000.00', []]);
  await closeThrough('2026-03');
});

test('voiding it here voids it in Stripe', async () => {
  const { theirs, mark, drain, figures } = await committed();
  await mark(1, 'void');
  await drain();
  expect([theirs.status, await figures()]).toEqual(['void', ['void', '0.00', '0.00', []]]);
});

test('voiding it in Stripe takes the credit back', async () => {
  const { theirs, stripe, hear, figures } = await committed();
  stripe.voidInvoice(theirs);
  await hear(theirs);
  expect(await figures()).toEqual(['void', '0.00', '0.00', []]);
});

test('a credit note in Stripe takes back as much credit, until it is voided', async () => {
  const { theirs, stripe, hear, figures, closeThrough } = await committed();
  const [, note] = stripe.credit(theirs, { amount: 25_000 });
  await hear(theirs);
  expect(await figures()).toEqual(['open', '750.00', '750.00', []]);
  stripe.voidCreditNote(note);
  await hear(theirs);
  expect(await figures()).toEqual(['open', '1000.00', '1000.00', []]);

  stripe.pay(theirs);
  stripe.credit(theirs, { amount: 10_000, refund_amount: 10_000 });
  await hear(theirs);
  expect(await figures()).toEqual(['paid', '0.00', '900.00', []]);
  await closeThrough('2026-03');
});
