import { invoicingPartition } from '../../ledger/closed-invoices.ts';
import { amendDocument, readDocument } from '../../platform/table/documents.ts';
import type { Key, Table } from '../../platform/table/table.ts';

/** Whom Stripe collects a project's invoices from, and how. */
export interface StripeCustomer {
  customerId: string | null;
  automaticTax: boolean;
  /** Null charges the customer's payment method. A number has Stripe send the invoice. */
  daysUntilDue: number | null;
}

function customerKey(projectId: string): Key {
  return { pk: invoicingPartition(projectId), sk: 'stripe-customer' };
}

export async function readStripeCustomer(table: Table, projectId: string): Promise<StripeCustomer> {
  const stored = await readDocument<StripeCustomer>(table, customerKey(projectId));
  return stored?.data ?? { customerId: null, automaticTax: false, daysUntilDue: null };
}

export async function setStripeCustomer(table: Table, projectId: string, customer: StripeCustomer): Promise<void> {
  await amendDocument(table, customerKey(projectId), () => customer);
}
