import type { JSX } from 'preact';
import { addMonths } from '../../../core/months.ts';
import type { Accrual } from '../../../invoices/schemas.ts';
import { count, dollars, monthName, monthOf, sentence, sum } from '../format.ts';
import { askedMonth, MonthFilter, ProjectFilter } from '../parts/filters.tsx';
import { Card, PageHead } from '../parts/layout.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { type Column, LongTable, TwoLines } from '../parts/table.tsx';
import { linkTo, type PageProps, withQuery } from '../state/address.ts';
import { getEntries } from '../state/api.ts';
import { useResource } from '../state/resource.ts';
import { useSession } from '../state/session.ts';
import { DownloadButton } from './download.tsx';

export function MonthEndPage({ project, query }: PageProps): JSX.Element {
  const thisMonth = monthOf(useSession().now());
  const month = askedMonth(query.month, addMonths(thisMonth, -1));
  const accruals = useResource(withQuery('/billing/accruals', { month, project_id: project }), {}, getEntries<Accrual>);
  return (
    <>
      <PageHead title="Month end" lead="What your accountant needs to close the books.">
        <ProjectFilter project={project} />
        <MonthFilter month={month} latest={thisMonth} />
      </PageHead>
      <Card title="Exports" lead="CSV files for a spreadsheet. Charges and invoices appear once the month has closed.">
        <div class="controls padded" key={`${month} ${project}`}>
          {(['charges', 'invoices', 'credits'] as const).map((report) => (
            <DownloadButton key={report} month={month} project={project} report={report}>
              {`Download ${report}`}
            </DownloadButton>
          ))}
        </div>
      </Card>
      <Card title="Accruals" lead={`Work done by the end of ${monthName(month)} that had not been charged by then.`}>
        <Loaded resource={accruals}>
          {(rows) =>
            rows.length > 0 ? (
              <Accruals rows={rows} hasProjects={project === undefined} />
            ) : (
              <Empty title="Nothing was accrued">No job had uncharged work at the month's end.</Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

function Accruals({ rows, hasProjects }: { rows: Accrual[]; hasProjects: boolean }): JSX.Element {
  const money = (head: string, part: 'earned' | 'charged' | 'accrued', classes: string): Column<Accrual> => ({
    head,
    class: classes,
    cell: (row) => dollars(row[part]),
    foot: dollars(sum(...rows.map((row) => row[part]))),
  });
  return (
    <LongTable
      name="Accruals"
      rows={rows}
      perPage={50}
      columns={[
        { head: 'Job', cell: jobCell, foot: 'All jobs' },
        hasProjects && { head: 'Project', class: 'wide-only', cell: (row) => row.project_id },
        {
          head: 'Hours',
          class: 'number wide-only',
          cell: ({ hours, seconds }) => <TwoLines under={`${count(seconds)} seconds`}>{hours}</TwoLines>,
        },
        money('Earned', 'earned', 'number wide-only'),
        money('Charged', 'charged', 'number wide-only'),
        money('Accrued', 'accrued', 'number'),
      ]}
    />
  );
}

function jobCell({ job_id, model, held }: Accrual): JSX.Element {
  return (
    <TwoLines under={model}>
      <a href={linkTo('jobs', job_id)}>{job_id}</a>
      {held.length > 0 && <div class="warning">In doubt. {held.map(sentence).join(' ')}</div>}
    </TwoLines>
  );
}
