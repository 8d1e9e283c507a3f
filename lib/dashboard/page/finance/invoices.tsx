import type { JSX } from 'preact';
import { counted } from '../../../core/wording.ts';
import type { Invoice, InvoicePreview } from '../../../invoices/schemas.ts';
import { count, date, dollars, monthName } from '../format.ts';
import { ProjectFilter } from '../parts/filters.tsx';
import { Card, PageHead } from '../parts/layout.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { PagedTable, TwoLines } from '../parts/table.tsx';
import { linkTo, type PageProps, withQuery } from '../state/address.ts';
import { usePages, useResource } from '../state/resource.ts';
import { PREVIEW } from './invoice.tsx';

export function InvoicesPage({ project }: PageProps): JSX.Element {
  const pages = usePages<Invoice>('/billing/invoices', { project_id: project, lines: 'false' });
  return (
    <>
      <PageHead title="Invoices" lead="A month closes soon after its end, and its invoice never changes.">
        <ProjectFilter project={project} />
      </PageHead>
      {project !== undefined && <OpenMonth project={project} />}
      <Card title="Closed invoices" lead={project === undefined && 'Pick a project to see its open month too.'}>
        <PagedTable
          name="Invoices"
          pages={pages}
          empty={<Empty title="No invoices yet">The first comes once a month with charges has closed.</Empty>}
          columns={[
            { head: 'Invoice', cell: nameCell },
            project === undefined && { head: 'Project', class: 'wide-only', cell: (invoice) => invoice.project_id },
            { head: 'Closed', class: 'tight wide-only', cell: (invoice) => date(invoice.closed_at) },
            { head: 'Lines', class: 'number wide-only', cell: (invoice) => count(invoice.line_count) },
            { head: 'Subtotal', class: 'number wide-only', cell: (invoice) => dollars(invoice.subtotal) },
            { head: 'Credit applied', class: 'number wide-only', cell: (invoice) => dollars(invoice.credits_applied) },
            { head: 'Total', class: 'number', cell: (invoice) => <b>{dollars(invoice.total)}</b> },
          ]}
        />
      </Card>
    </>
  );
}

function nameCell({ id, month }: Invoice): JSX.Element {
  return (
    <TwoLines under={id}>
      <a href={linkTo('invoices', id)}>{monthName(month)}</a>
    </TwoLines>
  );
}

function OpenMonth({ project }: { project: string }): JSX.Element {
  const preview = useResource<InvoicePreview>(withQuery('/billing/invoices/preview', { project_id: project }));
  return (
    <Card>
      <Loaded resource={preview}>
        {({ month, total, line_count, closes_at, open_months }) => (
          <div class="open-month">
            <div>
              <h2>{monthName(month)} so far</h2>
              <p class="value">{dollars(total)}</p>
              <p class="muted">
                {counted(line_count, 'charge')}, after credit. Closes on {date(closes_at)}.
              </p>
            </div>
            <div class="controls">
              {[...new Set([...open_months, month])].map((each) => (
                <a key={each} class="button" href={linkTo('invoices', PREVIEW, { project, month: each })}>
                  Preview {monthName(each)}
                </a>
              ))}
            </div>
          </div>
        )}
      </Loaded>
    </Card>
  );
}
