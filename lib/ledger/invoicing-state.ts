/// <reference lib="esnext.array" />
import { withCurrency } from '../core/money/currencies.ts';
import { addMonths, closingTimeMs, type Month, nextToClose } from '../core/months.ts';
import { amendDocument, documentItem, readDocument } from '../platform/table/documents.ts';
import { dueIndex } from '../platform/table/indexes.ts';
import { allShards, shardOf } from '../platform/table/sort-keys.ts';
import { itemsOf, type Key, type Table } from '../platform/table/table.ts';
import { type ClosedInvoice, invoicingPartition, projectInvoices } from './closed-invoices.ts';

/** A month of the ledger that may hold a charge which no invoice lists. */
interface Unbilled {
  /** The latest invoice that such a charge may be on. */
  by: Month;
  /** Set by closing, and cleared by any charge posted to this month, so closing can tell whether it missed one. */
  generation: number | null;
}

/** How far a project's invoicing has got. The write that moves `closedThrough` on is what closes a month. */
export interface InvoicingState {
  /** When billing first knew of a job or a credit. Each month whose closing time comes later closes, be it empty. */
  knownSince: number | null;
  /** Null until a month has closed. */
  closedThrough: Month | null;
  unbilled: Record<Month, Unbilled>;
  /** The last generation given to a month in `unbilled`. None is given twice. */
  generation: number;
  latest: ClosedInvoice | null;
  /** The outbox: `latest` has yet to be filed, and queued for Stripe and webhooks. */
  unfiled: boolean;
}

const NEW_STATE: InvoicingState = {
  knownSince: null,
  closedThrough: null,
  unbilled: {},
  generation: 0,
  latest: null,
  unfiled: false,
};

/** The invoice for a charge of `month` that turns up while `upcoming` is next to close. */
export function invoiceMonth({ closedThrough }: InvoicingState, month: Month, upcoming: Month): Month {
  if (closedThrough === null || month > closedThrough) return month;
  // The clock may have gone back.
  return upcoming > closedThrough ? upcoming : addMonths(closedThrough, 1);
}

/** The months that may have something to invoice, oldest first. */
export function monthsToInvoice({ unbilled }: InvoicingState): Month[] {
  return [...new Set(Object.values(unbilled).map(({ by }) => by))].sort();
}

/** The oldest month that has to close, with or without an invoice. */
export function nextMonthOf(state: InvoicingState, closeAfterSeconds: number): Month | undefined {
  if (state.closedThrough) return addMonths(state.closedThrough, 1);
  const first = state.knownSince === null ? [] : [nextToClose(state.knownSince, closeAfterSeconds)];
  return [...first, ...monthsToInvoice(state)].sort()[0];
}

function stateKey(projectId: string): Key {
  return { pk: invoicingPartition(projectId), sk: 'books' };
}

interface Format1 extends Omit<InvoicingState, 'unbilled' | 'generation'> {
  looks: number;
  unbilled: Record<Month, { by: Month; look: number | null }>;
}

function upgrade({ looks: generation, unbilled, latest, ...state }: Format1): InvoicingState {
  const months = Object.entries(unbilled).map(([month, { by, look }]) => [month, { by, generation: look }]);
  return { ...state, generation, unbilled: Object.fromEntries(months), latest: latest && withCurrency(latest) };
}

export async function readInvoicingState(table: Table, projectId: string): Promise<InvoicingState> {
  return (await readDocument(table, stateKey(projectId), upgrade))?.data ?? NEW_STATE;
}

/** Also schedules reconciliation: for the next month's closing time, or at once while an invoice is unfiled. */
export async function amendInvoicingState(
  table: Table,
  projectId: string,
  closeAfterSeconds: number,
  change: (state: InvoicingState) => InvoicingState | undefined,
): Promise<InvoicingState> {
  const indexesOf = (state: InvoicingState): Record<string, string> => {
    const next = nextMonthOf(state, closeAfterSeconds);
    return next ? dueIndex(projectId, state.unfiled ? 0 : closingTimeMs(next, closeAfterSeconds)) : {};
  };
  const key = stateKey(projectId);
  return (await amendDocument(table, key, (state) => change(state ?? NEW_STATE), indexesOf, upgrade)) ?? NEW_STATE;
}

/**
 * Call it after posting a charge of `month`. Closing sets the month's generation and then reads the ledger, so either
 * it reads the charge or it finds the generation cleared. Only a month's first charge, and one that races closing, writes.
 */
export async function markUnbilled(
  table: Table,
  projectId: string,
  month: Month,
  { now, closeAfterSeconds }: { now: number; closeAfterSeconds: number },
): Promise<void> {
  await amendInvoicingState(table, projectId, closeAfterSeconds, (state) => {
    const marked = state.unbilled[month];
    if (marked?.generation === null) return undefined;
    const by = marked?.by ?? invoiceMonth(state, month, nextToClose(now, closeAfterSeconds));
    return { ...state, unbilled: { ...state.unbilled, [month]: { by, generation: null } } };
  });
}

/** Starts a project's invoicing state. It is due at once, so that reconciliation schedules its first closing. */
export async function enrolProject(table: Table, projectId: string, now: number): Promise<void> {
  const key = { pk: shardOf('projects', projectId), sk: projectId };
  // A put costs a write even where its condition fails.
  if (await table.get(key)) return;
  const opened = (state = NEW_STATE): InvoicingState | undefined =>
    state.knownSince === null && state.closedThrough === null ? { ...state, knownSince: now } : undefined;
  await amendDocument(table, stateKey(projectId), opened, () => dueIndex(projectId, 0), upgrade);
  await table.put(documentItem(key, null), 'absent');
}

/** Every project with a job or a credit, by id. It is read from the table itself, so it is never behind. */
export async function* projectIds(table: Table): AsyncGenerator<string> {
  const shards = allShards('projects').map((partition) =>
    Array.fromAsync(itemsOf(table, { partition }), ({ sk }) => sk),
  );
  yield* (await Promise.all(shards)).flat().sort();
}

/** The invoices that had closed when the state was read, newest first. The latest may not be filed yet. */
export async function* invoicesIn(table: Table, { latest }: InvoicingState): AsyncGenerator<ClosedInvoice> {
  if (!latest) return;
  yield latest;
  if (latest.number > 1) yield* projectInvoices(table, latest.projectId, latest.number - 1);
}
