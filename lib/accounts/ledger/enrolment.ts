import { closingTimeMs, type Month } from '../../core/months.ts';
import type { Services } from '../../platform/services.ts';
import { readCalendar } from './calendar.ts';
import { amendInvoicingState, type InvoicingState, nextMonthOf, readInvoicingState } from './invoicing-state.ts';
import { registerPayer } from './registers.ts';

/**
 * Starts a customer's invoicing, and returns its state. Months that the deployment has closed, and in which the
 * customer had nothing, close for it too. Idempotent, and one read once a month has closed.
 */
export async function enrolCustomer(services: Services, customerId: string): Promise<InvoicingState> {
  const { table, settings, now } = services;
  const known = await readInvoicingState(table, customerId);
  if (known.closedThrough !== null) return known;
  if (known.knownSince === null) {
    await readCalendar(table);
    await registerPayer(table, customerId);
  }
  // Read after registering: either the closed month's statement waits for this customer, or this sees the month closed.
  const { closedThrough } = await readCalendar(table);
  const enrolled = (state: InvoicingState): InvoicingState | undefined => {
    const knownSince = state.knownSince ?? now();
    if (closedThrough !== null && beginsAfter(state, closedThrough, settings.closeAfterSeconds))
      return { ...state, knownSince, closedThrough, statedThrough: closedThrough };
    return state.knownSince === null ? { ...state, knownSince } : undefined;
  };
  return enrolled(known) ? amendInvoicingState(services, customerId, enrolled) : known;
}

/** Whether no month has closed for the customer, and it has none to close up to `month`. */
export function beginsAfter(state: InvoicingState, month: Month, closeAfterSeconds: number): boolean {
  const next = nextMonthOf(state, closeAfterSeconds);
  return state.closedThrough === null && (next === undefined || next > month);
}

/**
 * Has an enrolled customer's months close from `month` on, with or without charges. Call it before anything is booked in
 * a month that may be from before billing knew the customer, as when history is loaded.
 */
export async function enrolFrom(services: Services, customerId: string, month: Month): Promise<void> {
  const { closeAfterSeconds } = services.settings;
  await amendInvoicingState(services, customerId, (state) =>
    beginsAfter(state, month, closeAfterSeconds)
      ? { ...state, knownSince: closingTimeMs(month, closeAfterSeconds) - 1 }
      : undefined,
  );
}
