import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Job } from '../../../core/settlement/job.ts';
import type { Forecast } from '../../../forecasts/forecast-schema.ts';
import { count, dollars } from '../format.ts';
import { FormDialog } from '../parts/dialog.tsx';
import { Field } from '../parts/form.tsx';
import { Figure } from '../parts/layout.tsx';
import { useAction } from '../state/action.ts';
import { changeQuery } from '../state/address.ts';
import { get, path } from '../state/api.ts';
import type { Resource } from '../state/resource.ts';
import { typedNumber } from '../typed.ts';

export function ForecastFigure({
  job,
  forecast: { data, error },
}: {
  job: Job;
  forecast: Resource<Forecast>;
}): JSX.Element {
  const [isAsking, setAsking] = useState(false);
  const total = data?.total ? dollars(data.total) : 'Unknown';
  return (
    <Figure name="Forecast" value={data || error ? total : undefined}>
      {data ? <Range forecast={data} /> : error?.message}
      {job.planned_steps === null && (
        <button type="button" class="link" onClick={() => setAsking(true)}>
          {data?.planned_steps ? `For ${count(data.planned_steps)} steps: change` : 'Say how many steps'}
        </button>
      )}
      {isAsking && <LengthDialog jobId={job.id} onClose={() => setAsking(false)} />}
    </Figure>
  );
}

function Range({
  forecast: { low, high, basis, planned_steps, limit_reached_at_step: step },
}: {
  forecast: Forecast;
}): JSX.Element {
  if (low === null || high === null) {
    return <div>{planned_steps === null ? 'The job has no planned length.' : basis.description}</div>;
  }
  return (
    <div>
      Likely {dollars(low)} to {dollars(high)}
      {step !== null && <div class="warning">Reaches its limit near step {count(step)}</div>}
    </div>
  );
}

function LengthDialog({ jobId, onClose }: { jobId: string; onClose(): void }): JSX.Element {
  const action = useAction();
  async function submit(field: (name: string) => string): Promise<void> {
    const query = { steps: String(typedNumber(field('steps'))) };
    // Asked first, so that a refusal shows beside the field.
    await get(path`/billing/jobs/${jobId}/forecast`, query);
    changeQuery(query);
  }
  return (
    <FormDialog title="Forecast" action={action} submit={submit} submitText="Show the forecast" onClose={onClose}>
      <Field
        name="steps"
        label="Steps in all"
        hint="The job itself does not change."
        kind="numeric"
        isRequired
        error={action.error}
      />
    </FormDialog>
  );
}
