import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Job } from '../../../core/settlement/job.ts';
import type { Forecast } from '../../../forecasts/forecast-schema.ts';
import type { Statement } from '../../../statements/schemas.ts';
import { count, dateTime, sentence } from '../format.ts';
import { JobBadges } from '../parts/badge.tsx';
import { Card, PageHead } from '../parts/layout.tsx';
import { Loaded, Notice } from '../parts/states.tsx';
import { linkTo, type PageProps, withQuery } from '../state/address.ts';
import { get, path } from '../state/api.ts';
import { useResource } from '../state/resource.ts';
import { Charges } from './charges.tsx';
import { CommandButtons, type Sent, SentNotice } from './commands.tsx';
import { CostChart } from './cost-chart.tsx';
import { Advice, Drivers } from './drivers.tsx';
import { JobFigures } from './figures.tsx';
import { Stretches } from './stretches.tsx';
import { Timeline } from './timeline.tsx';

const REFRESH_MS = 2000;
const REFRESH_SETTLED_MS = 30_000;
/** A checkpoint, a phase or a restart changes the statement and may leave the job as it was. */
const REFRESH_STATEMENT_MS = 20_000;

export function JobPage({ id, query }: PageProps & { id: string }): JSX.Element {
  const [isSettled, setSettled] = useState(false);
  const everyMs = isSettled ? REFRESH_SETTLED_MS : REFRESH_MS;
  const job = useResource<Job>(path`/fine_tuning/jobs/${id}`, { everyMs });
  const [sent, setSent] = useState<Sent>();
  const { data } = job;
  if (isSettled !== (data?.billing.state === 'settled')) setSettled(!isSettled);

  return (
    <>
      <PageHead
        title={id}
        back={{ href: linkTo('jobs'), title: 'Jobs' }}
        badges={data && <JobBadges job={data} />}
        lead={data && summaryOf(data)}
      >
        {data && <CommandButtons job={data} onSent={setSent} />}
      </PageHead>
      <Loaded resource={job}>
        {(loaded) => (
          <>
            <SentNotice sent={sent} job={loaded} onDone={() => setSent(undefined)} />
            <Obstacles job={loaded} />
            <Bill job={loaded} query={query} onChanged={job.reload} />
          </>
        )}
      </Loaded>
    </>
  );
}

function summaryOf({ model, project_id, created_at, current_step, planned_steps }: Job): string {
  const step = `step ${count(current_step)}${planned_steps === null ? '' : ` of ${count(planned_steps)}`}`;
  const created = created_at !== null && `created ${dateTime(created_at)} UTC`;
  return [model, project_id, step, created].filter(Boolean).join(' · ');
}

function Obstacles({ job: { billing, error } }: { job: Job }): JSX.Element {
  return (
    <>
      {error && (
        <Notice tone="bad">
          <b>The job failed.</b> {error.message} ({error.code})
        </Notice>
      )}
      {billing.held.length > 0 && (
        <Notice tone="warn">
          <b>Billing is held, so these figures may change.</b> {billing.held.map(sentence).join(' ')}
        </Notice>
      )}
      {billing.missing.length > 0 && (
        <Notice tone={billing.state === 'waiting' ? 'warn' : 'info'}>
          <b>{billing.state === 'waiting' ? 'Billing is waiting for:' : 'Never reported, and so not billed:'}</b>{' '}
          {billing.missing.join('; ')}
        </Notice>
      )}
    </>
  );
}

function Bill(props: { job: Job; query: PageProps['query']; onChanged(): void }): JSX.Element {
  const { job, query, onChanged } = props;
  // These two read every step, so they follow the job, which is cheap to ask for.
  const version = JSON.stringify(job);
  const everyMs = job.finished_at === null ? REFRESH_STATEMENT_MS : undefined;
  const statement = useResource(path`/billing/jobs/${job.id}/statement`, { version, everyMs }, wholeStatement);
  const forecastTarget = withQuery(path`/billing/jobs/${job.id}/forecast`, { steps: query.steps });
  const forecast = useResource<Forecast>(forecastTarget, { version });
  return (
    <>
      <JobFigures job={job} statement={statement.data} forecast={forecast} onChanged={onChanged} />
      <Card title="Timeline" lead="You pay only for the work that the model keeps. Times are UTC.">
        <Loaded resource={statement}>{(data) => <Timeline statement={data} />}</Loaded>
      </Card>
      {statement.data && (
        <>
          {statement.data.series.length > 0 && (
            <div class="columns wide-first">
              <CostChart statement={statement.data} forecast={forecast.data} limit={job.billing.spend_limit} />
              <Drivers forecast={forecast} />
            </div>
          )}
          <Charges statement={statement.data} markedId={query.charge} isOver={job.billing.state === 'settled'} />
          <Advice advice={forecast.data?.advice ?? []} />
          <Stretches statement={statement.data} />
        </>
      )}
    </>
  );
}

async function wholeStatement(target: string): Promise<Statement> {
  const statement = await get<Statement>(target);
  for (let page = statement; page.has_more_timeline || page.has_more_charges; ) {
    page = await get(target, { after: statement.timeline.at(-1)?.id, after_charge: statement.charges.at(-1)?.id });
    statement.timeline.push(...page.timeline);
    statement.charges.push(...page.charges);
  }
  return statement;
}
