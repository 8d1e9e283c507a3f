import type { JSX } from 'preact';
import { addMonths } from '../../../core/months.ts';
import type { Job } from '../../../core/settlement/job.ts';
import type { Cost, Costs, Grouping, ProjectLimitStatus } from '../../../costs/schemas.ts';
import type { List } from '../../../platform/http/lists.ts';
import { count, date, dayOf, dollars, duration, label, monthName, monthOf, startOf } from '../format.ts';
import { DailyChart } from '../parts/daily-chart.tsx';
import { askedMonth, MonthFilter, ProjectFilter } from '../parts/filters.tsx';
import { Segments } from '../parts/form.tsx';
import { Card, Figure, Figures, PageHead } from '../parts/layout.tsx';
import { LimitFigure } from '../parts/limit.tsx';
import { Empty, Loaded, Notice } from '../parts/states.tsx';
import { PagedTable } from '../parts/table.tsx';
import { changeQuery, linkTo, type PageProps, type Query, withQuery } from '../state/address.ts';
import { get, getEntries, path } from '../state/api.ts';
import { type Resource, usePages, useResource } from '../state/resource.ts';
import { useSession } from '../state/session.ts';

const REFRESH = { everyMs: 30_000 };
const LONGEST_MONTH_DAYS = 31;

function scopeOf(project: string | undefined, month: string): Query {
  return { project_id: project, from: `${month}-01`, to: dayOf(startOf(addMonths(month, 1)) - 1) };
}

function useDays(project: string | undefined, month: string | null | undefined): Resource<Costs> {
  const query = month && { ...scopeOf(project, month), group_by: 'day', limit: LONGEST_MONTH_DAYS };
  return useResource<Costs>(query ? withQuery('/billing/costs', query) : null, REFRESH);
}

/** The newest job that has been charged says how far back to look, so that the whole ledger is not read. */
async function lastChargedMonth(jobsTarget: string, project: string | undefined): Promise<string | null> {
  const job = (await get<List<Job>>(jobsTarget)).data.find(({ billing }) => billing.charged !== '0.00');
  if (!job?.created_at) return null;
  const days = await getEntries<Cost>('/billing/costs', { project_id: project, from: dayOf(job.created_at) });
  const last = days.at(-1);
  return last ? monthOf(startOf(last.key)) : null;
}

export function SpendingPage({ project, query }: PageProps): JSX.Element {
  const thisMonth = monthOf(useSession().now());
  const asked = askedMonth(query.month, thisMonth);
  const askedDays = useDays(project, asked);
  const looksBack = query.month === undefined && askedDays.data?.data.length === 0;
  const jobsTarget = looksBack ? withQuery('/fine_tuning/jobs', { project_id: project, limit: 100 }) : null;
  const lastCharged = useResource(jobsTarget, {}, (target) => lastChargedMonth(target, project));
  const lastDays = useDays(project, lastCharged.data);
  const month = lastCharged.data ?? asked;
  const days = looksBack && lastCharged.data !== null && !lastCharged.error ? lastDays : askedDays;
  const limitTarget = project === undefined ? null : path`/billing/projects/${project}/spend_limit`;
  const limit = useResource<ProjectLimitStatus>(limitTarget, REFRESH);
  return (
    <>
      <PageHead
        title="Spending"
        lead={`Charges by the UTC day on which they were made.${month === asked ? '' : ` There are none yet in ${monthName(asked)}.`}`}
      >
        <ProjectFilter project={project} />
        <MonthFilter month={month} latest={thisMonth} />
      </PageHead>
      {limit.data?.reached && <Notice tone="warn">This month's limit is reached, so running jobs are paused.</Notice>}
      <Loaded resource={days}>
        {({ data, total, accrued, credit_balance }) => (
          <>
            <Figures>
              <Figure name="Charged" value={dollars(total)}>
                In {monthName(month)}, before credit
              </Figure>
              <Figure name="Not yet billed" value={dollars(accrued)}>
                Work under way, as of now
              </Figure>
              <Figure name="Credit balance" value={dollars(credit_balance ?? '0')}>
                Goes towards the next invoice
              </Figure>
              {limit.data && (
                <LimitFigure
                  name="Monthly limit"
                  limit={limit.data.amount}
                  spend={limit.data.spend}
                  target={limitTarget}
                  explanation="When the month's charges and the work not yet billed reach this, the project's running jobs are paused."
                  onChanged={limit.reload}
                />
              )}
            </Figures>
            <Card title="By day">
              {data.length > 0 ? (
                <DailyChart month={month} days={data} />
              ) : (
                <Empty title={`No charges in ${monthName(month)}`}>A job is charged when it pauses or ends.</Empty>
              )}
            </Card>
            {data.length > 0 && <Breakdown scope={scopeOf(project, month)} asked={query.by} total={total} />}
          </>
        )}
      </Loaded>
    </>
  );
}

function Breakdown({ scope, asked, total }: { scope: Query; asked: string | undefined; total: string }): JSX.Element {
  const groupings: Grouping[] = scope.project_id ? ['job', 'model', 'day'] : ['job', 'model', 'day', 'project'];
  const grouping = groupings.find((each) => each === asked) ?? 'job';
  const pages = usePages<Cost>('/billing/costs', { ...scope, group_by: grouping, limit: 50 }, { version: total });
  const names: Record<Grouping, (key: string) => JSX.Element | string> = {
    job: (key) => <a href={linkTo('jobs', key)}>{key}</a>,
    model: (key) => key,
    customer: (key) => key,
    invoice: (key) => key,
    day: (key) => date(startOf(key)),
    project: (key) => <a href={linkTo('jobs', undefined, { project: key })}>{key}</a>,
  };
  const options = groupings.map((each) => [each, label(each)] as const);
  const picker = (
    <Segments label="Group by" options={options} value={grouping} onChange={(by) => changeQuery({ by })} />
  );
  return (
    <Card title="Breakdown" controls={picker}>
      <PagedTable
        name="Breakdown"
        pages={pages}
        empty={<Empty title="No charges" />}
        columns={[
          { head: label(grouping), cell: ({ key }) => names[grouping](key), foot: 'Total for the month' },
          { head: 'Charges', class: 'number wide-only', cell: (cost) => count(cost.charge_count) },
          { head: 'Billed time', class: 'number wide-only', cell: (cost) => duration(cost.seconds) },
          { head: 'Training time', class: 'number wide-only', cell: (cost) => dollars(cost.compute) },
          { head: 'Grader tokens', class: 'number wide-only', cell: (cost) => dollars(cost.grader_tokens) },
          { head: 'Amount', class: 'number', cell: (cost) => <b>{dollars(cost.amount)}</b>, foot: dollars(total) },
        ]}
      />
    </Card>
  );
}
