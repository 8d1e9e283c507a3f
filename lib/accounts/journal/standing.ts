/* Where an invoice stands: what is due on it, and what has paid or cancelled the rest. The invoice itself never changes. */
import type { Cents } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { SECOND_MS } from '../../core/time.ts';
import type { Grant, Unpaid } from './books.ts';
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

export interface Standing extends Unpaid {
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

export function isOverdue({ due, dueAt }: Unpaid, now: number): boolean {
  return due > 0n && now >= dueAt + SECOND_MS;
}
