import { upcomingCharges } from '../../accounts/invoices/unbilled.ts';
import { readHead } from '../../accounts/journal/journal.ts';
import { amendInvoicingState, readInvoicingState } from '../../accounts/ledger/invoicing-state.ts';
import { markReduction } from '../../accounts/ledger/reductions.ts';
import { resendToStripe } from '../../notifications/deliveries.ts';
import type { Services } from '../../platform/services.ts';

/** Reconciliation's part of the upgrade of a customer that an earlier version knew. For any other, it is one read. */
export async function finishUpgrade(services: Services, customerId: string): Promise<void> {
  const { table } = services;
  const state = await readInvoicingState(table, customerId);
  if (typeof state.beforeJournal !== 'object') return;
  const head = await readHead(services, customerId);
  // The earlier version left negative charges for the month's end, and so did not mark them.
  for (const charge of [...(await upcomingCharges(table, customerId, state, head)).values()].flat())
    if (charge.amount.startsWith('-')) await markReduction(table, charge, [charge]);
  // The function that calls Stripe may not open a journal, so it has left its work until now.
  await resendToStripe(services, customerId);
  await amendInvoicingState(services, customerId, (current) =>
    current.beforeJournal === 'opened' ? undefined : { ...current, beforeJournal: 'opened' },
  );
}
