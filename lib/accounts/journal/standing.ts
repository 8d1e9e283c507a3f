/* Where an invoice stands: what is due on it, and what has paid or cancelled the rest. The invoice itself never changes. */
import type { Cents } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { SECOND_MS } from '../../core/time.ts';
import type { Grant, Unpaid } from './books.ts';
import type { Asked } from './grant-dates.ts';
import type { Buyer, Seller } from './parties.ts';

/** When something happened, the month in which it is booked, and who said so. */
export interface Occasion {
  at: number;
  month: Month;
  /** Null where billing did it by itself. */
  source: 'operator' | 'stripe' | null;
  note: string | null;
}

export interface Payment extends Occasion {
  id: string;
  cents: Cents;
  /** How much of it has been taken back, and when that last happened. */
  reversed: Cents;
  reversedAt: number | null;
}

export interface Draw {
  grant: Grant;
  cents: Cents;
  /** Where it paid an invoice that had been issued: how many take-backs came before it. None of those asks for it. */
  takeBackCount?: number;
}

/** A corrected copy of an invoice. */
interface Reissue {
  /** The id of the operator's request. */
  id: string;
  at: number;
  note: string;
  seller: Seller | null;
  customer: Buyer;
}

/** What an invoice sells, where that is credit. */
export interface Sale {
  kind: 'top_up' | 'commitment';
  grant: Grant;
  /** When the invoice was issued. */
  at: number;
  /** Billing made this top-up by itself, and the customer's saved card is to pay it. */
  isAutomatic?: boolean;
}

export interface Standing extends Omit<Unpaid, 'grantId'> {
  sale?: Sale;
  /** As on the invoice. */
  projectId: string | null;
  writtenOff: Cents;
  /** The month in which something was last written off. */
  writtenOffIn: Month | null;
  isVoid: boolean;
  payments: Payment[];
  /** The part of the payments that has become prepaid credit, because it was more than was due or a credit note gave it back. */
  overpaid: Cents;
  /** The credit that has paid the invoice and has not been given back, in the order in which it was drawn. */
  draws: Draw[];
  /** Only where a grant with dates paid it: what it asks for on each day, less what credit notes have taken off. */
  asked?: Asked;
  /** The prepaid credit that was applied after the invoice had been issued. */
  paidFromCredit: Cents;
  /** Each credit note that was set against it. `cancelled` is the part that came off what was due or written off. */
  creditNotes: { number: number; cents: Cents; cancelled: Cents }[];
  /** How many entries have changed it since it was issued, and the last of them. */
  changeCount: number;
  lastChange: Occasion | null;
  /** The latest month in which a payment or a write-off of an earlier month was undone. What replaces it is booked no earlier. */
  undoneIn: Month | null;
  /** The status and the date of the last request that changed it by marking it, so that a retry is recognised. */
  lastMarked?: { status: string; date?: string };
  reissues: Reissue[];
}

/** `overdue` is not among these, because it is `open` after the due date. */
export type PaymentStatus = 'open' | 'paid' | 'void' | 'credited';

export function standingKey(number: number): string {
  return `invoice#${number}`;
}

export function amountPaid({ payments }: Standing): Cents {
  return payments.reduce((sum, { cents, reversed }) => sum + cents - reversed, 0n);
}

/** An invoice that never had anything to pay is `paid`. One whose whole amount was cancelled is `credited`. */
export function statusOf(standing: Standing): PaymentStatus {
  if (standing.due > 0n) return 'open';
  if (standing.isVoid) return 'void';
  return standing.total === 0n || amountPaid(standing) + standing.paidFromCredit > 0n ? 'paid' : 'credited';
}

export function isTopUp({ sale }: Pick<Standing, 'sale'>): boolean {
  return sale?.kind === 'top_up';
}

/** Nothing is owed on a top-up, so it is never overdue. */
export function isOverdue(invoice: Pick<Standing, 'due' | 'dueAt' | 'sale'>, now: number): boolean {
  const { due, dueAt } = invoice;
  return due > 0n && !isTopUp(invoice) && now >= dueAt + SECOND_MS;
}
