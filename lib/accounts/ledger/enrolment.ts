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
    const next = nextMonthOf(state, settings.closeAfterSeconds);
    const knownSince = state.knownSince ?? now();
    if (closedThrough !== null && state.closedThrough === null && (next === undefined || next > closedThrough))
      return { ...state, knownSince, closedThrough, statedThrough: closedThrough };
    return state.knownSince === null ? { ...state, knownSince } : undefined;
  };
  return enrolled(known) ? amendInvoicingState(services, customerId, enrolled) : known;
}
