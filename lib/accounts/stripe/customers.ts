import { amendDocument, readDocument } from '../../platform/table/documents.ts';
import type { Key, Table } from '../../platform/table/table.ts';
import { invoicingPartition } from '../ledger/invoicing-state.ts';

/** Whom Stripe collects a customer's invoices from, and how. */
export interface StripeCustomer {
  customerId: string | null;
  automaticTax: boolean;
  /** With automatic tax, whether prices include it. Without this, tax is added. */
  taxInclusive?: boolean;
  /** Null charges the customer's payment method. A number has Stripe send the invoice. */
  daysUntilDue: number | null;
}

function customerKey(payerId: string): Key {
  return { pk: invoicingPartition(payerId), sk: 'stripe-customer' };
}

export async function readStripeCustomer(table: Table, payerId: string): Promise<StripeCustomer> {
  const stored = await readDocument<StripeCustomer>(table, customerKey(payerId));
  return stored?.data ?? { customerId: null, automaticTax: false, daysUntilDue: null };
}

export async function setStripeCustomer(table: Table, payerId: string, customer: StripeCustomer): Promise<void> {
  await amendDocument(table, customerKey(payerId), () => customer);
}
