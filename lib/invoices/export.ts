import { pMapIterable } from 'p-map';
import { dimensionsInWords } from '../core/metering/dimensions.ts';
import { type Month, monthAt } from '../core/months.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { SECOND_MS, wholeSeconds } from '../core/time.ts';
import { creditHistory } from '../credits/history.ts';
import type { CreditEntry } from '../credits/schemas.ts';
import { type ClosedInvoice, invoiceId, linePages, readInvoice } from '../ledger/closed-invoices.ts';
import { projectIds } from '../ledger/invoicing-state.ts';
import type { Table } from '../platform/table/table.ts';
import { type Columns, csvRows, dateTime, headingRow, text } from './csv.ts';
import { findInvoices, isFoundBy, lineKeyOf } from './invoices.ts';

interface Scope {
  month: Month;
  /** Undefined for every project. */
  projectId: string | undefined;
}

/** Whole rows. Given the cursor of a piece, its report begins again with that piece. */
export interface Piece {
  cursor: string;
  csv: string;
}

export class BadCursor extends Error {}

interface Report {
  heading: string;
  pieces(table: Table, scope: Scope, cursor: string | undefined): AsyncGenerator<Piece>;
}

const AT_ONCE = { concurrency: 16, backpressure: 32 };
/** Up to this size an invoice's lines are read ahead, so that many small invoices do not wait on one another. */
const SMALL_INVOICE_LINES = 1000;

type Row = { invoice: ClosedInvoice; charge: Charge };
const compute = ({ charge }: Row) => (charge.kind === 'compute' ? charge : undefined);
const metered = ({ charge }: Row) => (charge.kind === 'metered' ? charge : undefined);
const grader = ({ charge }: Row) => (charge.kind === 'grader_tokens' ? charge : undefined);

const CHARGE_COLUMNS: Columns<Row> = {
  month: ({ invoice }) => invoice.month,
  invoice_id: ({ invoice }) => invoiceId(invoice),
  project_id: ({ invoice }) => text(invoice.projectId),
  charge_id: ({ charge }) => charge.id,
  job_id: ({ charge }) => text(charge.job_id),
  created_at: ({ charge }) => dateTime(charge.created_at),
  kind: ({ charge }) => charge.kind,
  model: ({ charge }) => text(charge.model),
  reason: ({ charge }) => charge.reason,
  seconds: (row) => compute(row)?.seconds,
  hours: (row) => compute(row)?.hours,
  price_per_hour: ({ charge }) => Reflect.get(charge.unit_prices, 'per_hour'),
  prompt_tokens: (row) => grader(row)?.prompt_tokens,
  cached_tokens: (row) => grader(row)?.cached_tokens,
  completion_tokens: (row) => grader(row)?.completion_tokens,
  prompt_price_per_million: (row) => grader(row)?.unit_prices.prompt,
  cached_price_per_million: (row) => grader(row)?.unit_prices.cached,
  completion_price_per_million: (row) => grader(row)?.unit_prices.completion,
  amount: ({ charge }) => charge.amount,
  currency: ({ charge }) => charge.currency,
  dimensions: ({ charge }) => text(dimensionsInWords(charge.dimensions)),
  discount_percent: ({ charge }) => charge.discount_percent,
  gpu_seconds: (row) => compute(row)?.gpu_seconds,
  price_per_gpu_hour: ({ charge }) => Reflect.get(charge.unit_prices, 'per_gpu_hour'),
  cache_write_tokens: (row) => grader(row)?.cache_write_tokens,
  cache_write_price_per_million: (row) => grader(row)?.unit_prices.cache_write,
  cache_write_1h_tokens: (row) => grader(row)?.cache_write_1h_tokens,
  cache_write_1h_price_per_million: (row) => grader(row)?.unit_prices.cache_write_1h,
  meter: (row) => text(metered(row)?.meter ?? null),
  quantity: (row) => metered(row)?.quantity,
  unit: (row) => text(metered(row)?.unit ?? null),
  price: (row) => metered(row)?.unit_prices.price,
  per: (row) => metered(row)?.per,
};

const INVOICE_COLUMNS: Columns<ClosedInvoice> = {
  month: ({ month }) => month,
  invoice_id: invoiceId,
  project_id: ({ projectId }) => text(projectId),
  closed_at: ({ closedAt }) => dateTime(wholeSeconds(closedAt)),
  line_count: ({ lineCount }) => lineCount,
  subtotal: ({ subtotal }) => subtotal,
  credits_applied: ({ creditsApplied }) => creditsApplied,
  carried_forward: ({ carriedForward }) => carriedForward,
  total: ({ total }) => total,
  currency: ({ currency }) => currency,
};

const CREDIT_COLUMNS: Columns<CreditEntry> = {
  created_at: ({ created_at }) => dateTime(created_at),
  id: ({ id }) => text(id),
  project_id: ({ project_id }) => text(project_id),
  kind: ({ kind }) => kind,
  invoice_id: ({ invoice_id }) => invoice_id ?? undefined,
  job_id: ({ job_id }) => text(job_id),
  note: ({ note }) => text(note),
  amount: ({ amount }) => amount,
  balance: ({ balance }) => balance,
  currency: ({ currency }) => currency,
};

export const REPORTS = {
  charges: { heading: headingRow(CHARGE_COLUMNS), pieces: chargePieces },
  invoices: { heading: headingRow(INVOICE_COLUMNS), pieces: invoicePieces },
  credits: { heading: headingRow(CREDIT_COLUMNS), pieces: creditPieces },
} satisfies Record<string, Report>;

async function* invoicesFrom(table: Table, scope: Scope, id: string | undefined): AsyncGenerator<ClosedInvoice> {
  const from = id === undefined ? undefined : await readInvoice(table, id);
  if (id !== undefined && !(from && isFoundBy(scope, from))) throw new BadCursor();
  yield* findInvoices(table, { ...scope, from });
}

async function* invoicePieces(table: Table, scope: Scope, cursor: string | undefined): AsyncGenerator<Piece> {
  for await (const invoice of invoicesFrom(table, scope, cursor))
    yield { cursor: invoiceId(invoice), csv: csvRows(INVOICE_COLUMNS, [invoice]) };
}

async function* chargePieces(table: Table, scope: Scope, cursor: string | undefined): AsyncGenerator<Piece> {
  const [firstInvoice, firstCharge = ''] = cursor?.split('~') ?? [];
  const firstLine = lineKeyOf(firstCharge);
  if (cursor !== undefined && !firstLine) throw new BadCursor();
  const open = async (invoice: ClosedInvoice) => {
    const pages = linePages(table, invoice, invoiceId(invoice) === firstInvoice ? firstLine : undefined);
    return { invoice, pages: invoice.lineCount > SMALL_INVOICE_LINES ? pages : await Array.fromAsync(pages) };
  };
  for await (const { invoice, pages } of pMapIterable(invoicesFrom(table, scope, firstInvoice), open, AT_ONCE)) {
    for await (const page of pages) {
      const rows = page.map((charge) => ({ invoice, charge }));
      yield { cursor: `${invoiceId(invoice)}~${page[0]?.id}`, csv: csvRows(CHARGE_COLUMNS, rows) };
    }
  }
}

async function* creditPieces(table: Table, scope: Scope, cursor: string | undefined): AsyncGenerator<Piece> {
  const [firstProject = '', firstEntry] = cursor?.split('~') ?? [];
  if (cursor !== undefined && (!firstEntry || (scope.projectId ?? firstProject) !== firstProject))
    throw new BadCursor();
  const entriesOf = async (projectId: string): Promise<CreditEntry[]> => {
    const history = projectId < firstProject ? [] : await Array.fromAsync(creditHistory(table, projectId));
    const entries = history.filter(({ created_at }) => monthAt(created_at * SECOND_MS) === scope.month).reverse();
    const start = projectId === firstProject ? entries.findIndex(({ id }) => id === firstEntry) : 0;
    if (start < 0) throw new BadCursor();
    return entries.slice(start);
  };
  for await (const entries of pMapIterable(scope.projectId ? [scope.projectId] : projectIds(table), entriesOf, AT_ONCE))
    for (const entry of entries)
      yield { cursor: `${entry.project_id}~${entry.id}`, csv: csvRows(CREDIT_COLUMNS, [entry]) };
}
