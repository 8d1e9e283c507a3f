import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Invoice, InvoiceLine, InvoicePreview } from '../../../invoices/schemas.ts';
import { count, date, dollars, label, sum } from '../format.ts';
import { KIND_NAMES, Quantity } from '../parts/quantity.tsx';
import { Empty, Failure } from '../parts/states.tsx';
import { Pager, Table, TwoLines } from '../parts/table.tsx';
import { useAction } from '../state/action.ts';
import { linkTo } from '../state/address.ts';
import { getEntries, path } from '../state/api.ts';

/** Shows, and so prints, as many lines at a time as the invoice itself holds. */
export function InvoiceLines({ invoice }: { invoice: Invoice | InvoicePreview }): JSX.Element {
  const [batches, setBatches] = useState([invoice.lines]);
  const action = useAction();
  const lines = batches.at(-1) ?? [];
  if (lines.length === 0) return <Empty title="No charges in this month yet" />;

  const before = (batches.length - 1) * invoice.lines.length;
  const place = `Lines ${count(before + 1)} to ${count(before + lines.length)} of ${count(invoice.line_count)}`;
  const isClosed = invoice.object === 'billing.invoice';
  async function next(id: string): Promise<void> {
    const query = { after: lines.at(-1)?.id };
    setBatches([...batches, await getEntries(path`/billing/invoices/${id}/lines`, query, invoice.lines.length)]);
  }
  return (
    <>
      {invoice.has_more_lines && (
        <div class="lines-head">
          <p class="footnote" role="status">
            <b>{place}.</b> The totals above cover every line.{' '}
            {isClosed ? 'The CSV file lists them all.' : 'All are listed once the month has closed.'}
          </p>
          <Pager
            name="Lines"
            place={action.isBusy ? 'Loading' : ''}
            onPrevious={batches.length > 1 && !action.isBusy && (() => setBatches(batches.slice(0, -1)))}
            onNext={
              isClosed && before + lines.length < invoice.line_count && (() => action.run(() => next(invoice.id)))
            }
          />
        </div>
      )}
      <Failure error={action.error} />
      <Table
        name="Lines"
        rows={lines}
        columns={[
          { head: 'Job', cell: jobCell, foot: invoice.has_more_lines ? 'These lines' : 'Subtotal' },
          {
            head: 'For',
            class: 'own-line',
            cell: (line) => <TwoLines under={line.model}>{KIND_NAMES[line.kind]}</TwoLines>,
          },
          { head: 'Quantity and price', class: 'tight own-line', cell: (line) => <Quantity of={line} /> },
          {
            head: 'Amount',
            class: 'number',
            cell: ({ amount }) => dollars(amount),
            foot: dollars(sum(...lines.map(({ amount }) => amount))),
          },
        ]}
      />
    </>
  );
}

function jobCell({ job_id, charge_id, created_at, reason }: InvoiceLine): JSX.Element {
  return (
    <TwoLines under={`${label(reason)}, ${date(created_at)}`}>
      <a href={linkTo('jobs', job_id, { charge: charge_id })}>{job_id}</a>
    </TwoLines>
  );
}
