import { type Currency, toCents } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { SECOND_MS } from '../../core/time.ts';
import { documentItem, readDocument, writeDocument } from '../../platform/table/documents.ts';
import { dueIndex } from '../../platform/table/indexes.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import type { Table } from '../../platform/table/table.ts';
import type { ClosedInvoice } from './closed-invoices.ts';
import { invoicesIn, readInvoicingState } from './invoicing-state.ts';

/** `overdue` is not stored: it is `open` after the due date. */
export type PaymentStatus = 'open' | 'paid' | 'void';

/** One entry of a customer's journal of payments. */
export interface PaymentChange {
  /** Its place in the journal, from 1. */
  count: number;
  /** The invoice's number and total. */
  number: number;
  total: string;
  before: PaymentStatus;
  status: PaymentStatus;
  source: 'operator' | 'stripe';
  /** When it happened, and never before the end of the invoice's month or its previous change. */
  at: number;
  note: string | null;
  /** The last status read from Stripe, so that reading it again does not undo an operator's change. */
  stripeStatus: PaymentStatus | null;
}

export interface Unpaid {
  number: number;
  month: Month;
  total: string;
  closedAt: number;
  dueAt: number;
  /** The webhook that says so has been queued. */
  isKnownOverdue?: true;
}

/** What a customer owes. Writing it is what changes a payment status. */
export interface Receivables {
  /** The number of the last invoice that `unpaid` takes account of. */
  through: number;
  unpaid: Unpaid[];
  /** The journal's last entry. It is copied to the journal before the next is made. */
  latest: PaymentChange | null;
  /** How many of the journal's entries have had their webhook queued. */
  announced: number;
}

export function isPayable({ total, currency }: { total: string; currency: Currency }): boolean {
  return toCents(total, currency) > 0n;
}

export function unpaidOf({ number, month, total, closedAt, dueAt }: ClosedInvoice): Unpaid {
  return { number, month, total, closedAt, dueAt };
}

export function isOverdue({ dueAt }: { dueAt: number }, now: number): boolean {
  return now >= dueAt + SECOND_MS;
}

/** Apart from the invoices, so that whoever records a payment needs no right to write those. */
export function paymentsPartition(customerId: string): string {
  return `payments#${customerId}`;
}

async function read(table: Table, customerId: string) {
  const key = { pk: paymentsPartition(customerId), sk: 'receivables' };
  const [stored, state] = await Promise.all([
    readDocument<Receivables>(table, key),
    readInvoicingState(table, customerId),
  ]);
  const known = stored?.data ?? { through: 0, unpaid: [], latest: null, announced: 0 };
  const through = Math.max(known.through, state.latest?.number ?? 0);
  const newer: Unpaid[] = [];
  for await (const invoice of invoicesIn(table, state)) {
    if (invoice.number > known.through && isPayable(invoice)) newer.unshift(unpaidOf(invoice));
    if (invoice.number <= known.through + 1) break;
  }
  const receivables: Receivables = { ...known, through, unpaid: [...known.unpaid, ...newer] };
  return { key, receivables, version: stored?.version ?? 0, isBehind: through > known.through };
}

/** With every invoice that has closed. */
export async function readReceivables(table: Table, customerId: string): Promise<Receivables> {
  return (await read(table, customerId)).receivables;
}

/** Reconciliation is due while a webhook is waiting, and otherwise when the next invoice becomes overdue. */
function dueIndexOf(customerId: string, { unpaid, latest, announced }: Receivables): Record<string, string> {
  const times = unpaid.flatMap(({ dueAt, isKnownOverdue }) => (isKnownOverdue ? [] : [dueAt + SECOND_MS]));
  if (announced < (latest?.count ?? 0)) times.push(0);
  return times.length > 0 ? dueIndex(customerId, Math.min(...times)) : {};
}

/** Applies `change` to the latest version, again if another writer gets in first. New invoices are saved in any case. */
export async function amendReceivables(
  table: Table,
  customerId: string,
  change: (receivables: Receivables) => Promise<Receivables | undefined>,
): Promise<void> {
  await untilWritten(table, `What ${customerId} owes`, async () => {
    const { key, receivables, version, isBehind } = await read(table, customerId);
    const next = (await change(receivables)) ?? (isBehind && receivables);
    return (
      !next || (await writeDocument(table, documentItem(key, next, dueIndexOf(customerId, next)), version)) || RACED
    );
  });
}
