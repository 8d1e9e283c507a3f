import type { JSX } from 'preact';
import { addMonths } from '../../../core/months.ts';
import type { Invoice, InvoicePreview } from '../../../invoices/schemas.ts';
import { date, dollars, isZero, monthName, negated, startOf } from '../format.ts';
import { Badge } from '../parts/badge.tsx';
import { Brand } from '../parts/brand.tsx';
import { PageHead } from '../parts/layout.tsx';
import { Loaded } from '../parts/states.tsx';
import { linkTo, type PageProps, withQuery } from '../state/address.ts';
import { path } from '../state/api.ts';
import { useResource } from '../state/resource.ts';
import { DownloadButton } from './download.tsx';
import { InvoiceLines } from './invoice-lines.tsx';

/** Stands in for an id, as in the API. */
export const PREVIEW = 'preview';

export function InvoicePage({ id, project, query }: PageProps & { id: string }): JSX.Element {
  const scope = id === PREVIEW ? { project_id: project, month: query.month } : {};
  const invoice = useResource<Invoice | InvoicePreview>(withQuery(path`/billing/invoices/${id}`, scope));
  const { data } = invoice;
  return (
    <div class="invoice-page">
      <PageHead
        title={id === PREVIEW ? 'Invoice preview' : id}
        back={{ href: linkTo('invoices', undefined, { project: query.project }), title: 'Invoices' }}
      >
        {data?.object === 'billing.invoice' && (
          <DownloadButton month={data.month} project={data.customer_id} report="charges">
            Download CSV
          </DownloadButton>
        )}
        {data && (
          <button type="button" class="button" onClick={() => print()}>
            Print
          </button>
        )}
      </PageHead>
      <Loaded resource={invoice}>{(loaded) => <Sheet invoice={loaded} />}</Loaded>
    </div>
  );
}

/** The totals come before the lines, so that they are on the first page however many lines there are. */
function Sheet({ invoice }: { invoice: Invoice | InvoicePreview }): JSX.Element {
  const { month, subtotal, credits_applied, carried_forward, total, credit_balance } = invoice;
  const isClosed = invoice.object === 'billing.invoice';
  const facts = {
    Project: invoice.customer_id,
    ...(isClosed && { 'Invoice number': invoice.id }),
    'Period (UTC)': `${date(startOf(month))} to ${date(startOf(addMonths(month, 1)) - 1)}`,
    ...(isClosed ? { Issued: date(invoice.closed_at) } : { Closes: date(invoice.closes_at) }),
    'Credit left': dollars(credit_balance),
  };
  const sums = {
    Subtotal: dollars(subtotal),
    'Credit applied': dollars(negated(credits_applied)),
    ...(!isZero(carried_forward) && { 'Added to credit': dollars(carried_forward) }),
    [isClosed ? 'Total (USD)' : 'Total so far (USD)']: dollars(total),
  };
  return (
    <article class="card sheet">
      <div class="sheet-head">
        <div class="title-row">
          <h2>
            {isClosed ? 'Invoice' : 'Preview'} for {monthName(month)}
          </h2>
          {!isClosed && <Badge tone="warn">Not an invoice: it may still change</Badge>}
        </div>
        <Brand />
      </div>
      <div class="sheet-summary">
        <Pairs class="facts" pairs={facts} />
        <Pairs class="sums" pairs={sums} />
      </div>
      <InvoiceLines invoice={invoice} />
      <p class="footnote">
        Training is billed to the second; hours are rounded for reading. Lost work and time outside training are free.
        Amounts are before tax.
      </p>
    </article>
  );
}

function Pairs(props: { class: string; pairs: Record<string, string> }): JSX.Element {
  return (
    <dl class={props.class}>
      {Object.entries(props.pairs).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
