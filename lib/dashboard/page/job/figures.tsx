import type { JSX } from 'preact';
import type { Job } from '../../../core/settlement/job.ts';
import type { Forecast } from '../../../forecasts/forecast-schema.ts';
import type { Statement } from '../../../statements/schemas.ts';
import { dollars, duration, isZero, sum } from '../format.ts';
import { Figure, Figures } from '../parts/layout.tsx';
import { LimitFigure } from '../parts/limit.tsx';
import { path } from '../state/api.ts';
import type { Resource } from '../state/resource.ts';
import { ForecastFigure } from './forecast.tsx';

interface JobFiguresProps {
  job: Job;
  statement: Statement | undefined;
  forecast: Resource<Forecast>;
  onChanged(): void;
}

export function JobFigures({ job, statement, forecast, onChanged }: JobFiguresProps): JSX.Element {
  const { charged, accrued, state, spend_limit, lost_seconds } = job.billing;
  const spend = sum(charged, accrued);
  const isRunning = job.finished_at === null;
  const lost = statement?.totals.lost.amount;
  return (
    <Figures>
      <Figure name={state === 'settled' ? 'Total cost' : 'Cost so far'} value={dollars(spend)}>
        {isZero(accrued) && state === 'settled'
          ? 'Billed in full'
          : `${dollars(charged)} billed, ${dollars(accrued)} not yet`}
      </Figure>
      {isRunning && <ForecastFigure job={job} forecast={forecast} />}
      <Figure name="Training time" value={duration(job.usage_metrics.training_time_seconds)}>
        {lost_seconds > 0 ? `And ${duration(lost_seconds)} lost, which is free` : 'No work lost'}
      </Figure>
      {!isRunning && (
        <Figure name="Lost work, not charged" value={lost && dollars(lost)}>
          Crashes and rollbacks are free
        </Figure>
      )}
      {(isRunning || spend_limit !== null) && (
        <LimitFigure
          name="Spend limit"
          limit={spend_limit}
          spend={spend}
          target={isRunning ? path`/billing/jobs/${job.id}/spend_limit` : null}
          explanation="The job is paused when two more steps could take it past this. To carry on, raise the limit and resume it."
          onChanged={onChanged}
        />
      )}
    </Figures>
  );
}
