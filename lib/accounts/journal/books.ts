/* A customer's balances after an entry of its journal. They hold only what is still open, so they do not grow with history. */
import { type Cents, positive } from '../../core/money/money.ts';
import { addMonths, type Month, monthAt } from '../../core/months.ts';

export const ACCOUNTS = [
  'unbilled',
  'receivable',
  'cash',
  'prepaid_credit',
  'goodwill_credit',
  'revenue',
  'goodwill_given',
  'written_off',
] as const;
export type Account = (typeof ACCOUNTS)[number];

export const CREDIT_KINDS = ['prepaid', 'goodwill'] as const;
export type CreditKind = (typeof CREDIT_KINDS)[number];

/** One source of credit: an operator's grant, or what was paid on an invoice beyond its amount. */
export interface Grant {
  id: string;
  kind: CreditKind;
  /** Orders a customer's grants from the oldest to the newest. */
  rank: number;
  /** No payment is known to stand behind it, so it cannot be paid out. */
  isUnpaid?: true;
}

export interface LiveGrant {
  grant: Grant;
  /** It is below zero only for a shortfall that the journal was opened with. */
  left: Cents;
  /** How `left` has changed in each month that is still open. */
  changes: Record<Month, Cents>;
}

export interface Unpaid {
  number: number;
  month: Month;
  total: Cents;
  due: Cents;
  /** The last second of the day on which it is due. */
  dueAt: number;
  /** It was issued before the customer had a journal. Such an invoice does not lower the customer's balance. */
  predatesJournal?: true | undefined;
}

export interface Books {
  /** The last month that has closed for this customer. No later entry is booked in it. */
  closedThrough: Month | null;
  /** Debits are positive, so the credit that a customer holds is a negative balance. */
  accounts: Record<Account, Cents>;
  /** In the order in which invoices draw on them. */
  grants: LiveGrant[];
  /** The invoices on which something is due, oldest first. */
  unpaid: Unpaid[];
  /** The sum of all the charges that the journal has taken from the ledger. */
  chargesPosted: Cents;
  /** For each open month that has an entry: the charges that were posted in it, and those that its credit notes list. */
  openMonths: Record<Month, { posted: Cents; invoiced: Cents }>;
  invoiceCount: number;
  /** The latest month in which an invoice has been paid, written off or credited, or in which that was undone. */
  invoicesChangedIn: Month | null;
  /** How many grants and payments have come in. */
  inflowCount: number;
}

export const EMPTY_BOOKS: Books = {
  closedThrough: null,
  accounts: Object.fromEntries(ACCOUNTS.map((account) => [account, 0n])) as Books['accounts'],
  grants: [],
  unpaid: [],
  chargesPosted: 0n,
  openMonths: {},
  invoiceCount: 0,
  invoicesChangedIn: null,
  inflowCount: 0,
};

/** The books without the list of unpaid invoices. `due` is what is due on those that lower the customer's balance. */
export type Balances = Omit<Books, 'unpaid'> & { due: Cents };

export function balancesOf({ unpaid, ...books }: Books): Balances {
  return { ...books, due: unpaid.reduce((sum, { due, predatesJournal }) => sum + (predatesJournal ? 0n : due), 0n) };
}

export function creditOf({ accounts }: Pick<Books, 'accounts'>): Record<CreditKind | 'total', Cents> {
  const [goodwill, prepaid] = [-accounts.goodwill_credit, -accounts.prepaid_credit];
  return { goodwill, prepaid, total: goodwill + prepaid };
}

/** What the customer can spend of its credit. A shortfall in one kind of credit comes off the other. */
export function spendableCredit(books: Books): Cents {
  return positive(creditOf(books).total);
}

/** Goodwill is drawn before prepaid credit, and of two grants of one kind the older is drawn first. */
export function byDrawOrder({ grant: a }: LiveGrant, { grant: b }: LiveGrant): number {
  return Number(a.kind === 'prepaid') - Number(b.kind === 'prepaid') || a.rank - b.rank;
}

/** `month` itself while it is open, and otherwise the first month that is. */
export function openMonthFrom({ closedThrough }: Books, month: Month): Month {
  return closedThrough !== null && month <= closedThrough ? addMonths(closedThrough, 1) : month;
}

/** The month in which something that happened at this time is booked. */
export function monthFor(books: Books, at: number): Month {
  return openMonthFrom(books, monthAt(at));
}
