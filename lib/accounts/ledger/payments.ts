/* An invoice's payment status, kept beside the document that never changes. */
import { boundsOf } from '../../core/months.ts';
import { SECOND_MS } from '../../core/time.ts';
import { amendDocument, dataOf, documentItem, readDocument } from '../../platform/table/documents.ts';
import { padded } from '../../platform/table/sort-keys.ts';
import { itemsOf, type Key, type Table } from '../../platform/table/table.ts';
import type { ClosedInvoice } from './closed-invoices.ts';
import {
  amendReceivables,
  isOverdue,
  isPayable,
  type PaymentChange,
  type PaymentStatus,
  paymentsPartition,
  type Receivables,
  readReceivables,
  unpaidOf,
} from './receivables.ts';

export interface Payment {
  status: PaymentStatus | 'overdue';
  /** The last change, if there has been one. */
  change: PaymentChange | undefined;
}

function journalKey(customerId: string, count: number): Key {
  return { pk: paymentsPartition(customerId), sk: `payment#${padded(count, 9)}` };
}

function statusKey(customerId: string, number: number): Key {
  return { pk: paymentsPartition(customerId), sk: `status#${padded(number, 6)}` };
}

/** Copies a change to the journal and to its invoice's status. Idempotent. */
async function fileChange(table: Table, customerId: string, change: PaymentChange): Promise<void> {
  await table.put(documentItem(journalKey(customerId, change.count), change), 'absent');
  await amendDocument<PaymentChange>(table, statusKey(customerId, change.number), (filed) =>
    filed && filed.count >= change.count ? undefined : change,
  );
}

async function lastChange(
  table: Table,
  invoice: ClosedInvoice,
  { latest }: Receivables,
): Promise<PaymentChange | undefined> {
  if (latest?.number === invoice.number) return latest;
  if (!latest) return undefined;
  return (await readDocument<PaymentChange>(table, statusKey(invoice.customerId, invoice.number)))?.data;
}

/** An invoice with nothing to pay is `paid`. */
export async function paymentOf(table: Table, invoice: ClosedInvoice, now: number): Promise<Payment> {
  if (!isPayable(invoice)) return { status: 'paid', change: undefined };
  const change = await lastChange(table, invoice, await readReceivables(table, invoice.customerId));
  const status = change?.status ?? 'open';
  return { status: status === 'open' && isOverdue(invoice, now) ? 'overdue' : status, change };
}

type Asked = Pick<PaymentChange, 'status' | 'source' | 'at' | 'note'>;

/** Stripe is heard once for each status. Its `void` does not undo a payment, which may have been made another way. */
function isNews({ status, source }: Asked, last: PaymentChange | undefined): boolean {
  if (status === (last?.status ?? 'open')) return false;
  if (source === 'operator') return true;
  return status !== 'open' && status !== last?.stripeStatus && last?.status !== 'paid';
}

/** Sets an invoice's status, for an operator or as read from Stripe. Idempotent. Reconciliation sends the webhook. */
export async function recordPayment(table: Table, invoice: ClosedInvoice, asked: Asked, now: number): Promise<void> {
  const { customerId, number, total } = invoice;
  if (!isPayable(invoice)) return;
  await amendReceivables(table, customerId, async (receivables) => {
    const last = await lastChange(table, invoice, receivables);
    if (!isNews(asked, last)) return undefined;
    if (receivables.latest) await fileChange(table, customerId, receivables.latest);
    const latest: PaymentChange = {
      ...asked,
      count: (receivables.latest?.count ?? 0) + 1,
      number,
      total,
      before: last?.status ?? 'open',
      at: Math.max(Math.min(asked.at, now), last?.at ?? boundsOf(invoice.month)[1] * SECOND_MS),
      stripeStatus: asked.source === 'stripe' ? asked.status : (last?.stripeStatus ?? null),
    };
    const others = receivables.unpaid.filter((each) => each.number !== number);
    const unpaid =
      asked.status === 'open' ? [...others, unpaidOf(invoice)].sort((a, b) => a.number - b.number) : others;
    return { ...receivables, unpaid, latest };
  });
}

/** The journal's entries after the first `count`, as far as `receivables` has them, oldest first. */
export async function* paymentChanges(
  table: Table,
  customerId: string,
  { latest }: Receivables,
  count: number,
): AsyncGenerator<PaymentChange> {
  if (!latest || latest.count <= count) return;
  const [first, last] = [journalKey(customerId, count + 1), journalKey(customerId, latest.count - 1)];
  if (first.sk <= last.sk)
    for await (const item of itemsOf(table, { partition: first.pk, between: [first.sk, last.sk] }))
      yield dataOf<PaymentChange>(item);
  yield latest;
}
