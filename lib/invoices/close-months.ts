import { formatCents, sumCents, toCents } from '../core/money/money.ts';
import { addMonths, type Month, monthAt, nextToClose } from '../core/months.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { SECOND_MS } from '../core/time.ts';
import { balanceOf } from '../credits/credits.ts';
import { grantedSoFar } from '../credits/journal.ts';
import { resendOverdue } from '../integrations/deliveries.ts';
import { beginStripeDelivery } from '../integrations/stripe/status.ts';
import { notify } from '../integrations/webhooks/notify.ts';
import { type ClosedInvoice, fileInvoice, invoiceId, storeLines } from '../ledger/closed-invoices.ts';
import {
  amendInvoicingState,
  type InvoicingState,
  invoiceMonth,
  monthsToInvoice,
  nextMonthOf,
  readInvoicingState,
} from '../ledger/invoicing-state.ts';
import type { Services } from '../platform/services.ts';
import { invoiceHeading } from './invoices.ts';
import { totalsOf } from './totals.ts';
import { inLineOrder, monthsDrawnOn, unbilledCharges } from './unbilled.ts';

/** Closes every month of a project's whose time has come, oldest first, and sees to its overdue hand-offs. */
export async function closeMonths(services: Services, projectId: string): Promise<{ invoicesClosed: number }> {
  const upcoming = nextToClose(services.now(), services.settings.closeAfterSeconds);
  let invoicesClosed = 0;
  // Each turn ends with the books further on, by this closer's write or by a rival's.
  for (;;) {
    const state = await readInvoicingState(services.table, projectId);
    if (state.latest && state.unfiled) await file(services, state.latest);
    const month = monthToClose(state, upcoming);
    if (month) invoicesClosed += Number(await closeMonth(services, projectId, month, upcoming));
    else if (!(await closeEmptyMonths(services, projectId, upcoming))) break;
  }
  await resendOverdue(services, projectId);
  return { invoicesClosed };
}

function amend(
  services: Services,
  projectId: string,
  change: (state: InvoicingState) => InvoicingState | undefined,
): Promise<InvoicingState> {
  return amendInvoicingState(services.table, projectId, services.settings.closeAfterSeconds, change);
}

function monthToClose(state: InvoicingState, upcoming: Month): Month | undefined {
  return monthsToInvoice(state).find((month) => month < upcoming);
}

/** Gives true where a charge has come in meanwhile, so that there is more to close. */
async function closeEmptyMonths(services: Services, projectId: string, upcoming: Month): Promise<boolean> {
  const closedThrough = addMonths(upcoming, -1);
  const state = await amend(services, projectId, (current) => {
    const next = nextMonthOf(current, services.settings.closeAfterSeconds);
    if (!next || monthToClose(current, upcoming)) return undefined;
    if (next < upcoming) return { ...current, closedThrough };
    // Newly opened books are written as they are, which puts them off until their first closing time.
    return current.closedThrough === null ? current : undefined;
  });
  return monthToClose(state, upcoming) !== undefined;
}

/** True where the invoice that now stands for the month is the one made here. */
async function closeMonth(services: Services, projectId: string, month: Month, upcoming: Month): Promise<boolean> {
  const isNext = (state: InvoicingState): boolean => !state.unfiled && monthToClose(state, upcoming) === month;
  const seen = await amend(services, projectId, (state) => (isNext(state) ? withLook(state, month) : undefined));
  if (!isNext(seen)) return false;

  let charges: Charge[] = [];
  for (const drawnOn of monthsDrawnOn(seen, month))
    charges = charges.concat(await unbilledCharges(services.table, projectId, seen, drawnOn));
  const invoice = charges.length > 0 ? await drawUp(services, projectId, seen, month, inLineOrder(charges)) : null;

  let closed = false;
  await amend(services, projectId, (state) => {
    // Every closing moves `closedThrough` on, so one that was worked out from older books is thrown away.
    closed = state.closedThrough === seen.closedThrough;
    return closed ? withMonthClosed(state, seen, { month, upcoming, invoice }) : undefined;
  });
  return closed && invoice !== null;
}

/** Racing closers share a look that stands, so that neither undoes the other's. */
function withLook(state: InvoicingState, month: Month): InvoicingState | undefined {
  const looks = state.looks + 1;
  const fresh = Object.entries(state.unbilled).filter(([each, { look }]) => each <= month && look === null);
  if (fresh.length === 0) return undefined;
  const looked = Object.fromEntries(fresh.map(([each, { by }]) => [each, { by, look: looks }]));
  return { ...state, looks, unbilled: { ...state.unbilled, ...looked } };
}

function withMonthClosed(
  state: InvoicingState,
  seen: InvoicingState,
  { month, upcoming, invoice }: { month: Month; upcoming: Month; invoice: ClosedInvoice | null },
): InvoicingState {
  const closed = { ...state, closedThrough: month, latest: invoice ?? state.latest, unfiled: invoice !== null };
  const unbilled = Object.entries(state.unbilled)
    .filter(([each, { look }]) => each > month || look !== seen.unbilled[each]?.look)
    .map(([each, mark]) => [each, mark.by > month ? mark : { ...mark, by: invoiceMonth(closed, each, upcoming) }]);
  return { ...closed, unbilled: Object.fromEntries(unbilled) };
}

/** Stores the lines, which nothing refers to until the books name the invoice. */
async function drawUp(
  { table, now, book: { currency } }: Services,
  projectId: string,
  state: InvoicingState,
  month: Month,
  charges: readonly Charge[],
): Promise<ClosedInvoice> {
  const run = await storeLines(table, charges);
  const granted = await grantedSoFar(table, projectId);
  const totals = totalsOf(sumCents(charges, currency), balanceOf(granted, state, currency), currency);
  return {
    projectId,
    number: (state.latest?.number ?? 0) + 1,
    month,
    closedAt: now(),
    run,
    lineCount: charges.length,
    chargeMonths: [...new Set(charges.map(({ created_at }) => monthAt(created_at * SECOND_MS)))].sort(),
    ...totals,
    creditCount: granted.count,
    creditUsed: formatCents(toCents(granted.total, currency) - toCents(totals.creditBalance, currency), currency),
  };
}

/** Empties the books' outbox. No later month gets an invoice before that. */
async function file(services: Services, invoice: ClosedInvoice): Promise<void> {
  const { projectId, month, total } = invoice;
  await fileInvoice(services.table, invoice);
  await Promise.all([
    beginStripeDelivery(services, invoice),
    notify(services, 'invoice.closed', invoiceHeading(invoice)),
  ]);
  await amend(services, projectId, (state) =>
    state.unfiled && state.latest?.number === invoice.number ? { ...state, unfiled: false } : undefined,
  );
  services.log.info('Closed an invoice', { project_id: projectId, invoice_id: invoiceId(invoice), month, total });
}
