import type { Currency } from '../../core/money/currencies.ts';
import type { Month } from '../../core/months.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { dataOf, documentItem, readDocument } from '../../platform/table/documents.ts';
import { mergedItems } from '../../platform/table/merged-queries.ts';
import { allShards, LAST, padded, shardOf } from '../../platform/table/sort-keys.ts';
import { itemsOf, type Key, type Table } from '../../platform/table/table.ts';
import { withCurrency } from '../../upgrade/currency.ts';
import { type Buyer, DAYS_UNTIL_DUE, dueAtOf, type Seller } from './parties.ts';
import { rowPages } from './rows.ts';

/** An invoice without its lines. It never changes. */
export interface ClosedInvoice {
  customerId: string;
  /** The customer's id, where all its lines are of the project of that name. */
  projectId: string | null;
  number: number;
  month: Month;
  closedAt: number;
  /** The last second of the day on which it is due. */
  dueAt: number;
  /** Null where none had been set. */
  seller: Seller | null;
  customer: Buyer;
  /** The partition that holds its lines. */
  run: string;
  lineCount: number;
  /** The months in which its charges are dated. */
  chargeMonths: Month[];
  currency: Currency;
  subtotal: string;
  creditsApplied: string;
  carriedForward: string;
  total: string;
  /** How many of the customer's credits had been granted when it closed. */
  creditCount: number;
  /** Credit applied less amounts carried forward, over all the customer's invoices up to this one. */
  creditUsed: string;
  creditBalance: string;
  /** Format 1 has none: `runningTotalsOf` works them out. */
  running?: RunningTotals;
}

export interface RunningTotals {
  /** The goodwill in this invoice's `creditsApplied`. */
  goodwillApplied: string;
  /** That, and `subtotal`, over all the customer's invoices up to this one. */
  goodwillUsed: string;
  invoiced: string;
}

/** A charge on an invoice. One that corrects others also says where those were billed. */
export type Line = Charge & { origin?: { month: Month; invoiceIds: string[] } };

const INVOICES = 'invoice#';

export function upgradeInvoice(stored: ClosedInvoice & { projectId: string }): ClosedInvoice {
  const customer = { name: stored.projectId, address: null, email: null, taxId: null, purchaseOrder: null };
  const dueAt = dueAtOf(stored.closedAt, DAYS_UNTIL_DUE);
  return { ...withCurrency(stored), customerId: stored.projectId, dueAt, seller: null, customer };
}

/** Holds a customer's invoicing state, invoices, totals and statements. */
export function invoicingPartition(customerId: string): string {
  return `books#${customerId}`;
}

export function invoiceId({ customerId, number }: Pick<ClosedInvoice, 'customerId' | 'number'>): string {
  return `inv-${customerId}-${padded(number, 4)}`;
}

function invoiceKey(customerId: string, number: number): Key {
  return { pk: invoicingPartition(customerId), sk: INVOICES + padded(number, 6) };
}

/** The place of an invoice among every customer's: the newest month first, then by customer. */
export function registerKey({ month, customerId }: Pick<ClosedInvoice, 'month' | 'customerId'>): string {
  return `${999_999 - Number(month.replace('-', ''))}#${customerId}`;
}

/** Makes an invoice readable: under its customer, and in the register of all. Idempotent. */
export async function fileInvoice(table: Table, invoice: ClosedInvoice): Promise<void> {
  const { customerId, number } = invoice;
  await table.put(documentItem(invoiceKey(customerId, number), invoice), 'absent');
  await table.put(documentItem({ pk: shardOf('invoices', customerId), sk: registerKey(invoice) }, invoice), 'absent');
}

export async function readInvoice(table: Table, id: string): Promise<ClosedInvoice | undefined> {
  const [, customerId, number] = /^inv-(.{1,128})-(\d{4})$/.exec(id) ?? [];
  if (!customerId) return undefined;
  return (await readDocument(table, invoiceKey(customerId, Number(number)), { 1: upgradeInvoice }))?.data;
}

/** A customer's filed invoices, newest first, from the one numbered `upTo` down. */
export async function* customerInvoices(
  table: Table,
  customerId: string,
  upTo = 9999,
  pageSize = 6,
): AsyncGenerator<ClosedInvoice> {
  const { pk: partition, sk } = invoiceKey(customerId, upTo);
  for await (const item of itemsOf(table, { partition, between: [INVOICES, sk], descending: true, pageSize }))
    yield dataOf(item, { 1: upgradeInvoice });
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
  for await (const [, item] of mergedItems(table, shards)) yield dataOf(item, { 1: upgradeInvoice });
}

/** Lines go by job, and then in the order in which they were charged. */
export function lineKey({ job_id, sequence }: Pick<Charge, 'job_id' | 'sequence'>): string {
  return `${job_id}#${padded(sequence, 9)}`;
}

/** An invoice's lines, a page at a time, from the line key `from` on. */
export function linePages(
  table: Table,
  { run }: ClosedInvoice,
  from?: string,
  wanted?: number,
): AsyncGenerator<Line[]> {
  return rowPages<Line>(table, run, lineKey, from, wanted);
}

export async function readLines(
  table: Table,
  invoice: ClosedInvoice,
  count = Infinity,
  from?: string,
): Promise<Line[]> {
  const lines: Line[] = [];
  for await (const page of linePages(table, invoice, from, count)) if (lines.push(...page) >= count) break;
  return lines.slice(0, count);
}
