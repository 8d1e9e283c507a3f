import type { JSX } from 'preact';
import type { Job } from '../../../core/settlement/job.ts';
import { count, dollars, duration, isZero, label, sum } from '../format.ts';
import { JobBadges, STATUS_TONES } from '../parts/badge.tsx';
import { ProjectFilter } from '../parts/filters.tsx';
import { Select } from '../parts/form.tsx';
import { Card, Meter, PageHead } from '../parts/layout.tsx';
import { Empty } from '../parts/states.tsx';
import { PagedTable, TwoLines, When } from '../parts/table.tsx';
import { changeQuery, linkTo, type PageProps } from '../state/address.ts';
import { usePages } from '../state/resource.ts';

const REFRESH_MS = 5000;
/** To fill a page of one status, the API may have to look at every job. */
const REFRESH_SEARCH_MS = 60_000;

export function JobsPage({ project, query: { status } }: PageProps): JSX.Element {
  const everyMs = status ? REFRESH_SEARCH_MS : REFRESH_MS;
  const pages = usePages<Job>('/fine_tuning/jobs', { project_id: project, status }, { everyMs });
  const empty = status ? (
    <Empty title="No jobs with this status" />
  ) : (
    <Empty title="No jobs yet">
      A job appears here as soon as the training platform reports it. Until then, you can{' '}
      <a href={linkTo('estimate')}>estimate what one will cost</a>.
    </Empty>
  );
  return (
    <>
      <PageHead title="Jobs" lead="You pay for the training time that your model keeps, and for grader tokens.">
        <ProjectFilter project={project} />
        <Select
          label="Status"
          options={[['', 'Any status'], ...Object.keys(STATUS_TONES).map((each) => [each, label(each)] as const)]}
          value={status ?? ''}
          onChange={(picked) => changeQuery({ status: picked })}
        />
      </PageHead>
      <Card>
        <PagedTable
          name="Jobs"
          pages={pages}
          empty={empty}
          columns={[
            { head: 'Job', cell: nameCell },
            project === undefined && { head: 'Project', class: 'wide-only', cell: (job) => job.project_id },
            { head: 'Status', cell: (job) => <JobBadges job={job} /> },
            { head: 'Steps', class: 'wide-only tight', cell: progressCell },
            { head: 'Created (UTC)', class: 'wide-only tight', cell: createdCell },
            { head: 'Training time', class: 'wide-only number', cell: timeCell },
            { head: 'Cost', class: 'number', cell: costCell },
          ]}
        />
      </Card>
    </>
  );
}

function nameCell({ id, model }: Job): JSX.Element {
  return (
    <TwoLines under={<span class="wide-only">{model}</span>}>
      <a href={linkTo('jobs', id)}>{id}</a>
    </TwoLines>
  );
}

function progressCell({ current_step, planned_steps }: Job): JSX.Element | string {
  if (planned_steps === null) return count(current_step);
  return (
    <div class="progress">
      {count(current_step)} <span class="muted">of {count(planned_steps)}</span>
      <Meter share={current_step / planned_steps} />
    </div>
  );
}

function createdCell({ created_at }: Job): JSX.Element | null {
  return created_at === null ? null : <When at={created_at} />;
}

function timeCell({ usage_metrics, billing: { lost_seconds } }: Job): JSX.Element {
  const lost = lost_seconds > 0 && `${duration(lost_seconds)} lost, free`;
  return <TwoLines under={lost}>{duration(usage_metrics.training_time_seconds)}</TwoLines>;
}

function costCell({ billing: { charged, accrued, state } }: Job): JSX.Element {
  const unbilled = !isZero(accrued) && `${dollars(charged)} billed`;
  return (
    <TwoLines under={state === 'held' ? 'May change' : unbilled}>
      <b>{dollars(sum(charged, accrued))}</b>
    </TwoLines>
  );
}
