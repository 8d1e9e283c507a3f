import type { ClosedInvoice } from '../accounts/journal/closed-invoices.ts';
import { DAYS_UNTIL_DUE, dueAtOf } from '../accounts/journal/parties.ts';
import { withCurrency } from './currency.ts';

/** It also says how many of the customer's credits had been granted when it closed. */
export type EarlierInvoice = ClosedInvoice & { creditCount: number };

type Format2Invoice = Omit<EarlierInvoice, 'kind' | 'latestMonth' | 'linesAt'> & { run: string };
type Format1Invoice = Format2Invoice & { projectId: string };

/** Format 2 issued only one invoice a month, be it a credit note. */
function upgradeFormat2Invoice({ run, ...stored }: Format2Invoice): EarlierInvoice {
  return { ...stored, kind: 'month', latestMonth: stored.month, linesAt: run };
}

/** Format 1 billed projects, and named no seller and no due date. */
function upgradeFormat1Invoice(stored: Format1Invoice): EarlierInvoice {
  const customer = { name: stored.projectId, address: null, email: null, taxId: null, purchaseOrder: null };
  const dueAt = dueAtOf(stored.closedAt, DAYS_UNTIL_DUE);
  return upgradeFormat2Invoice({
    ...withCurrency(stored),
    customerId: stored.projectId,
    dueAt,
    seller: null,
    customer,
  });
}

export const INVOICE_UPGRADES = { 1: upgradeFormat1Invoice, 2: upgradeFormat2Invoice };
