import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { chargeParts } from '../../../core/settlement/charge-words.ts';
import type { Job } from '../../../core/settlement/job.ts';
import { counted } from '../../../core/wording.ts';
import type { Estimate } from '../../../forecasts/estimate-schemas.ts';
import type { List } from '../../../platform/http/lists.ts';
import type { Prices } from '../../../prices/schemas.ts';
import { dollars, duration } from '../format.ts';
import { type Basis, EstimateFields, estimateRequest } from '../parts/estimate-fields.tsx';
import { ProjectFilter } from '../parts/filters.tsx';
import { Form, Segments } from '../parts/form.tsx';
import { Card, PageHead } from '../parts/layout.tsx';
import { KIND_NAMES } from '../parts/quantity.tsx';
import { Empty, Failure } from '../parts/states.tsx';
import { Table, TwoLines } from '../parts/table.tsx';
import { useAction } from '../state/action.ts';
import { type PageProps, withQuery } from '../state/address.ts';
import { post } from '../state/api.ts';
import { useResource } from '../state/resource.ts';

const BASES = [
  ['assumptions', 'My own figures'],
  ['like_job', 'A past job'],
] as const;

export function EstimatePage({ project, query }: PageProps): JSX.Element {
  const [basis, setBasis] = useState<Basis>(query.like ? 'like_job' : 'assumptions');
  const [estimate, setEstimate] = useState<Estimate>();
  const prices = useResource<Prices>(withQuery('/billing/prices', { project_id: project }));
  const jobs = useResource<List<Job>>(withQuery('/fine_tuning/jobs', { project_id: project }));
  const action = useAction();
  useEffect(() => setEstimate(undefined), [basis, project]);
  async function submit(field: (name: string) => string): Promise<void> {
    setEstimate(undefined);
    setEstimate(await post<Estimate>('/billing/estimates', { project_id: project, ...estimateRequest(basis, field) }));
  }
  return (
    <>
      <PageHead title="Estimate" lead="What a run will cost, at today's prices, before you start it.">
        <ProjectFilter project={project} />
      </PageHead>
      <div class="columns">
        <Card
          title="The run"
          controls={<Segments label="Based on" options={BASES} value={basis} onChange={setBasis} />}
        >
          <Form onInput={() => setEstimate(undefined)} onSubmit={(field) => action.run(() => submit(field))}>
            <EstimateFields
              basis={basis}
              query={query}
              prices={prices.data}
              jobs={jobs.data?.data}
              error={action.error}
            />
            <Failure error={action.error} />
            <button type="submit" class="button primary" aria-busy={action.isBusy}>
              Estimate the cost
            </button>
          </Form>
        </Card>
        <div class="stack">
          <Card title="Estimated cost">
            <div aria-live="polite">
              {estimate ? (
                <Result estimate={estimate} />
              ) : (
                <Empty title="No estimate yet">Describe the run to get one.</Empty>
              )}
            </div>
          </Card>
          {prices.data && <PriceList prices={prices.data} />}
        </div>
      </div>
    </>
  );
}

function Result({ estimate: { total, low, high, basis, lines, steps, model } }: { estimate: Estimate }): JSX.Element {
  if (total === null || low === null || high === null) return <Empty title="Unknown">{basis.description}</Empty>;
  return (
    <>
      <div class="result">
        <p class="value">{dollars(total)}</p>
        <p>
          {low !== high && `Between ${dollars(low)} and ${dollars(high)}, for `}
          {counted(steps, 'step')} of {model}
        </p>
        <p class="muted">{basis.description}</p>
      </div>
      <Table
        name="Estimate"
        rows={lines}
        columns={[
          { head: 'Line', cell: (line) => <TwoLines under={line.model}>{KIND_NAMES[line.kind]}</TwoLines> },
          {
            head: 'Quantity',
            cell: (line) =>
              line.kind === 'compute'
                ? duration(line.seconds)
                : chargeParts(line)
                    .map(({ quantity }) => quantity)
                    .join(', '),
          },
          { head: 'Amount', class: 'number', cell: (line) => dollars(line.amount) },
        ]}
      />
    </>
  );
}

function PriceList({ prices: { training, graders } }: { prices: Prices }): JSX.Element {
  return (
    <Card title="Prices" lead="Training by the hour, billed to the second. Graders by the million tokens.">
      <Table
        name="Training prices"
        rows={training}
        columns={[
          { head: 'Training', cell: ({ model }) => model },
          {
            head: 'An hour',
            class: 'number',
            cell: ({ per_hour, per_gpu_hour }) => dollars(per_hour ?? per_gpu_hour ?? ''),
          },
        ]}
      />
      <Table
        name="Grader prices"
        rows={graders}
        columns={[
          { head: 'Grader', cell: ({ model }) => model },
          { head: 'Prompt', class: 'number', cell: ({ prompt }) => dollars(prompt) },
          { head: 'Cached', class: 'number', cell: ({ cached }) => dollars(cached) },
          { head: 'Completion', class: 'number', cell: ({ completion }) => dollars(completion) },
        ]}
      />
    </Card>
  );
}
