/* Paying an invoice, writing it off, and undoing either. */

import { type Cents, least, sumOf } from '../../../core/money/money.ts';
import type { Month } from '../../../core/months.ts';
import { laterMonth } from '../../../core/months.ts';
import { moneyText } from '../../../core/wording.ts';
import { dayAt } from '../../ledger/days.ts';
import { creditOf, type Grant, spendableCredit } from '../books.ts';
import { invoiceId } from '../closed-invoices.ts';
import { type Draft, noteChange, occasionNow, ofGrant, ofInvoice, post, standingIn, type Transfer } from '../draft.ts';
import type { EntryType } from '../entries.ts';
import { hasExpired } from '../grant-dates.ts';
import { type Draw, isTopUp, type Occasion, type Payment, type Standing } from '../standing.ts';
import {
  afterGrowthOf,
  drawsFrom,
  newGrant,
  SOURCE_OF,
  type TakeBack,
  takeBack,
  takeBacksIn,
  transfersFrom,
  unusedCredit,
  withdrawTakeBack,
} from './credit.ts';

const CASH = SOURCE_OF.prepaid;

function idOf({ customerId }: Draft, { number }: Standing): string {
  return invoiceId({ customerId, number });
}

function change(
  draft: Draft,
  about: Standing,
  occasion: Occasion,
  [type, description]: [EntryType, string],
  transfers: Transfer[],
): void {
  post(draft, { ...occasion, type, description, about }, transfers);
  noteChange(draft, about, occasion);
}

function bookedFrom(month: Month | null, occasion: Occasion): Occasion {
  return { ...occasion, month: laterMonth(month, occasion.month) };
}

/**
 * Something is never undone in a month before its own. If it is undone in a later month, whatever replaces it must be
 * booked there too, or the months in between would show both.
 */
function undoing(standing: Standing, doneIn: Month | null, given: Occasion): Occasion {
  const occasion = bookedFrom(doneIn, given);
  if (occasion.month !== doneIn) standing.undoneIn = laterMonth(standing.undoneIn, occasion.month);
  return occasion;
}

/** The prepaid credit that payments of this invoice have become. */
export function overpaymentOf(draft: Draft, standing: Standing): Grant {
  return newGrant(draft.books, `${idOf(draft, standing)}!paid`, 'prepaid');
}

/** Records a payment, whole or in part. More than is due becomes prepaid credit. */
export function pay(draft: Draft, standing: Standing, id: string, cents: Cents, given: Occasion): void {
  const occasion = bookedFrom(standing.undoneIn, given);
  const applied = least(cents, standing.due);
  draft.books.inflowCount++;
  standing.payments.push({ ...occasion, id, cents, reversed: 0n, reversedAt: null });
  standing.overpaid += cents - applied;
  const description = `Payment of ${moneyText(cents, draft.currency)} on ${idOf(draft, standing)}`;
  change(
    draft,
    standing,
    occasion,
    ['payment', description],
    [
      { debit: CASH, credit: ofInvoice('receivable', standing), cents: applied },
      { debit: CASH, credit: ofGrant(overpaymentOf(draft, standing)), cents: cents - applied },
    ],
  );
}

/**
 * Takes a payment back: by default, all that is left of it. Any prepaid credit that the invoice's payments have become
 * goes first, since that credit has lost its source. The rest is due again.
 */
export async function reversePayment(
  draft: Draft,
  standing: Standing,
  payment: Payment,
  given: Occasion,
  cents = payment.cents - payment.reversed,
): Promise<void> {
  if (cents === 0n) return;
  const invoice = idOf(draft, standing);
  const ofCredit = least(cents, standing.overpaid);
  // All that was paid on a top-up became credit.
  const [grant, takenBack] = [overpaymentOf(draft, standing), isTopUp(standing) ? cents : ofCredit];
  const unused = unusedCredit(draft.books, 'prepaid', grant.id, takenBack);
  const occasion = undoing(standing, payment.month, afterGrowthOf(draft.books, unused, given));
  if (isTopUp(standing)) draft.books.topUpsStoppedAt = draft.now;
  payment.reversed += cents;
  payment.reversedAt = occasion.at;
  standing.overpaid -= ofCredit;
  const asked = {
    id: `${invoice}!reversal-${standing.changeCount + 1}`,
    kind: 'prepaid',
    grantId: grant.id,
    description: `Used prepaid credit from a payment on ${invoice} that was reversed`,
  } as const;
  await takeBack(draft, occasion, asked, takenBack);
  const description = `Reverses ${moneyText(cents, draft.currency)} that was paid on ${invoice}`;
  change(
    draft,
    standing,
    occasion,
    ['payment_reversal', description],
    [
      { debit: ofGrant(grant), credit: CASH, cents: ofCredit },
      { debit: ofInvoice('receivable', standing), credit: CASH, cents: cents - ofCredit },
    ],
  );
}

/** The grant that an invoice has sold before it was paid, which is a commitment's. */
function soldInAdvance({ sale }: Standing): Grant | undefined {
  return sale?.kind === 'commitment' ? sale.grant : undefined;
}

/** Writes off a part of what is due. On the invoice of a commitment, this takes back as much of its credit. */
export async function writeOff(draft: Draft, standing: Standing, cents: Cents, given: Occasion): Promise<void> {
  const [invoice, sold] = [idOf(draft, standing), soldInAdvance(standing)];
  const unused = sold ? unusedCredit(draft.books, 'prepaid', sold.id, cents) : [];
  const occasion = bookedFrom(standing.undoneIn, afterGrowthOf(draft.books, unused, given));
  if (sold) {
    const id = `${invoice}!void-${standing.changeCount + 1}`;
    const description = `Used prepaid credit from ${invoice}, which was voided`;
    await takeBack(draft, occasion, { id, kind: 'prepaid', grantId: sold.id, description }, cents);
  }
  if (standing.sale?.isAutomatic && cents === standing.due) draft.books.topUpsStoppedAt = draft.now;
  standing.writtenOffIn = laterMonth(standing.writtenOffIn, occasion.month);
  const amount = moneyText(cents, draft.currency);
  const description = sold
    ? `Cancels ${amount} of ${invoice}, and takes back as much of its credit`
    : `Writes off ${amount} of ${invoice}`;
  change(
    draft,
    standing,
    occasion,
    ['write_off', description],
    [{ debit: ofInvoice('written_off', standing), credit: ofInvoice('receivable', standing), cents }],
  );
}

/** Writes off all that is due. An invoice on which nothing is due stays as it is. */
export async function voidInvoice(draft: Draft, standing: Standing, occasion: Occasion): Promise<void> {
  if (standing.due === 0n) return;
  standing.isVoid = true;
  await writeOff(draft, standing, standing.due, occasion);
}

export async function undoWriteOff(draft: Draft, standing: Standing, given: Occasion): Promise<void> {
  const cents = standing.writtenOff;
  if (!standing.isVoid && cents === 0n) return;
  standing.isVoid = false;
  if (cents === 0n) {
    // A credit note has cancelled what was written off, so no money moves.
    noteChange(draft, standing, given);
    return;
  }
  const occasion = undoing(standing, standing.writtenOffIn, given);
  const description = `Undoes the write-off of ${moneyText(cents, draft.currency)} of ${idOf(draft, standing)}`;
  change(
    draft,
    standing,
    occasion,
    ['write_off_reversal', description],
    [{ debit: ofInvoice('receivable', standing), credit: ofInvoice('written_off', standing), cents }],
  );
  const sold = soldInAdvance(standing);
  if (!sold) return;
  for (const taken of (await takeBacksIn(draft)).filter(({ grantId, cents }) => grantId === sold.id && cents > 0n)) {
    if (taken.invoice === null) withdrawTakeBack(draft, occasion, taken, sold);
    else creditInvoicedTakeBack(draft, occasion, taken, sold, await standingIn(draft, taken.invoice));
  }
}

/**
 * A voided commitment stands again, though the invoice `asking` has asked for its used credit. So that the customer does
 * not pay for that part twice, it becomes credit without dates. As the commitment's credit, it would only expire.
 */
function creditInvoicedTakeBack(draft: Draft, given: Occasion, taken: TakeBack, sold: Grant, asking: Standing): void {
  const isPaid = asking.due + asking.writtenOff === 0n;
  const grant: Grant = {
    ...newGrant(draft.books, `${taken.id}!credit`, 'prepaid'),
    ...(!isPaid && { isUnpaid: true }),
  };
  const description = `${idOf(draft, asking)} asked for ${moneyText(taken.cents, draft.currency)} of a commitment that is no longer void, so that much of its credit no longer expires`;
  post(draft, { ...bookedFrom(asking.month, given), type: 'credit_applied', description }, [
    { debit: ofGrant(sold), credit: ofGrant(grant), cents: taken.cents },
  ]);
  taken.cents = 0n;
}

/** No id that an operator chooses has a `!`. */
export const MARKED = 'marked!';

/** `void` writes off what is due. `paid` undoes any write-off and pays all that is due. `open` undoes the write-off and the payments. */
export async function markInvoice(
  draft: Draft,
  standing: Standing,
  status: 'open' | 'paid' | 'void',
  occasion: Occasion,
): Promise<void> {
  if (status === 'void') return voidInvoice(draft, standing, occasion);
  await undoWriteOff(draft, standing, occasion);
  if (status === 'open')
    for (const payment of standing.payments) await reversePayment(draft, standing, payment, occasion);
  else if (standing.due > 0n) pay(draft, standing, MARKED + (standing.payments.length + 1), standing.due, occasion);
}

/** A grant that has a start pays only for the charges of its own time, and so never for an invoice that has been issued. */
function prepaidDraws({ books, now }: Draft, wanted: Cents): Draw[] {
  const most = least(creditOf(books).prepaid, spendableCredit(books));
  const prepaid = books.grants.filter(
    ({ grant }) => grant.kind === 'prepaid' && !grant.startsOn && !hasExpired(grant, dayAt(now)),
  );
  return drawsFrom(prepaid, least(wanted, most));
}

/** Pays the customer's unpaid invoices from its prepaid credit, the oldest invoice first. Credit never pays for a commitment. */
export async function payDueFromCredit(draft: Draft): Promise<void> {
  for (const { number, due } of draft.books.unpaid.filter(
    ({ predatesJournal, grantId }) => !predatesJournal && !grantId,
  )) {
    const draws = prepaidDraws(draft, due);
    if (draws.length === 0) return;
    const standing = await standingIn(draft, number);
    const takeBackCount = (await takeBacksIn(draft)).length;
    standing.draws.push(...draws.map((draw) => ({ ...draw, takeBackCount })));
    standing.paidFromCredit += sumOf(draws);
    const description = `Prepaid credit pays ${moneyText(sumOf(draws), draft.currency)} of ${idOf(draft, standing)}`;
    const transfers = transfersFrom(draws, ofInvoice('receivable', standing));
    const occasion = afterGrowthOf(draft.books, draws, bookedFrom(standing.undoneIn, occasionNow(draft)));
    change(draft, standing, occasion, ['credit_applied', description], transfers);
  }
}
