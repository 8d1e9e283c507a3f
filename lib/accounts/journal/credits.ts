import { type Cents, type Currency, formatCents, sumCents, toCents } from '../../core/money/money.ts';
import { dataOf, documentItem, readDocument } from '../../platform/table/documents.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import { LAST, padded } from '../../platform/table/sort-keys.ts';
import { firstItems, itemsOf, type Key, type Query, type Table } from '../../platform/table/table.ts';
import { withCurrency } from '../../upgrade/currency.ts';

export interface Grant {
  id: string;
  customerId: string;
  /** Where the request named the customer by a project. */
  projectId: string | null;
  kind: 'prepaid' | 'goodwill';
  amount: string;
  currency: Currency;
  note: string;
  /** For operators only. */
  internalNote: string | null;
  jobId: string | null;
  reverses: string | null;
  createdAt: number;
}

/** How far a customer's journal of credits has got, and its amounts added up. */
export interface Granted {
  count: number;
  total: Cents;
  goodwill: Cents;
}

/** Format 1 has no `goodwill`. */
export type JournalEntry = Grant & { after: { count: number; total: string; goodwill?: string } };

/** Reserves an id, across customers, for one content. Its journal entry can only lie past `countBefore`. */
export interface Reservation {
  grant: Grant;
  countBefore: number;
}

function upgrade<Stored extends Grant>(stored: Stored & { projectId: string }): Stored {
  return { ...withCurrency(stored), customerId: stored.projectId, internalNote: null };
}

function reservationKey(id: string): Key {
  return { pk: `credit#${id}`, sk: 'credit' };
}

function entryKey(customerId: string, count: number): Key {
  return { pk: `credits#${customerId}`, sk: padded(count, 9) };
}

function queryAfter(customerId: string, count: number): Query {
  const { pk, sk } = entryKey(customerId, count + 1);
  return { partition: pk, between: [sk, LAST] };
}

async function* entriesOf(table: Table, query: Query): AsyncGenerator<JournalEntry> {
  for await (const item of itemsOf(table, query)) yield dataOf<JournalEntry>(item, { 1: upgrade });
}

/** A customer's credits after the first `count`, oldest first. */
export function entriesAfter(table: Table, customerId: string, count: number): AsyncGenerator<JournalEntry> {
  return entriesOf(table, queryAfter(customerId, count));
}

/** A customer's credits, newest first. */
export function journalOf(table: Table, customerId: string): AsyncGenerator<JournalEntry> {
  return entriesOf(table, { ...queryAfter(customerId, 0), descending: true, pageSize: 25 });
}

export function goodwillIn(grants: readonly Grant[], currency: Currency): Cents {
  const goodwill = grants.filter(({ kind }) => kind === 'goodwill');
  return sumCents(goodwill, currency);
}

export async function grantedSoFar(table: Table, customerId: string): Promise<Granted> {
  const [item] = await firstItems(table, { ...queryAfter(customerId, 0), descending: true }, 1);
  if (!item) return { count: 0, total: 0n, goodwill: 0n };
  const { after, currency } = dataOf<JournalEntry>(item, { 1: upgrade });
  const goodwill =
    after.goodwill === undefined
      ? goodwillIn((await Array.fromAsync(entriesAfter(table, customerId, 0))).slice(0, after.count), currency)
      : toCents(after.goodwill, currency);
  return { count: after.count, total: toCents(after.total, currency), goodwill };
}

export async function readReservation(table: Table, id: string): Promise<Reservation | undefined> {
  const upgraded = (stored: Reservation): Reservation => ({ ...stored, grant: upgrade(stored.grant as never) });
  return (await readDocument(table, reservationKey(id), { 1: upgraded }))?.data;
}

/** Returns the stored reservation, which is an earlier one if the id was taken. */
export async function reserve(table: Table, grant: Grant): Promise<Reservation> {
  const reservation = { grant, countBefore: (await grantedSoFar(table, grant.customerId)).count };
  if (await table.put(documentItem(reservationKey(grant.id), reservation), 'absent')) return reservation;
  return (await readReservation(table, grant.id)) ?? reservation;
}

/** Whether the journal has this id past its first `count` entries. */
export async function isEntered(table: Table, { id, customerId }: Grant, count: number): Promise<boolean> {
  for await (const entry of entriesAfter(table, customerId, count)) if (entry.id === id) return true;
  return false;
}

/** Appends a reserved grant to its customer's journal: once, however often it is asked, and by however many at a time. */
export async function enter(table: Table, { grant, countBefore }: Reservation): Promise<void> {
  const { customerId, amount, currency } = grant;
  let checked = countBefore;
  await untilWritten(table, `The credit of ${customerId}`, async () => {
    // Read before the search, so that the search covers every entry in front of the place that is tried.
    const { count, total, goodwill } = await grantedSoFar(table, customerId);
    if (await isEntered(table, grant, checked)) return true;
    checked = count;
    const after = {
      count: count + 1,
      total: formatCents(total + toCents(amount, currency), currency),
      goodwill: formatCents(goodwill + goodwillIn([grant], currency), currency),
    };
    return (await table.put(documentItem(entryKey(customerId, after.count), { ...grant, after }), 'absent')) || RACED;
  });
}
