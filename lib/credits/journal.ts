import { withCurrency } from '../core/money/currencies.ts';
import { type Currency, formatCents, toCents } from '../core/money/money.ts';
import { dataOf, documentItem, MOST_RACES, readDocument } from '../platform/table/documents.ts';
import { LAST, padded } from '../platform/table/sort-keys.ts';
import { firstItems, itemsOf, type Key, type Query, type Table } from '../platform/table/table.ts';

export interface Grant {
  id: string;
  projectId: string;
  kind: 'prepaid' | 'goodwill';
  amount: string;
  currency: Currency;
  note: string;
  jobId: string | null;
  reverses: string | null;
  createdAt: number;
}

/** How far a project's journal of credits has got. */
export interface Granted {
  count: number;
  /** All its amounts added up. */
  total: string;
}

export type JournalEntry = Grant & { after: Granted };

/** Reserves an id, across projects, for one content. Its journal entry can only lie past `countBefore`. */
export interface Reservation {
  grant: Grant;
  countBefore: number;
}

function reservationKey(id: string): Key {
  return { pk: `credit#${id}`, sk: 'credit' };
}

function entryKey(projectId: string, count: number): Key {
  return { pk: `credits#${projectId}`, sk: padded(count, 9) };
}

function entriesAfter(projectId: string, count: number): Query {
  const { pk, sk } = entryKey(projectId, count + 1);
  return { partition: pk, between: [sk, LAST] };
}

export async function grantedSoFar(table: Table, projectId: string): Promise<Granted> {
  const [latest] = await firstItems(table, { ...entriesAfter(projectId, 0), descending: true }, 1);
  return latest ? dataOf<JournalEntry>(latest).after : { count: 0, total: '0' };
}

/** A project's credits, newest first. */
export async function* journalOf(table: Table, projectId: string): AsyncGenerator<JournalEntry> {
  for await (const item of itemsOf(table, { ...entriesAfter(projectId, 0), descending: true, pageSize: 200 }))
    yield dataOf<JournalEntry>(item, withCurrency);
}

export async function readReservation(table: Table, id: string): Promise<Reservation | undefined> {
  const upgrade = (stored: Reservation): Reservation => ({ ...stored, grant: withCurrency(stored.grant) });
  return (await readDocument(table, reservationKey(id), upgrade))?.data;
}

/** Gives the stored reservation, which is an earlier one if the id was taken. */
export async function reserve(table: Table, grant: Grant): Promise<Reservation> {
  const reservation = { grant, countBefore: (await grantedSoFar(table, grant.projectId)).count };
  if (await table.put(documentItem(reservationKey(grant.id), reservation), 'absent')) return reservation;
  return (await readReservation(table, grant.id)) ?? reservation;
}

/** Appends a reserved grant to its project's journal: once, however often it is asked, and by however many at a time. */
export async function enter(table: Table, { grant, countBefore }: Reservation): Promise<void> {
  const { id, projectId, amount, currency } = grant;
  let checked = countBefore;
  for (let race = 0; race < MOST_RACES; race++) {
    // Read before the search, so that the search covers every entry in front of the place that is tried.
    const { count, total } = await grantedSoFar(table, projectId);
    for await (const item of itemsOf(table, entriesAfter(projectId, checked)))
      if (dataOf<JournalEntry>(item).id === id) return;
    checked = count;
    const after = {
      count: count + 1,
      total: formatCents(toCents(total, currency) + toCents(amount, currency), currency),
    };
    if (await table.put(documentItem(entryKey(projectId, after.count), { ...grant, after }), 'absent')) return;
  }
  throw new Error(`Project ${projectId} kept getting credits while ${id} was being entered.`);
}
