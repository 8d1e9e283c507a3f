import { addMonths, type Month, nextToClose } from '../../core/months.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { resendOverdue } from '../../notifications/deliveries.ts';
import { notify } from '../../notifications/webhooks/notify.ts';
import type { Services } from '../../platform/services.ts';
import { allToTheirEnd } from '../../platform/to-their-end.ts';
import { drawUp } from '../invoices/draw-up.ts';
import { invoiceHeading } from '../invoices/invoices.ts';
import { monthsDrawnOn, unbilledCharges } from '../invoices/unbilled.ts';
import { closeCalendar } from '../ledger/calendar.ts';
import { type ClosedInvoice, fileInvoice, invoiceId } from '../ledger/closed-invoices.ts';
import {
  amendInvoicingState,
  type InvoicingState,
  invoiceMonth,
  monthsToInvoice,
  nextMonthOf,
  readInvoicingState,
} from '../ledger/invoicing-state.ts';
import { chargedIn } from '../ledger/totals.ts';
import { announcePayments } from '../payments/announce-payments.ts';
import { beginStripeDelivery } from '../stripe/work.ts';
import { storeStatements } from './closed.ts';

/** All that reconciliation does for a customer: closes its months, sums its finished days, and queues what is to be sent. */
export async function closeMonths(services: Services, customerId: string): Promise<{ invoicesClosed: number }> {
  const invoicesClosed = await closeDueMonths(services, customerId);
  await announcePayments(services, customerId);
  await resendOverdue(services, customerId);
  await chargedIn(services, customerId);
  await storeStatements(services, customerId);
  return { invoicesClosed };
}

/** Oldest first. Returns how many invoices it made. */
async function closeDueMonths(services: Services, customerId: string): Promise<number> {
  const { table, settings, now } = services;
  let invoicesClosed = 0;
  // Each turn advances the state, by our write or by a concurrent one, so the loop ends.
  for (;;) {
    const state = await readInvoicingState(table, customerId);
    if (state.latest && state.unfiled) await file(services, state.latest);
    const [next, byTheClock] = [
      nextMonthOf(state, settings.closeAfterSeconds),
      nextToClose(now(), settings.closeAfterSeconds),
    ];
    const last = next && next < byTheClock ? await closeCalendar(table, byTheClock, now()) : null;
    if (!next || !last || next > last) return invoicesClosed;
    const upcoming = addMonths(last, 1);
    const month = monthToClose(state, upcoming);
    if (month) invoicesClosed += Number(await closeMonth(services, customerId, month, upcoming));
    else
      await amendInvoicingState(services, customerId, (current) =>
        monthToClose(current, upcoming) || (current.closedThrough ?? '') >= last
          ? undefined
          : { ...current, closedThrough: last },
      );
  }
}

function monthToClose(state: InvoicingState, upcoming: Month): Month | undefined {
  return monthsToInvoice(state).find((month) => month < upcoming);
}

/** True if this call made the month's invoice, and not a concurrent one. */
async function closeMonth(services: Services, customerId: string, month: Month, upcoming: Month): Promise<boolean> {
  const isNext = (state: InvoicingState): boolean => !state.unfiled && monthToClose(state, upcoming) === month;
  const seen = await amendInvoicingState(services, customerId, (state) =>
    isNext(state) ? withGeneration(state, month) : undefined,
  );
  if (!isNext(seen)) return false;

  let charges: Charge[] = [];
  for (const drawnOn of monthsDrawnOn(seen, month))
    charges = charges.concat(await unbilledCharges(services.table, customerId, seen, drawnOn));
  const invoice = charges.length > 0 ? await drawUp(services, customerId, seen, month, charges) : null;

  let closed = false;
  await amendInvoicingState(services, customerId, (state) => {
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

/** Stores the invoice and queues its deliveries. No later month gets an invoice until that is done. */
async function file(services: Services, invoice: ClosedInvoice): Promise<void> {
  const { customerId, month, total } = invoice;
  await fileInvoice(services.table, invoice);
  await allToTheirEnd([
    beginStripeDelivery(services, invoice),
    notify(services, 'invoice.closed', invoiceHeading(invoice)),
  ]);
  await amendInvoicingState(services, customerId, (state) =>
    state.unfiled && state.latest?.number === invoice.number ? { ...state, unfiled: false } : undefined,
  );
  services.log.info('Closed an invoice', { customer_id: customerId, invoice_id: invoiceId(invoice), month, total });
}
