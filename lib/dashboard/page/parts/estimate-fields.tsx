import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Job } from '../../../core/settlement/job.ts';
import type { EstimateRequest } from '../../../forecasts/estimate-schemas.ts';
import type { Prices } from '../../../prices/schemas.ts';
import type { PageProps } from '../state/address.ts';
import type { RequestFailed } from '../state/api.ts';
import { typedNumber } from '../typed.ts';
import { Field } from './form.tsx';

export type Basis = 'like_job' | 'assumptions';
type Typed = (name: string) => string;

const MOST_GRADERS = 16;

interface FieldsProps {
  basis: Basis;
  query: PageProps['query'];
  prices: Prices | undefined;
  jobs: Job[] | undefined;
  error: RequestFailed | undefined;
}

export function EstimateFields({ basis, query, prices, jobs, error }: FieldsProps): JSX.Element {
  const models = prices?.training.map(({ model }) => model);
  const graders = { models: prices?.graders.map(({ model }) => model), error };
  const steps = <Field name="steps" label="Steps" kind="numeric" initial={query.steps} isRequired error={error} />;
  if (basis === 'like_job') {
    const ids = jobs?.filter((job) => job.current_step > 0).map(({ id }) => id);
    return (
      <div class="fields" key={basis}>
        <Field name="like_job" label="Past job" initial={query.like} suggestions={ids} isRequired error={error} />
        {steps}
      </div>
    );
  }
  return (
    <>
      <div class="fields" key={basis}>
        <Field name="model" label="Model" initial={models?.[0]} suggestions={models} isRequired error={error} />
        {steps}
        <Field name="step_seconds" label="Seconds a step" kind="decimal" isRequired error={error} />
        <Field name="margin_percent" label="Margin in percent (optional)" kind="numeric" error={error} />
      </div>
      <Graders name="graders" title="Model graders: tokens in one step" adds="Add a grader" {...graders} />
      <fieldset>
        <legend>Validation (optional)</legend>
        <div class="fields">
          <Field name="eval_interval" label="Steps between validations" kind="numeric" error={error} />
          <Field name="validation_seconds" label="Seconds a validation" kind="decimal" error={error} />
        </div>
      </fieldset>
      <Graders
        name="validation_graders"
        title="Model graders: tokens in one validation"
        adds="Add a validation grader"
        {...graders}
      />
    </>
  );
}

interface GradersProps {
  name: string;
  title: string;
  adds: string;
  models: string[] | undefined;
  error: RequestFailed | undefined;
}

function Graders({ name, title, adds, models, error }: GradersProps): JSX.Element {
  const [rows, setRows] = useState(0);
  const tokens = { kind: 'numeric', isRequired: true, error } as const;
  return (
    <fieldset>
      <legend>{title}</legend>
      {Array.from({ length: rows }, (_, row) => `${name}[${row}]`).map((at) => (
        <div class="fields grader" key={at}>
          <Field name={`${at}.model`} label="Grader model" suggestions={models} isRequired error={error} />
          <Field name={`${at}.prompt_tokens`} label="Prompt" {...tokens} />
          <Field name={`${at}.cached_tokens`} label="Of it cached" {...tokens} isRequired={false} />
          <Field name={`${at}.completion_tokens`} label="Completion" {...tokens} />
        </div>
      ))}
      <div class="controls">
        <button type="button" class="link" onClick={() => setRows(Math.min(rows + 1, MOST_GRADERS))}>
          {adds}
        </button>
        {rows > 0 && (
          <button type="button" class="link" onClick={() => setRows(rows - 1)}>
            Remove the last
          </button>
        )}
      </div>
    </fieldset>
  );
}

export function estimateRequest(basis: Basis, field: Typed): { [Name in keyof EstimateRequest]?: unknown } {
  const steps = typedNumber(field('steps'));
  if (basis === 'like_job') return { steps, like_job: field('like_job') };
  return {
    steps,
    model: field('model'),
    step_seconds: typedNumber(field('step_seconds')),
    margin_percent: typedNumber(field('margin_percent')),
    graders: typedGraders('graders', field),
    eval_interval: typedNumber(field('eval_interval')),
    validation_seconds: typedNumber(field('validation_seconds')),
    validation_graders: typedGraders('validation_graders', field),
  };
}

function typedGraders(name: string, field: Typed): object[] | undefined {
  const rows = Array.from({ length: MOST_GRADERS }, (_, row) => `${name}[${row}]`);
  const graders = rows
    .filter((at) => field(`${at}.prompt_tokens`))
    .map((at) => ({
      model: field(`${at}.model`),
      prompt_tokens: typedNumber(field(`${at}.prompt_tokens`)),
      cached_tokens: typedNumber(field(`${at}.cached_tokens`)),
      completion_tokens: typedNumber(field(`${at}.completion_tokens`)),
    }));
  return graders.length > 0 ? graders : undefined;
}
