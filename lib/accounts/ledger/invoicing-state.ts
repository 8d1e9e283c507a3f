import { addMonths, closingTimeMs, type Month, nextToClose } from '../../core/months.ts';
import type { Services } from '../../platform/services.ts';
import { amendDocument, readDocument } from '../../platform/table/documents.ts';
import { dueIndex } from '../../platform/table/indexes.ts';
import type { Key, Table } from '../../platform/table/table.ts';
import { type BeforeJournal, STATE_UPGRADES } from '../../upgrade/invoicing-state.ts';

/** A month of the ledger that may hold a charge which no invoice lists. */
interface Unbilled {
  /** The latest invoice that such a charge may be on. For a late charge, that is the month that was next to close when it came. */
  by: Month;
  /** Set by closing, and cleared by any charge posted to this month, so closing can tell whether it missed one. */
  generation: number | null;
}

/** What is left to do for a customer at a month's end. It holds no money. */
export interface InvoicingState {
  /** When billing first knew of a job or a credit, or earlier (`enrolFrom`). Each month whose closing time comes later closes, be it empty. */
  knownSince: number | null;
  /** Null until a month has closed. It follows the journal, whose commit is what closes a month. */
  closedThrough: Month | null;
  /** The last month whose statement is stored. It follows `closedThrough`. */
  statedThrough: Month | null;
  unbilled: Record<Month, Unbilled>;
  /** The last generation that a month was stamped with. None is given twice. */
  generation: number;
  /** False while the ledger may hold charges from before the totals were kept. */
  hasTotals: boolean;
  /** Only for a customer that an earlier version knew. */
  beforeJournal?: BeforeJournal | 'opened';
}

const NEW_STATE: InvoicingState = {
  knownSince: null,
  closedThrough: null,
  statedThrough: null,
  unbilled: {},
  generation: 0,
  hasTotals: true,
};

/** Holds a customer's invoicing state, invoices, totals and statements. */
export function invoicingPartition(customerId: string): string {
  return `books#${customerId}`;
}

/** The oldest month that has to close, with or without an invoice. */
export function nextMonthOf(state: InvoicingState, closeAfterSeconds: number): Month | undefined {
  if (state.closedThrough) return addMonths(state.closedThrough, 1);
  const first = state.knownSince === null ? [] : [nextToClose(state.knownSince, closeAfterSeconds)];
  return [...first, ...Object.keys(state.unbilled)].sort()[0];
}

function stateKey(customerId: string): Key {
  return { pk: invoicingPartition(customerId), sk: 'books' };
}

export async function readInvoicingState(table: Table, customerId: string): Promise<InvoicingState> {
  return (await readDocument(table, stateKey(customerId), STATE_UPGRADES))?.data ?? NEW_STATE;
}

/** Also schedules reconciliation: for the next month's closing time, or at once while a closing or an upgrade is unfinished. */
export async function amendInvoicingState(
  { table, settings: { closeAfterSeconds } }: Services,
  customerId: string,
  change: (state: InvoicingState) => InvoicingState | undefined,
): Promise<InvoicingState> {
  const indexesOf = (state: InvoicingState): Record<string, string> => {
    const next = nextMonthOf(state, closeAfterSeconds);
    if (typeof state.beforeJournal === 'object' || state.statedThrough !== state.closedThrough)
      return dueIndex(customerId, 0);
    return next ? dueIndex(customerId, closingTimeMs(next, closeAfterSeconds)) : {};
  };
  const changed = (state = NEW_STATE) => change(state);
  return (await amendDocument(table, stateKey(customerId), changed, indexesOf, STATE_UPGRADES)) ?? NEW_STATE;
}
