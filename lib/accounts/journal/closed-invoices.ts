import type { Currency } from '../../core/money/currencies.ts';
import type { Month } from '../../core/months.ts';
import { dataOf, documentItem, readDocument } from '../../platform/table/documents.ts';
import { mergedItems } from '../../platform/table/merged-queries.ts';
import { allShards, LAST, padded, shardOf } from '../../platform/table/sort-keys.ts';
import { itemsOf, type Key, type Table } from '../../platform/table/table.ts';
import { INVOICE_UPGRADES } from '../../upgrade/invoices.ts';
import { invoicingPartition } from '../ledger/invoicing-state.ts';
import type { CreditKind, Grant } from './books.ts';
import type { Commit } from './entries.ts';
import type { Buyer, Seller } from './parties.ts';
import type { Sale } from './standing.ts';
import { recordAt } from './store.ts';

/** An invoice or a credit note, without its lines. It never changes. */
export interface ClosedInvoice {
  /** A `month` invoice is the one that closing makes. A customer has at most one for each month. */
  kind: 'month' | 'credit_note' | Sale['kind'];
  /** The top-up or the commitment that it is for. */
  sale?: { id: string; isAutomatic?: boolean | undefined } & Pick<Grant, 'startsOn' | 'expiresOn'>;
  customerId: string;
  /** The customer's id, where all its lines are of the project of that name. */
  projectId: string | null;
  number: number;
  month: Month;
  /** The latest month of any of the customer's invoices up to this one. A credit note can precede an earlier month's invoice. */
  latestMonth: Month;
  closedAt: number;
  /** The last second of the day on which it is due. */
  dueAt: number;
  /** Null where none had been set. */
  seller: Seller | null;
  customer: Buyer;
  /** The partition that holds its lines. */
  linesAt: string;
  lineCount: number;
  /** The months in which its charges are dated. */
  chargeMonths: Month[];
  /** The first and the last of its jobs' ids. Where this is missing, it may list any job. */
  jobRange?: [string, string] | undefined;
  currency: Currency;
  subtotal: string;
  creditsApplied: string;
  carriedForward: string;
  total: string;
  creditBalance: string;
  /** Where a credit note's amount went. */
  setAgainst?: SetAgainst[];
  /** Only on a corrected copy, which is put together when it is read. */
  reissue?: { revision: number; at: number; note: string };
}

export const CREDIT_NOTE_PARTS = ['due', 'written_off', 'paid', 'credit', 'taken_back'] as const;

export interface SetAgainst {
  /** The number of an earlier invoice. Null for a part that belongs to none. */
  invoice: number | null;
  /** What it came off on that invoice. `taken_back` is credit that paid the invoice and was then taken back. */
  part: (typeof CREDIT_NOTE_PARTS)[number];
  creditId: string | null;
  creditKind: CreditKind | null;
  amount: string;
}

const INVOICES = 'invoice#';
const MOST_INVOICES = 999_999;

/** The key of the journal's record that holds the customer's last invoice. That invoice may not be filed yet. */
export const LATEST_INVOICE = 'latest-invoice';

export function invoiceId({ customerId, number }: Pick<ClosedInvoice, 'customerId' | 'number'>): string {
  return `inv-${customerId}-${padded(number, 4)}`;
}

function invoiceKey(customerId: string, number: number): Key {
  return { pk: invoicingPartition(customerId), sk: INVOICES + padded(number, 6) };
}

/** A corrected copy has an id of its own, beside that of the invoice that it copies. */
export function documentId(invoice: ClosedInvoice): string {
  return invoiceId(invoice) + (invoice.reissue ? `-r${invoice.reissue.revision}` : '');
}

/** Where a month begins in the register of every customer's invoices, which has the newest month first. */
export function registerKeyOfMonth(month: Month): string {
  return `${999_999 - Number(month.replace('-', ''))}#`;
}

/** Within a month the register goes by customer. The month's invoice comes first, and then the others from the newest. */
export function registerKey({ month, customerId, kind, number }: ClosedInvoice): string {
  return registerKeyOfMonth(month) + customerId + (kind === 'month' ? '' : `!${padded(MOST_INVOICES - number, 6)}`);
}

/** Makes an invoice readable: under its customer, and in the register of all. Idempotent. */
export async function fileInvoice(table: Table, invoice: ClosedInvoice): Promise<void> {
  const { customerId, number } = invoice;
  await table.put(documentItem(invoiceKey(customerId, number), invoice), 'absent');
  await table.put(documentItem({ pk: shardOf('invoices', customerId), sk: registerKey(invoice) }, invoice), 'absent');
}

export async function readInvoice(table: Table, id: string): Promise<ClosedInvoice | undefined> {
  const [, customerId, number] = /^inv-(.{1,128})-(\d{4}|[1-9]\d{4,5})$/.exec(id) ?? [];
  if (!customerId) return undefined;
  return (await readDocument(table, invoiceKey(customerId, Number(number)), INVOICE_UPGRADES))?.data;
}

/** A customer's filed invoices, newest first, from the one numbered `upTo` down. */
export async function* customerInvoices(
  table: Table,
  customerId: string,
  upTo = MOST_INVOICES,
  pageSize = 6,
): AsyncGenerator<ClosedInvoice> {
  const { pk: partition, sk } = invoiceKey(customerId, upTo);
  for await (const item of itemsOf(table, { partition, between: [INVOICES, sk], descending: true, pageSize }))
    yield dataOf(item, INVOICE_UPGRADES);
}

/** Every customer's invoices in the order of `registerKey`, both bounds included. The read is strongly consistent. */
export async function* registeredInvoices(
  table: Table,
  from = '0',
  to = LAST,
  pageSize = 12,
): AsyncGenerator<ClosedInvoice> {
  const between: [string, string] = [from, to];
  const shards = allShards('invoices').map((partition) => ({ partition, between, pageSize }));
  for await (const [, item] of mergedItems(table, shards)) yield dataOf(item, INVOICE_UPGRADES);
}

/** Files the last invoice that the journal has issued. Whoever issues one calls this first, so all the others are filed. */
export async function fileLatestInvoice(table: Table, customerId: string, head: Commit): Promise<void> {
  const latest =
    head.books.invoiceCount > 0 && (await recordAt<ClosedInvoice>(table, customerId, head, LATEST_INVOICE));
  if (latest) await fileInvoice(table, latest.data);
}

/** The invoices of `month` and of later months that had been issued as of `head`, from the highest number down to `after`, which is left out. */
export async function invoicesSince(
  table: Table,
  customerId: string,
  head: Commit,
  month: Month,
  after = 0,
): Promise<ClosedInvoice[]> {
  const { invoiceCount } = head.books;
  const latest = invoiceCount > 0 && (await recordAt<ClosedInvoice>(table, customerId, head, LATEST_INVOICE))?.data;
  if (!latest || latest.latestMonth < month) return [];
  const found = latest.number === invoiceCount ? [latest] : [];
  const upTo = invoiceCount - found.length;
  for await (const invoice of upTo > after ? customerInvoices(table, customerId, upTo) : []) {
    if (invoice.latestMonth < month || invoice.number <= after) break;
    found.push(invoice);
  }
  return found.filter((invoice) => invoice.month >= month);
}
