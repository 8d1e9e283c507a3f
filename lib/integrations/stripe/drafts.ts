import type Stripe from 'stripe';
import { type ClosedInvoice, invoiceId } from '../../ledger/closed-invoices.ts';
import type { Table } from '../../platform/table/table.ts';
import { StripeProblem, unlessMissing } from './client.ts';
import { readStripeCustomer, type StripeCustomer } from './customers.ts';
import { stripeItems } from './items.ts';

/** The time of closing tells the invoice from one with its id in another deployment that shares the Stripe account. */
function markOf(invoice: ClosedInvoice): Record<string, string> {
  return { rft_billing_invoice: invoiceId(invoice), rft_billing_closed_at: String(invoice.closedAt) };
}

/** Kept on the draft, since Stripe gives no `days_until_due` back, and since a draft may be mended there by hand. */
function termsOf({ customerId, automaticTax, daysUntilDue }: StripeCustomer): string {
  return `${customerId} automatic_tax=${automaticTax} days_until_due=${daysUntilDue}`;
}

/** Whether the project's customer, tax or way of collecting has been changed since the draft was made. */
export async function isOutdated(table: Table, { projectId }: ClosedInvoice, draft: Stripe.Invoice): Promise<boolean> {
  return draft.metadata?.rft_billing_terms !== termsOf(await readStripeCustomer(table, projectId));
}

/** Makes a draft that nobody else knows of, with all its items. Stripe does nothing with it until it is finalized. */
export async function makeDraft(table: Table, stripe: Stripe, invoice: ClosedInvoice): Promise<string> {
  const customer = await readStripeCustomer(table, invoice.projectId);
  const { customerId, automaticTax, daysUntilDue } = customer;
  if (!customerId) {
    throw new StripeProblem(
      `The project has no Stripe customer. Set one with POST /v1/billing/projects/${invoice.projectId}/stripe_customer.`,
    );
  }
  const lines = await stripeItems(table, invoice);
  const { id } = await stripe.invoices.create({
    customer: customerId,
    currency: invoice.currency,
    description: `Reinforcement fine-tuning, ${invoice.month}. Invoice ${invoiceId(invoice)} lists every charge.`,
    metadata: { ...markOf(invoice), rft_billing_terms: termsOf(customer) },
    auto_advance: false,
    // The customer's coupons and pending items belong to whatever else they buy.
    discounts: '',
    pending_invoice_items_behavior: 'exclude',
    automatic_tax: { enabled: automaticTax },
    ...(daysUntilDue !== null && { collection_method: 'send_invoice', days_until_due: daysUntilDue }),
  });
  try {
    await stripe.invoices.addLines(id, { lines });
  } catch (error) {
    await unlessMissing(stripe.invoices.del(id));
    throw error;
  }
  return id;
}

/** Undefined where a rival deleted it first. */
export function finalizeDraft(stripe: Stripe, { id }: Stripe.Invoice): Promise<Stripe.Invoice | undefined> {
  return stripe.invoices
    .finalizeInvoice(id, { auto_advance: true })
    .catch((error) => unlessStillDraft(stripe, id, error));
}

/** Gives the invoice where a rival finalized it first. Its customer's left-over drafts go too, as no later sweep sees them. */
export async function discardDraft(
  stripe: Stripe,
  invoice: ClosedInvoice,
  draft: Stripe.Invoice,
): Promise<Stripe.Invoice | undefined> {
  try {
    await stripe.invoices.del(draft.id);
    await sweepDrafts(stripe, invoice, draft);
    return undefined;
  } catch (error) {
    return unlessStillDraft(stripe, draft.id, error);
  }
}

/** Stripe finalizes or deletes a draft once, and refuses whoever comes second. */
async function unlessStillDraft(stripe: Stripe, id: string, error: unknown): Promise<Stripe.Invoice | undefined> {
  const theirs = await unlessMissing(stripe.invoices.retrieve(id));
  if (theirs?.status === 'draft') throw error;
  return theirs;
}

/** Deletes the drafts that crashed or beaten tries left behind. A list is used because Stripe's search runs behind. */
export async function sweepDrafts(stripe: Stripe, invoice: ClosedInvoice, { customer }: Stripe.Invoice): Promise<void> {
  const mark = Object.entries(markOf(invoice));
  const leftOver: string[] = [];
  for await (const draft of stripe.invoices.list({ customer: String(customer), status: 'draft', limit: 100 }))
    if (mark.every(([name, value]) => draft.metadata?.[name] === value)) leftOver.push(draft.id);
  for (const id of leftOver) await unlessMissing(stripe.invoices.del(id));
}
