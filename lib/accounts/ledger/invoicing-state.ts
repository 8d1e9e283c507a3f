import { addMonths, closingTimeMs, type Month, nextToClose } from '../../core/months.ts';
import type { Services } from '../../platform/services.ts';
import { amendDocument, readDocument } from '../../platform/table/documents.ts';
import { dueIndex } from '../../platform/table/indexes.ts';
import type { Key, Table } from '../../platform/table/table.ts';
import { type ClosedInvoice, customerInvoices, invoicingPartition, upgradeInvoice } from './closed-invoices.ts';

/** A month of the ledger that may hold a charge which no invoice lists. */
interface Unbilled {
  /** The latest invoice that such a charge may be on. */
  by: Month;
  /** Set by closing, and cleared by any charge posted to this month, so closing can tell whether it missed one. */
  generation: number | null;
}

/** How far a customer's invoicing has got. The write that moves `closedThrough` on is what closes a month. */
export interface InvoicingState {
  /** When billing first knew of a job or a credit. Each month whose closing time comes later closes, be it empty. */
  knownSince: number | null;
  /** Null until a month has closed. */
  closedThrough: Month | null;
  /** The last month whose statement is stored. It follows `closedThrough`. */
  statedThrough: Month | null;
  unbilled: Record<Month, Unbilled>;
  /** The last generation given to a month in `unbilled`. None is given twice. */
  generation: number;
  latest: ClosedInvoice | null;
  /** The outbox: `latest` has yet to be filed, and queued for Stripe and webhooks. */
  unfiled: boolean;
  /** False while the ledger may hold charges of format 1 that the totals know nothing of. */
  hasTotals: boolean;
}

const NEW_STATE: InvoicingState = {
  knownSince: null,
  closedThrough: null,
  statedThrough: null,
  unbilled: {},
  generation: 0,
  latest: null,
  unfiled: false,
  hasTotals: true,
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

function stateKey(customerId: string): Key {
  return { pk: invoicingPartition(customerId), sk: 'books' };
}

interface Format1 extends Pick<InvoicingState, 'knownSince' | 'closedThrough' | 'unfiled'> {
  looks: number;
  unbilled: Record<Month, { by: Month; look: number | null }>;
  latest: Parameters<typeof upgradeInvoice>[0] | null;
}

function upgrade({ looks, unbilled, latest, ...state }: Format1): InvoicingState {
  const months = Object.entries(unbilled).map(([month, { by, look }]) => [month, { by, generation: look }]);
  return {
    ...state,
    statedThrough: null,
    generation: looks,
    unbilled: Object.fromEntries(months),
    latest: latest && upgradeInvoice(latest),
    hasTotals: false,
  };
}

export async function readInvoicingState(table: Table, customerId: string): Promise<InvoicingState> {
  return (await readDocument(table, stateKey(customerId), { 1: upgrade }))?.data ?? NEW_STATE;
}

/** Also schedules reconciliation: for the next month's closing time, or at once while a closing is unfinished. */
export async function amendInvoicingState(
  { table, settings: { closeAfterSeconds } }: Services,
  customerId: string,
  change: (state: InvoicingState) => InvoicingState | undefined,
): Promise<InvoicingState> {
  const indexesOf = (state: InvoicingState): Record<string, string> => {
    const next = nextMonthOf(state, closeAfterSeconds);
    const isUnfinished = state.unfiled || state.statedThrough !== state.closedThrough;
    return next ? dueIndex(customerId, isUnfinished ? 0 : closingTimeMs(next, closeAfterSeconds)) : {};
  };
  const changed = (state = NEW_STATE) => change(state);
  return (await amendDocument(table, stateKey(customerId), changed, indexesOf, { 1: upgrade })) ?? NEW_STATE;
}

/** The invoices that had closed when the state was read, newest first. The latest may not be filed yet. */
export async function* invoicesIn(table: Table, { latest }: InvoicingState): AsyncGenerator<ClosedInvoice> {
  if (!latest) return;
  yield latest;
  if (latest.number > 1) yield* customerInvoices(table, latest.customerId, latest.number - 1);
}
