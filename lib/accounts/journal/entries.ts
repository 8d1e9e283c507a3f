/* What a customer's journal is made of. */
import { type Cents, type Currency, sumOf } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import type { Day } from '../ledger/days.ts';
import type { Account, Books, CreditKind } from './books.ts';
import type { Occasion, PaymentStatus } from './standing.ts';

export const ENTRY_TYPES = [
  'charges',
  'invoice',
  'credit_note',
  'credit',
  'credit_applied',
  'credit_unapplied',
  'credit_advanced',
  'credit_sale',
  'credit_expired',
  'payment',
  'payment_reversal',
  'write_off',
  'write_off_reversal',
  'payout',
] as const;
export type EntryType = (typeof ENTRY_TYPES)[number];

export interface Posting {
  account: Account;
  /** A debit is positive. */
  cents: Cents;
  /** The number of the invoice that it concerns. */
  invoice?: number | undefined;
  creditId?: string | undefined;
}

/** An operator's request to grant credit or, with a negative amount, to take it back. */
export interface Credit {
  id: string;
  customerId: string;
  /** Where the request named the customer by a project. */
  projectId: string | null;
  kind: CreditKind;
  amount: string;
  currency: Currency;
  note: string;
  /** For operators only. */
  internalNote: string | null;
  jobId: string | null;
  reverses: string | null;
  createdAt: number;
  startsOn?: Day | undefined;
  expiresOn?: Day | undefined;
  /** It is a credit that is granted anew for each month, or it is one month's grant of such a credit. */
  repeat?: 'monthly' | undefined;
}

/** An entry's postings add up to zero. */
export interface Entry extends Occasion {
  id: string;
  type: EntryType;
  description: string;
  createdAt: number;
  postings: Posting[];
  /** The invoice that it issues or changes, with that invoice's status afterwards. */
  invoice?: { number: number; projectId: string | null; status: PaymentStatus } | undefined;
  /** The request that it carries out. */
  credit?: Credit | undefined;
}

/** Something about an invoice that webhooks and Stripe are to be told. `change` names a change of its payment. */
export interface Notice {
  number: number;
  change?: string;
}

/** Entries that were made together, and the books after them. Storing the next commit's item is what makes them count. */
export interface Commit {
  /** Counts the customer's commits from 1. A customer with no journal has the commit 0, which is not stored. */
  number: number;
  entries: Entry[];
  books: Books;
  /** The records that it changed, by their keys. */
  records: Record<string, unknown>;
  notices: Notice[];
  /** More commits must follow before the journal holds all that an earlier version stored. */
  isOpening?: true;
}

export function sumOfPostings(entries: readonly Entry[], isCounted: (posting: Posting) => boolean): Cents {
  return sumOf(entries.flatMap((entry) => entry.postings).filter(isCounted));
}

/** How much these entries add to the customer's credit of one kind. */
export function creditAdded(entries: readonly Entry[], kind: CreditKind): Cents {
  return -sumOfPostings(entries, ({ account }) => account === `${kind}_credit`);
}

export function entriesIn(commits: readonly Pick<Commit, 'entries'>[], isMonth: (month: Month) => boolean): Entry[] {
  return commits.flatMap(({ entries }) => entries).filter(({ month }) => isMonth(month));
}

export function changesCredit({ postings }: Entry): boolean {
  return postings.some(({ account }) => account === 'goodwill_credit' || account === 'prepaid_credit');
}
