/* Tells webhooks what only Stripe knows of an invoice. It is told before it is stored, so that a crash loses nothing. */
import { notify } from '../../notifications/webhooks/notify.ts';
import type { Services } from '../../platform/services.ts';
import { invoiceHeading, paymentFields } from '../invoices/invoices.ts';
import type { ClosedInvoice } from '../journal/closed-invoices.ts';
import type { Standing } from '../journal/standing.ts';
import type { StripeWork } from './work.ts';

export async function announce(
  services: Services,
  invoice: ClosedInvoice,
  standing: Standing,
  [before, { shown }]: [StripeWork, StripeWork],
): Promise<void> {
  if (!shown?.url || standing.due === 0n) return;
  const data = { ...invoiceHeading(invoice), payment: paymentFields(invoice, standing, services.now(), shown.url) };
  if (!before.shown?.url || before.shown.id !== shown.id)
    await notify(services, 'invoice.payment_url_ready', data, `${data.id} ${shown.id}`);
}
