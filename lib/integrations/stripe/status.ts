import * as z from 'zod';
import { attentionItemId, readItem } from '../../attention/items.ts';
import { type ClosedInvoice, invoiceId } from '../../ledger/closed-invoices.ts';
import type { Services } from '../../platform/services.ts';
import type { Table } from '../../platform/table/table.ts';
import { beginDelivery, type DeliveryMessage, readDelivery } from '../deliveries.ts';

/** One invoice on its way to Stripe. */
export interface StripeWork {
  /** The one Stripe invoice that may be finalized. */
  chosen: string | null;
}

export const stripeStatusSchema = z.object({
  object: z.literal('billing.stripe_invoice'),
  invoice_id: z.string(),
  /** `off`: Stripe was not set up when the invoice closed. */
  status: z.enum(['off', 'pending', 'problem', 'sent', 'dismissed']),
  stripe_invoice_id: z.string().nullable(),
  problem: z.string().nullable(),
});
type StripeStatus = z.output<typeof stripeStatusSchema>;

function messageFor(invoice: ClosedInvoice): DeliveryMessage {
  return { kind: 'stripe', project_id: invoice.projectId, id: invoiceId(invoice) };
}

/** An invoice has one item on the attention list, whatever its trouble. */
export function problemId({ id }: DeliveryMessage): string {
  return attentionItemId('stripe', id);
}

export async function beginStripeDelivery(services: Services, invoice: ClosedInvoice): Promise<void> {
  if (services.settings.stripeSecretId)
    await beginDelivery<StripeWork>(services, messageFor(invoice), { chosen: null });
}

export async function stripeStatusOf(table: Table, invoice: ClosedInvoice): Promise<StripeStatus> {
  const message = messageFor(invoice);
  const [delivery, item] = await Promise.all([
    readDelivery<StripeWork>(table, message),
    readItem(table, problemId(message)),
  ]);
  const answer = (status: StripeStatus['status'], problem: string | null = null): StripeStatus => ({
    object: 'billing.stripe_invoice',
    invoice_id: message.id,
    status,
    stripe_invoice_id: delivery?.work.chosen ?? null,
    problem,
  });
  if (!delivery) return answer('off');
  if (delivery.done) return answer('sent');
  if (!item || item.closed === 'mended') return answer('pending');
  return answer(item.closed ?? 'problem', item.reason);
}
