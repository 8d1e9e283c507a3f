import type { JSX } from 'preact';
import type { Invoice, InvoicePreview } from '../../../accounts/invoices/schemas.ts';
import { addMonths } from '../../../core/months.ts';
import { addressLines } from '../customers/details.tsx';
import { date, monthName, startOf } from '../format.ts';
import { currencyCode, isZero, money, negated } from '../money.ts';
import { Badge } from '../parts/badge.tsx';
import { Pairs } from '../parts/layout.tsx';
import { InvoiceLines } from './invoice-lines.tsx';

interface SheetProps {
  invoice: Invoice | InvoicePreview;
  /** For a preview, which has no name of its own yet. */
  customerName: string | undefined;
}

/** The totals come before the lines, so that they are on the first page however many lines there are. */
export function Sheet({ invoice, customerName }: SheetProps): JSX.Element {
  const { month, subtotal, credits_applied, carried_forward, total, credit_balance } = invoice;
  const closed = invoice.object === 'billing.invoice' ? invoice : undefined;
  const particulars = {
    Number: closed?.id,
    Customer: !closed && (customerName ?? invoice.customer_id),
    'Period (UTC)': `${date(startOf(month))} to ${date(startOf(addMonths(month, 1)) - 1)}`,
    Issued: closed && date(startOf(closed.issue_date)),
    Due: closed && !isZero(total) && date(startOf(closed.due_date)),
    Closes: invoice.object === 'billing.invoice_preview' && date(invoice.closes_at),
    'Purchase order': closed?.purchase_order,
    'Credit left': money(credit_balance),
  };
  const sums = {
    Subtotal: money(subtotal),
    'Credit applied': money(negated(credits_applied)),
    'Added to credit': !isZero(carried_forward) && money(carried_forward),
    [`${closed ? 'Total' : 'Total so far'} (${currencyCode()})`]: money(total),
  };
  return (
    <article class="card sheet">
      <div class="sheet-head title-row">
        <h2>
          {closed ? (closed.credit_note ? 'Credit note' : 'Invoice') : 'Preview'} for {monthName(month)}
        </h2>
        {!closed && <Badge tone="warn">Not an invoice: it may still change</Badge>}
      </div>
      {closed && (
        <div class="parties">
          {closed.seller && <Party title="From" party={closed.seller} />}
          <Party title="To" party={closed.customer} />
        </div>
      )}
      <div class="sheet-summary">
        <Pairs pairs={particulars} />
        <Pairs class="sums" pairs={sums} />
      </div>
      <InvoiceLines invoice={invoice} />
      {closed?.seller?.payment_instructions && !isZero(total) && (
        <p class="footnote as-typed">How to pay: {closed.seller.payment_instructions}</p>
      )}
      <p class="footnote">Training is billed to the second; hours are rounded for reading. Amounts are before tax.</p>
    </article>
  );
}

function Party({
  title,
  party: { name, address, email, tax_id },
}: {
  title: string;
  party: Invoice['customer'];
}): JSX.Element {
  return (
    <div>
      <div class="muted">{title}</div>
      <b>{name}</b>
      {addressLines(address)}
      <div>{email}</div>
      {tax_id && <div>Tax id {tax_id}</div>}
    </div>
  );
}
