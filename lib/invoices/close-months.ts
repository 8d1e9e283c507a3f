import { formatCents, sumCents, toCents } from '../core/money/money.ts';
import { addMonths, type Month, monthAt, nextToClose } from '../core/months.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { SECOND_MS } from '../core/time.ts';
import { balanceOf } from '../credits/credits.ts';
import { grantedSoFar } from '../credits/journal.ts';
import { resendOverdue } from '../integrations/deliveries.ts';
import { beginStripeDelivery } from '../integrations/stripe/work.ts';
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

/** Closes every month of a project's whose time has come, oldest first, and queues its overdue deliveries again. */
export async function closeMonths(services: Services, projectId: string): Promise<{ invoicesClosed: number }> {
  const upcoming = nextToClose(services.now(), services.settings.closeAfterSeconds);
  let invoicesClosed = 0;
  // Each turn advances the state, by our write or by a concurrent one, so the loop ends.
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
    // Writing a new project's state unchanged schedules it for its first closing time.
    return current.closedThrough === null ? current : undefined;
  });
  return monthToClose(state, upcoming) !== undefined;
}

/** True if this call made the month's invoice, and not a concurrent one. */
async function closeMonth(services: Services, projectId: string, month: Month, upcoming: Month): Promise<boolean> {
  const isNext = (state: InvoicingState): boolean => !state.unfiled && monthToClose(state, upcoming) === month;
  const seen = await amend(services, projectId, (state) => (isNext(state) ? withGeneration(state, month) : undefined));
  if (!isNext(seen)) return false;

  let charges: Charge[] = [];
  for (const drawnOn of monthsDrawnOn(seen, month))
    charges = charges.concat(await unbilledCharges(services.table, projectId, seen, drawnOn));
  const invoice = charges.length > 0 ? await drawUp(services, projectId, seen, month, inLineOrder(charges)) : null;

  let closed = false;
  await amend(services, projectId, (state) => {
    // Every closing moves `closedThrough` on, so one that was worked out from an older state is thrown away.
    closed = state.closedThrough === seen.closedThrough;
    return closed ? withMonthClosed(state, seen, { month, upcoming, invoice }) : undefined;
  });
  return closed && invoice !== null;
}

/** A month that has a generation keeps it, so that concurrent closings do not invalidate each other. */
function withGeneration(state: InvoicingState, month: Month): InvoicingState | undefined {
  const generation = state.generation + 1;
  const fresh = Object.entries(state.unbilled).filter(([each, mark]) => each <= month && mark.generation === null);
  if (fresh.length === 0) return undefined;
  const stamped = Object.fromEntries(fresh.map(([each, { by }]) => [each, { by, generation }]));
  return { ...state, generation, unbilled: { ...state.unbilled, ...stamped } };
}

function withMonthClosed(
  state: InvoicingState,
  seen: InvoicingState,
  { month, upcoming, invoice }: { month: Month; upcoming: Month; invoice: ClosedInvoice | null },
): InvoicingState {
  const closed = { ...state, closedThrough: month, latest: invoice ?? state.latest, unfiled: invoice !== null };
  const unbilled = Object.entries(state.unbilled)
    .filter(([each, { generation }]) => each > month || generation !== seen.unbilled[each]?.generation)
    .map(([each, mark]) => [each, mark.by > month ? mark : { ...mark, by: invoiceMonth(closed, each, upcoming) }]);
  return { ...closed, unbilled: Object.fromEntries(unbilled) };
}

/** Stores the lines, which nothing refers to until the invoicing state names the invoice. */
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

/** Stores the invoice and queues its deliveries. No later month gets an invoice until that is done. */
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
