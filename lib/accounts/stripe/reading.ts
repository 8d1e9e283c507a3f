/* What has become of a finalized Stripe invoice, in our own terms: in cents, and before the tax that Stripe added. */
import type Stripe from 'stripe';
import { type Cents, type Currency, least, positive, roundHalfUp, toCents } from '../../core/money/money.ts';
import { fromStripe } from '../../core/money/stripe-amounts.ts';
import { SECOND_MS } from '../../core/time.ts';
import { type Payment, paymentsOf } from './collected.ts';
import type { Sending } from './drafts.ts';
import { askedBy, beforeAddedTax } from './totals.ts';

/** Money that paid our part of the invoice. */
export interface Collected extends Omit<Payment, 'gross' | 'returned'> {
  cents: Cents;
  returned: Cents;
}

/** What a reading gives the journal to record. */
export interface Heard {
  payments: Collected[];
  /** What the credit notes of Stripe's own users took off, before the invoice was paid and afterwards. */
  forgiven: { before: Cents; after: Cents };
  /** When someone other than billing voided it. */
  voidedAt: number | null;
  /** What Stripe is still collecting of our part. */
  remaining: Cents;
  /** Stripe calls it paid. */
  isPaid: boolean;
  /** It has been edited in Stripe. */
  isRevised?: boolean;
  /** Why its refunds and disputes could not be read. */
  unread?: string | undefined;
}

export interface Reading extends Heard {
  /** The invoice that we made or, if that has been edited in Stripe, its latest revision. */
  theirs: Stripe.Invoice;
  /** All its credit notes, with the void ones, newest first. */
  creditNotes: Stripe.CreditNote[];
  /** What an edit in Stripe has added to our part. */
  added: Cents;
  /** It has also collected the debt that was on the customer's balance in Stripe. */
  hasPaidBalance: boolean;
  /** A dispute is open, so its payment may yet be restored. */
  isDisputed: boolean;
}

export function isCollecting({ status }: Stripe.Invoice): boolean {
  return status === 'open' || status === 'uncollectible';
}

/** Editing a finalized invoice in Stripe voids it, and puts a revision in its place. */
async function latestRevision(stripe: Stripe, invoice: Stripe.Invoice): Promise<Stripe.Invoice> {
  const { id, latest_revision: latest } = invoice;
  return latest && latest !== id ? latestRevision(stripe, await stripe.invoices.retrieve(String(latest))) : invoice;
}

/** The amount that one of our own credit notes was made for. Undefined for anyone else's. */
export function ownAmountOf({ metadata, currency }: Stripe.CreditNote): Cents | undefined {
  return metadata?.rft_billing_amount ? toCents(metadata.rft_billing_amount, currency) : undefined;
}

/** The part of `net` that `part` is of `whole`. */
function shareOf(net: bigint, part: number | bigint, whole: number | bigint): bigint {
  return whole > 0 ? roundHalfUp(net * BigInt(part), BigInt(whole)) : 0n;
}

function sum<Each>(all: readonly Each[], amountOf: (each: Each) => bigint | number): bigint {
  return all.reduce((total, each) => total + BigInt(amountOf(each)), 0n);
}

/** `mayHaveNotes` has the credit notes listed even where the invoice shows none, as it does once they are void. */
export async function readInvoiceBack(sending: Sending, chosen: string, mayHaveNotes: boolean): Promise<Reading> {
  const { stripe, invoice } = sending;
  const { currency } = invoice;
  const original = await stripe.invoices.retrieve(chosen);
  const theirs = await latestRevision(stripe, original);
  const isCredited = theirs.pre_payment_credit_notes_amount + theirs.post_payment_credit_notes_amount > 0;
  const creditNotes =
    isCredited || mayHaveNotes
      ? await Array.fromAsync(stripe.creditNotes.list({ invoice: theirs.id, limit: 100 }))
      : [];
  const issued = creditNotes.filter(({ status }) => status === 'issued');
  const { payments, isDisputed, unread } = await paymentsOf(stripe, theirs, issued);

  const net = fromStripe(beforeAddedTax(theirs), currency);
  const added = positive(net - askedBy(invoice, original));
  const credited = (notes: Stripe.CreditNote[], part: 'pre_payment_amount' | 'post_payment_amount'): Cents =>
    sum(notes, (note) =>
      shareOf(ownAmountOf(note) ?? fromStripe(beforeAddedTax(note), currency), note[part], note.total),
    );
  const owed = {
    net: positive(net - added - credited(issued, 'pre_payment_amount')),
    gross: positive(
      BigInt(theirs.total) - shareOf(BigInt(theirs.total), added, net) - sum(issued, (note) => note.pre_payment_amount),
    ),
  };
  const refunded = {
    net: credited(issued, 'post_payment_amount'),
    gross: sum(issued, (note) => note.post_payment_amount),
  };
  const collected = ourPartOf(payments, theirs, { owed, refunded }, currency);
  const others = issued.filter((note) => ownAmountOf(note) === undefined);
  const { status, metadata, status_transitions: times } = theirs;
  const isVoidedThere = status === 'void' && metadata?.rft_billing_ended !== 'void';
  return {
    theirs,
    creditNotes,
    added,
    payments: collected.filter(({ isOutOfBand }) => !isOutOfBand || metadata?.rft_billing_ended !== 'paid'),
    forgiven: { before: credited(others, 'pre_payment_amount'), after: credited(others, 'post_payment_amount') },
    voidedAt: isVoidedThere ? (times.voided_at ?? theirs.created) * SECOND_MS : null,
    remaining: isCollecting(theirs) ? owed.net - sum(collected, ({ cents }) => cents) : 0n,
    isPaid: status === 'paid',
    isRevised: theirs !== original,
    hasPaidBalance:
      status === 'paid' && theirs.starting_balance > 0 && sum(payments, ({ gross }) => gross) > owed.gross,
    isDisputed,
    unread,
  };
}

/** One amount, before the tax that Stripe added and with it. */
interface Taxed {
  net: Cents;
  gross: bigint;
}

/**
 * Each payment includes its share of the tax. Payments go first to what is owed for our part, and whatever they pay
 * beyond that is not ours: an earlier debt on the customer's balance, a line added in Stripe, or an overpayment that Stripe keeps.
 * Credit notes have `refunded` a part. Their tax is taken as they state it, because Stripe rounds it for each one.
 */
function ourPartOf(
  payments: readonly Payment[],
  theirs: Stripe.Invoice,
  { owed, refunded }: { owed: Taxed; refunded: Taxed },
  currency: Currency,
): Collected[] {
  const netOf = (gross: bigint): Cents => shareOf(fromStripe(beforeAddedTax(theirs), currency), gross, theirs.total);
  const paidBy = (gross: bigint): Cents => (gross >= owed.gross ? owed.net : least(netOf(gross), owed.net));
  const returnedBy = (gross: bigint): Cents =>
    shareOf(refunded.net, least(gross, refunded.gross), refunded.gross) + netOf(positive(gross - refunded.gross));
  let [grossSoFar, netSoFar, returnedSoFar] = [0n, 0n, 0n];
  return payments.map(({ gross, returned, ...payment }) => {
    grossSoFar += BigInt(gross);
    const cents = paidBy(grossSoFar) - netSoFar;
    netSoFar += cents;
    const back = returnedBy(returnedSoFar + BigInt(returned)) - returnedBy(returnedSoFar);
    returnedSoFar += BigInt(returned);
    return { ...payment, cents, returned: returned >= gross ? cents : least(back, cents) };
  });
}
