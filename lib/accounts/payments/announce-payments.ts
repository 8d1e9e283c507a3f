import { notify } from '../../notifications/webhooks/notify.ts';
import type { Services } from '../../platform/services.ts';
import { invoiceHeading, paymentFields } from '../invoices/invoices.ts';
import { invoiceId, readInvoice } from '../ledger/closed-invoices.ts';
import { type Payment, paymentChanges } from '../ledger/payments.ts';
import { amendReceivables, isOverdue } from '../ledger/receivables.ts';

/** Queues a webhook for each change of payment status that has had none, and for each invoice that has become overdue. */
export async function announcePayments(services: Services, customerId: string): Promise<void> {
  const { table, now } = services;
  async function announce(number: number, payment: Payment, eventKey: string): Promise<void> {
    const id = invoiceId({ customerId, number });
    const invoice = await readInvoice(table, id);
    if (!invoice) throw new Error(`Invoice ${id} has a payment status, and has not been filed.`);
    const data = { ...invoiceHeading(invoice), payment: paymentFields(payment) };
    await notify(services, 'invoice.status_changed', data, `${id} ${eventKey}`);
  }
  await amendReceivables(table, customerId, async (receivables) => {
    const { unpaid, latest, announced } = receivables;
    const count = latest?.count ?? 0;
    for await (const change of paymentChanges(table, customerId, receivables, announced))
      await announce(change.number, { status: change.status, change }, `change ${change.count}`);
    const overdue = unpaid.filter((invoice) => !invoice.isKnownOverdue && isOverdue(invoice, now()));
    for (const { number } of overdue)
      await announce(number, { status: 'overdue', change: undefined }, `overdue ${count}`);
    if (announced === count && overdue.length === 0) return undefined;
    const marked = unpaid.map((invoice) =>
      overdue.includes(invoice) ? { ...invoice, isKnownOverdue: true as const } : invoice,
    );
    return { ...receivables, unpaid: marked, announced: count };
  });
}
