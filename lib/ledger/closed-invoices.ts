import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import pMap from 'p-map';
import { type Currency, withCurrency } from '../core/money/currencies.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { dataOf, documentItem, readDocument } from '../platform/table/documents.ts';
import { allShards, LAST, padded, shardOf } from '../platform/table/sort-keys.ts';
import { firstItems, itemsOf, type Key, type Table } from '../platform/table/table.ts';

/** An invoice without its lines. It never changes. */
export interface ClosedInvoice {
  projectId: string;
  number: number;
  month: string;
  closedAt: number;
  /** The partition that holds its lines. */
  run: string;
  lineCount: number;
  /** The months in which its charges are dated. */
  chargeMonths: string[];
  currency: Currency;
  subtotal: string;
  creditsApplied: string;
  carriedForward: string;
  total: string;
  /** How many of the project's credits had been granted when it closed. */
  creditCount: number;
  /** Credit applied less amounts carried forward, over all the project's invoices up to this one. */
  creditUsed: string;
  creditBalance: string;
}

/** A page fits in an item even if its names are at their longest and do not compress. */
const LINES_A_PAGE = 200;
const PAGES_AT_ONCE = 8;
const LISTED_AT_ONCE = 200;
const INVOICES = 'invoice#';

export function invoicingPartition(projectId: string): string {
  return `books#${projectId}`;
}

export function invoiceId({ projectId, number }: Pick<ClosedInvoice, 'projectId' | 'number'>): string {
  return `inv-${projectId}-${padded(number, 4)}`;
}

function invoiceKey(projectId: string, number: number): Key {
  return { pk: invoicingPartition(projectId), sk: INVOICES + padded(number, 6) };
}

/** The place of an invoice among every project's: the newest month first, then by project. */
export function registerKey({ month, projectId }: Pick<ClosedInvoice, 'month' | 'projectId'>): string {
  return `${999_999 - Number(month.replace('-', ''))}#${projectId}`;
}

/** Makes an invoice readable: under its project, and in the register of all. Once, however often it is asked. */
export async function fileInvoice(table: Table, invoice: ClosedInvoice): Promise<void> {
  const { projectId, number } = invoice;
  await table.put(documentItem(invoiceKey(projectId, number), invoice), 'absent');
  await table.put(documentItem({ pk: shardOf('invoices', projectId), sk: registerKey(invoice) }, invoice), 'absent');
}

export async function readInvoice(table: Table, id: string): Promise<ClosedInvoice | undefined> {
  const [, projectId, number] = /^inv-(.{1,128})-(\d{4})$/.exec(id) ?? [];
  if (!projectId) return undefined;
  return (await readDocument<ClosedInvoice>(table, invoiceKey(projectId, Number(number)), withCurrency))?.data;
}

/** A project's filed invoices, newest first, from the one numbered `upTo` down. */
export async function* projectInvoices(table: Table, projectId: string, upTo = 9999): AsyncGenerator<ClosedInvoice> {
  const { pk: partition, sk } = invoiceKey(projectId, upTo);
  for await (const item of itemsOf(table, { partition, between: [INVOICES, sk], descending: true, pageSize: 24 }))
    yield dataOf<ClosedInvoice>(item, withCurrency);
}

/** Every project's invoices in the order of `registerKey`, both bounds included. The read is strongly consistent. */
export async function* registeredInvoices(table: Table, from = '0', to = LAST): AsyncGenerator<ClosedInvoice> {
  for (let start = from; start <= to; ) {
    const between: [string, string] = [start, to];
    const shards = await Promise.all(
      allShards('invoices').map((partition) => firstItems(table, { partition, between }, LISTED_AT_ONCE)),
    );
    // Past the end of the first shard to be cut short, the order is not yet known.
    const [knownUpTo] = shards.flatMap((items) => items[LISTED_AT_ONCE - 1]?.sk ?? []).sort();
    const known = shards.flat().filter(({ sk }) => sk <= (knownUpTo ?? to));
    yield* known.sort((a, b) => (a.sk < b.sk ? -1 : 1)).map((item) => dataOf<ClosedInvoice>(item, withCurrency));
    if (knownUpTo === undefined) return;
    start = `${knownUpTo}!`;
  }
}

/** Lines go by job, and then in the order in which they were charged. */
export function lineKey({ job_id, sequence }: Pick<Charge, 'job_id' | 'sequence'>): string {
  return `${job_id}#${padded(sequence, 9)}`;
}

/**
 * Stores charges, in the order of `lineKey`, in a partition named by a hash of their ids, so concurrent closings never
 * overwrite each other's lines. Compressed, as a partition takes 1 MB of writes a second.
 */
export async function storeLines(table: Table, charges: readonly Charge[]): Promise<string> {
  const run = `lines#${createHash('sha256').update(charges.map(lineKey).join()).digest('hex')}`;
  const pages = Object.values(Object.groupBy(charges, (_, i) => Math.floor(i / LINES_A_PAGE))) as Charge[][];
  const storePage = (page: Charge[]): Promise<boolean> => {
    const key = { pk: run, sk: lineKey(page.at(-1) as Charge) };
    return table.put(documentItem(key, gzipSync(JSON.stringify(page)).toString('base64')), 'absent');
  };
  await pMap(pages, storePage, { concurrency: PAGES_AT_ONCE });
  return run;
}

/** An invoice's charges, a page at a time, from the line key `from` on. `wanted` says about how many will be read. */
export async function* linePages(
  table: Table,
  { run }: ClosedInvoice,
  from = '0',
  wanted?: number,
): AsyncGenerator<Charge[]> {
  const size = wanted && { pageSize: Math.ceil(wanted / LINES_A_PAGE) + 1 };
  for await (const item of itemsOf(table, { partition: run, between: [from, LAST], ...size })) {
    const page: Charge[] = JSON.parse(gunzipSync(Buffer.from(dataOf<string>(item), 'base64')).toString());
    yield page.filter((charge) => lineKey(charge) >= from);
  }
}

export async function readLines(table: Table, invoice: ClosedInvoice, count: number, from?: string): Promise<Charge[]> {
  const charges: Charge[] = [];
  for await (const page of linePages(table, invoice, from, count)) if (charges.push(...page) >= count) break;
  return charges.slice(0, count);
}
