import { attentionItemId, closeItem } from '../../notifications/attention/items.ts';
import {
  beginDelivery,
  type DeliveryMessage,
  readDelivery,
  recentStripeDeliveries,
  reopenDelivery,
} from '../../notifications/deliveries.ts';
import type { Services } from '../../platform/services.ts';
import { type ClosedInvoice, invoiceId } from '../journal/closed-invoices.ts';
import type { Standing } from '../journal/standing.ts';
import type { StripeAccount } from './account.ts';

/** One invoice on its way through Stripe. Its delivery is done once there is no payment left to wait for. */
export interface StripeWork {
  /** The one Stripe invoice that may be finalized. */
  chosen: string | null;
  /** Where `chosen` was made. Format 1 did not record it. */
  account?: StripeAccount | undefined;
  outcome?: 'held' | 'skipped' | 'test' | 'sent' | 'deferred' | undefined;
  /** When Stripe finalized it, in seconds. */
  finalizedAt?: number | null;
  /** An operator has said that this Stripe invoice collects nothing, wherever it is. */
  abandoned?: string | null | undefined;
  /** How often an operator has had it sent again. */
  resends?: number;
}

/** How far one try got with `work.chosen`. Unless that is the end, it is tried again. */
export interface Progress {
  work: Pick<StripeWork, 'chosen' | 'outcome' | 'finalizedAt'>;
  isDone: boolean;
}

export function messageFor(invoice: ClosedInvoice): DeliveryMessage {
  return { kind: 'stripe', project_id: invoice.customerId, id: invoiceId(invoice) };
}

/** An invoice has one attention item, whatever its trouble. A dismissed item stays so, so a resend has a new one. */
export function problemId({ id }: DeliveryMessage, { resends }: StripeWork): string {
  return attentionItemId('stripe', resends ? `${id} ${resends}` : id);
}

export async function beginStripeDelivery(services: Services, invoice: ClosedInvoice): Promise<void> {
  if (!services.settings.stripeSecretId || invoice.kind === 'credit_note') return;
  await beginDelivery<StripeWork>(services, messageFor(invoice), { chosen: null });
  await reopenUnverified(services, invoice.customerId);
}

/** Format 1 counted a send as done in either mode, and read no payment back. Each of those is looked up once. */
export async function reopenUnverified(services: Services, customerId: string): Promise<void> {
  for (const { message, work, done } of await recentStripeDeliveries<StripeWork>(services.table, customerId)) {
    if (done && work.chosen && !work.account && !work.outcome) await reopenDelivery(services, message, (same) => same);
  }
}

/** Starts an invoice's tries again. One that the key still finds in Stripe is not made a second time. */
export async function resendInvoice(services: Services, invoice: ClosedInvoice): Promise<void> {
  const message = messageFor(invoice);
  const delivery = await readDelivery<StripeWork>(services.table, message);
  if (!delivery) return beginStripeDelivery(services, invoice);
  const { chosen: abandoned, resends = 0 } = delivery.work;
  await closeItem(services.table, problemId(message, delivery.work), 'mended');
  await reopenDelivery<StripeWork>(services, message, (work) => ({ ...work, abandoned, resends: resends + 1 }));
}

/** Has an invoice that is on its way through Stripe looked at again, because what is due on it has changed here. */
export async function tellStripeOfChange(
  services: Services,
  invoice: ClosedInvoice,
  { lastChange }: Standing,
): Promise<void> {
  if (!services.settings.stripeSecretId || lastChange?.source === 'stripe') return;
  const delivery = await readDelivery(services.table, messageFor(invoice));
  if (delivery && !delivery.done) await services.queues.send('stripe', delivery.message);
}
