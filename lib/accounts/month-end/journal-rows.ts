/* Which credits and payments a month's statement takes. Each is taken by exactly one month. */
import { type Cents, formatCents, toCents } from '../../core/money/money.ts';
import { boundsOf, type Month, monthAt } from '../../core/months.ts';
import { SECOND_MS, wholeSeconds } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { grantEntry, invoiceEntries } from '../credit/history.ts';
import type { CreditEntry } from '../credit/schemas.ts';
import { entriesAfter, goodwillIn, type JournalEntry } from '../journal/credits.ts';
import type { CreditBalance } from '../journal/position.ts';
import { type ClosedInvoice, invoiceId } from '../ledger/closed-invoices.ts';
import { paymentChanges } from '../ledger/payments.ts';
import { type PaymentChange, type PaymentStatus, readReceivables } from '../ledger/receivables.ts';

/** The entries of a journal that statements have taken: the first `through`, less those left for a later month. */
export interface Taken {
  through: number;
  except: number[];
}

export const NONE_TAKEN: Taken = { through: 0, except: [] };

export interface PaymentRow extends Pick<PaymentChange, 'status' | 'source' | 'note'> {
  invoice_id: string;
  at: number;
  belongs_to: Month;
  paid: string;
  voided: string;
}

function countToSkip({ through, except }: Taken): number {
  return (except[0] ?? through + 1) - 1;
}

function isLeft({ through, except }: Taken, count: number): boolean {
  return count > through || except.includes(count);
}

function takenAfter(before: Taken, left: number[], taken: number[]): Taken {
  const through = taken.reduce((most, count) => Math.max(most, count), before.through);
  const isTaken = new Set(taken);
  return { through, except: left.filter((count) => count <= through && !isTaken.has(count)) };
}

/**
 * The credits granted by the month's end, and then its invoice's use of credit. A later credit counts here too if the
 * invoice needed it, so that a month never uses credit that it does not show.
 */
export async function creditRows(
  { table, book: { currency } }: Services,
  { customerId, month, invoice }: { customerId: string; month: Month; invoice: ClosedInvoice | undefined },
  opening: CreditBalance,
  before: Taken,
): Promise<{ rows: CreditEntry[]; taken: Taken }> {
  const unread = await Array.fromAsync(entriesAfter(table, customerId, countToSkip(before)));
  const left = unread.filter(({ after }) => isLeft(before, after.count));
  const [use] = invoice ? await invoiceEntries(table, invoice) : [];
  const used = { goodwill: -toCents(use?.goodwill ?? '0', currency), prepaid: -toCents(use?.prepaid ?? '0', currency) };

  const has = { ...opening };
  const grants: JournalEntry[] = [];
  const take = (entry: JournalEntry): void => {
    const goodwill = goodwillIn([entry], currency);
    has.goodwill += goodwill;
    has.prepaid += toCents(entry.amount, currency) - goodwill;
    grants.push(entry);
  };
  const isInMonth = ({ createdAt }: JournalEntry): boolean => createdAt < boundsOf(month)[1] * SECOND_MS;
  left.filter(isInMonth).forEach(take);
  for (const entry of left) {
    const isNeeded = used[entry.kind] > 0n && has[entry.kind] < used[entry.kind];
    if (!isInMonth(entry) && isNeeded && entry.after.count <= (invoice?.creditCount ?? 0)) take(entry);
  }

  let balance: Cents = opening.goodwill + opening.prepaid;
  const rows = [...grants.map((grant) => grantEntry(grant, 0n, false)), ...(use ? [use] : [])].map((row) => {
    balance += toCents(row.amount, currency);
    return { ...row, balance: formatCents(balance, currency) };
  });
  const counts = (entries: JournalEntry[]): number[] => entries.map(({ after }) => after.count);
  return { rows, taken: takenAfter(before, counts(left), counts(grants)) };
}

/** The changes of payment status that happened by the month's end. */
export async function paymentRows(
  { table, book: { currency } }: Services,
  { customerId, month }: { customerId: string; month: Month },
  before: Taken,
): Promise<{ rows: PaymentRow[]; taken: Taken }> {
  const receivables = await readReceivables(table, customerId);
  const unread = await Array.fromAsync(paymentChanges(table, customerId, receivables, countToSkip(before)));
  const left = unread.filter(({ count }) => isLeft(before, count));
  const changes = left.filter(({ at }) => monthAt(at) <= month);
  const rows = changes.map(({ number, total, before: was, status, source, at, note }) => {
    const into = (each: PaymentStatus): string =>
      formatCents(toCents(total, currency) * (BigInt(status === each) - BigInt(was === each)), currency);
    const invoice_id = invoiceId({ customerId, number });
    return {
      invoice_id,
      at: wholeSeconds(at),
      belongs_to: monthAt(at),
      status,
      source,
      note,
      paid: into('paid'),
      voided: into('void'),
    };
  });
  const counts = (entries: PaymentChange[]): number[] => entries.map(({ count }) => count);
  return { rows, taken: takenAfter(before, counts(left), counts(changes)) };
}
