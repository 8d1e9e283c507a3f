/* What a customer's balance is made of. Every figure is a running total, so a read does not grow with history. */
import { type Cents, least, sumCents } from '../../core/money/money.ts';
import type { Services } from '../../platform/services.ts';
import { balancesBeforeJournal } from '../../upgrade/journal/balances.ts';
import { readInvoicingState } from '../ledger/invoicing-state.ts';
import { unexaminedReductions } from '../ledger/reductions.ts';
import { chargedIn } from '../ledger/totals.ts';
import { type Balances, balancesOf, creditOf, EMPTY_BOOKS } from './books.ts';
import { lastBalances } from './store.ts';

export interface Position {
  goodwill: Cents;
  prepaid: Cents;
  /** The charges that no invoice lists yet, and the used credit that has been taken back since the last invoice. */
  uninvoiced: Cents;
  /** What is due on invoices. */
  due: Cents;
  /** How many grants and payments have come in. */
  inflowCount: number;
}

/** The customer's balances, from one item. Unlike `readHead`, this needs no right to write the journal. */
export async function readBalances(services: Services, customerId: string): Promise<Balances> {
  const balances = await lastBalances(services.table, customerId);
  if (balances) return balances;
  if (!(await readInvoicingState(services.table, customerId)).beforeJournal) return balancesOf(EMPTY_BOOKS);
  return (await balancesBeforeJournal(services, customerId)) ?? readBalances(services, customerId);
}

export async function readPosition(services: Services, customerId: string): Promise<Position> {
  const { table, book } = services;
  const [books, charged] = await Promise.all([readBalances(services, customerId), chargedIn(services, customerId)]);
  const { accounts, due, chargesPosted, inflowCount } = books;
  const { goodwill, prepaid } = creditOf(books);
  // A reduction of charges that were never paid for frees no money. Until its credit note shows which invoice it
  // concerns, it is left out of the balance as far as the customer has such charges.
  const neverPaid = accounts.written_off + accounts.receivable - due;
  const inDoubt = neverPaid > 0n ? least(neverPaid, await unexaminedReductions(table, customerId, book.currency)) : 0n;
  const uninvoiced = accounts.unbilled + sumCents(charged, book.currency) - chargesPosted + inDoubt;
  return { goodwill, prepaid, uninvoiced, due, inflowCount };
}
