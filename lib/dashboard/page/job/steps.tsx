import type { JSX } from 'preact';
import type { ExplainedCharge, Step } from '../../../statements/schemas.ts';
import { count, dateTime, dollars, label, stepRange } from '../format.ts';
import { WorkBadge } from '../parts/badge.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { Quantity, tokensInWords } from '../parts/quantity.tsx';
import { Empty } from '../parts/states.tsx';
import { PagedTable, TwoLines } from '../parts/table.tsx';
import { path } from '../state/api.ts';
import { usePages } from '../state/resource.ts';

const MOST_RANGES = 4;

interface StepsProps {
  jobId: string;
  of: ExplainedCharge | Step['status'];
  onClose(): void;
}

/** For a charge, only the quantity that it bills: a step's price covers its time and its tokens together. */
export function StepsDialog({ jobId, of, onClose }: StepsProps): JSX.Element {
  const [status, charge] = typeof of === 'string' ? [of] : [undefined, of];
  const pages = usePages<Step>(path`/billing/jobs/${jobId}/steps`, { status, charge_id: charge?.id, limit: 100 });
  const title = typeof of === 'string' ? `${label(of)} steps` : `The steps behind ${dollars(of.amount)}`;
  return (
    <Dialog title={title} isWide onClose={onClose}>
      {charge ? (
        <ChargeSummary charge={charge} />
      ) : (
        <p class="lead">Each price is rounded by itself. A charge is rounded once, as a whole.</p>
      )}
      <PagedTable
        name="Steps"
        pages={pages}
        empty={<Empty title="No steps were reported for this" />}
        columns={[
          { head: 'Step', class: 'tight', cell: stepCell },
          { head: 'Completed (UTC)', class: 'tight wide-only', cell: (step) => dateTime(step.completed_at) },
          { head: 'Status', class: 'wide-only', cell: WorkBadge },
          charge?.kind !== 'compute' && { head: 'Grader tokens', class: charge ? '' : 'wide-only', cell: gradersCell },
          charge?.kind !== 'grader_tokens' && {
            head: 'Seconds',
            class: 'number',
            cell: ({ duration_ms }) => count(duration_ms / 1000),
          },
          !charge && {
            head: status === 'lost' ? 'Would have cost' : 'Price',
            class: 'number',
            cell: ({ amount }) => dollars(amount),
          },
        ]}
      />
    </Dialog>
  );
}

function ChargeSummary({ charge }: { charge: ExplainedCharge }): JSX.Element {
  const ranges = {
    'Pays for': charge.steps,
    Refunds: charge.refunded_steps,
    'Never reported, and so free:': charge.missing_steps,
    'Corrected or late:': charge.corrected_steps,
  };
  return (
    <div class="charge-summary">
      <div>
        <p>{charge.description}</p>
        {Object.entries(ranges).map(
          ([name, steps]) =>
            steps.length > 0 && (
              <p key={name} class="muted">
                {name} {rangesInWords(steps)}
              </p>
            ),
        )}
      </div>
      <div class="number">
        <Quantity of={charge} />
      </div>
    </div>
  );
}

function rangesInWords(ranges: ExplainedCharge['steps']): string {
  const named = ranges
    .slice(0, MOST_RANGES)
    .map(({ attempt, first, last }) => `${stepRange(first, last)} of attempt ${attempt}`);
  return named.join(', ') + (ranges.length > MOST_RANGES ? `, and ${count(ranges.length - MOST_RANGES)} more` : '');
}

function stepCell({ kind, step, attempt, revision }: Step): JSX.Element {
  return (
    <TwoLines under={`Attempt ${attempt}${revision > 0 ? ', corrected' : ''}`}>
      {label(kind)} {count(step)}
    </TwoLines>
  );
}

function gradersCell({ graders }: Step): JSX.Element[] {
  return graders.map((grader, index) => (
    <TwoLines key={index} under={grader.name ? `${grader.name} (${grader.model})` : grader.model}>
      {tokensInWords(grader)}
    </TwoLines>
  ));
}
