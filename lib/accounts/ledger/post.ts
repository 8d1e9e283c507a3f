import { monthAt, nextToClose } from '../../core/months.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { SECOND_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { dayAt } from './days.ts';
import { enrolCustomer } from './enrolment.ts';
import { amendInvoicingState, type InvoicingState } from './invoicing-state.ts';
import { payerOfCharge, postCharge } from './ledger.ts';
import { markReduction } from './reductions.ts';
import { invalidateTotals } from './stale-totals.ts';

/**
 * Enters a charge in its customer's ledger, and then sees that the totals and an invoice will include it. `madeWith` are
 * all the charges that its job made in the same commit. Idempotent.
 */
export async function postForInvoicing(services: Services, charge: Charge, madeWith = [charge]): Promise<void> {
  const [customerId, datedAt] = [payerOfCharge(charge), charge.created_at * SECOND_MS];
  if (charge.amount.startsWith('-')) await markReduction(services.table, charge, madeWith);
  await postCharge(services.table, charge);
  await markUnbilled(services, customerId, datedAt);
  // This comes last. Whoever finds that the totals have not changed can then trust what it made of the ledger before.
  await invalidateTotals(services.table, customerId, dayAt(datedAt));
}

/**
 * Closing sets a month's generation and then reads the ledger, so either it reads the charge or it finds the
 * generation cleared. Only a month's first charge, and one that races closing, writes.
 */
async function markUnbilled(services: Services, customerId: string, datedAt: number): Promise<void> {
  const month = monthAt(datedAt);
  const marked = (state: InvoicingState): InvoicingState | undefined => {
    const mark = state.unbilled[month];
    if (mark?.generation === null) return undefined;
    const isLate = month <= (state.closedThrough ?? '');
    const by = mark?.by ?? (isLate ? nextToClose(services.now(), services.settings.closeAfterSeconds) : month);
    return { ...state, unbilled: { ...state.unbilled, [month]: { by, generation: null } } };
  };
  if (marked(await enrolCustomer(services, customerId))) await amendInvoicingState(services, customerId, marked);
}
