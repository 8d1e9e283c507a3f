import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { toCents } from '../../../core/money/money.ts';
import type { CreditEntry, CreditList } from '../../../credits/schemas.ts';
import { dollars } from '../format.ts';
import { ProjectFilter, useRecentProjects } from '../parts/filters.tsx';
import { Card, Figure, Figures, PageHead } from '../parts/layout.tsx';
import { Empty } from '../parts/states.tsx';
import { PagedTable, TwoLines, When } from '../parts/table.tsx';
import { linkTo, type PageProps, withQuery } from '../state/address.ts';
import { usePages, useResource } from '../state/resource.ts';
import { useSession } from '../state/session.ts';
import { GrantDialog, ReverseDialog } from './credit-dialogs.tsx';

const KIND_NAMES: Record<CreditEntry['kind'], string> = {
  prepaid: 'Prepaid credit',
  goodwill: 'Goodwill credit',
  applied: 'Applied to an invoice',
  carried_forward: 'Refund carried forward',
};

export function CreditsPage({ project }: PageProps): JSX.Element {
  const isOperator = useSession().projectId === null;
  const [isGranting, setGranting] = useState(false);
  const [changes, setChanges] = useState(0);
  const onChanged = (): void => setChanges(changes + 1);
  // Also after a failure: the grant may have been made though its answer was lost.
  function endGranting(): void {
    setGranting(false);
    onChanged();
  }
  return (
    <>
      <PageHead title="Credits" lead="Credit pays each invoice as far as it goes, when the month closes.">
        <ProjectFilter project={project} />
        {isOperator && project !== undefined && (
          <button type="button" class="button primary" onClick={() => setGranting(true)}>
            Grant credit
          </button>
        )}
      </PageHead>
      {project === undefined ? (
        <ProjectPicker />
      ) : (
        <History key={`${project} ${changes}`} project={project} onChanged={isOperator && onChanged} />
      )}
      {isGranting && project && <GrantDialog project={project} onClose={endGranting} />}
    </>
  );
}

function ProjectPicker(): JSX.Element {
  return (
    <Card title="Pick a project" lead="Each has its own balance. Type its id above, or take one with a recent job.">
      <div class="controls padded">
        {useRecentProjects(true).map((project) => (
          <a key={project} class="button" href={linkTo('credits', undefined, { project })}>
            {project}
          </a>
        ))}
      </div>
    </Card>
  );
}

/** `onChanged` is false for a reader who may not change anything. */
function History({ project, onChanged }: { project: string; onChanged: (() => void) | false }): JSX.Element {
  const scope = { project_id: project };
  const pages = usePages<CreditEntry>('/billing/credits', scope);
  const latest = useResource<CreditList>(withQuery('/billing/credits', { ...scope, limit: 1 }));
  const [reversed, setReversed] = useState<CreditEntry>();
  const isReversible = ({ id, invoice_id, reverses }: CreditEntry): boolean =>
    invoice_id === null && reverses === null && !pages.data?.data.some((entry) => entry.reverses === id);
  const reverseCell = (entry: CreditEntry): JSX.Element | false =>
    isReversible(entry) && (
      <button type="button" class="link" onClick={() => setReversed(entry)}>
        Reverse
      </button>
    );
  return (
    <>
      <Figures>
        <Figure name="Credit balance" value={latest.data && dollars(latest.data.balance)}>
          {project}
        </Figure>
      </Figures>
      <Card title="History">
        <PagedTable
          name="Credits"
          pages={pages}
          empty={<Empty title="No credit yet">Prepaid and goodwill credit will be listed here.</Empty>}
          columns={[
            {
              head: 'Date (UTC)',
              class: 'tight wide-only',
              cell: ({ created_at }) => <When at={created_at} />,
            },
            { head: 'Entry', cell: entryCell },
            {
              head: 'Amount',
              class: 'number',
              cell: ({ amount }) => (toCents(amount, 'usd') > 0n ? '+' : '') + dollars(amount),
            },
            { head: 'Balance', class: 'number', cell: ({ balance }) => <b>{dollars(balance)}</b> },
            onChanged !== false && { head: 'Action', class: 'number', cell: reverseCell },
          ]}
        />
      </Card>
      {reversed && onChanged && (
        <ReverseDialog credit={reversed} onChanged={onChanged} onClose={() => setReversed(undefined)} />
      )}
    </>
  );
}

function entryCell({ kind, note, reverses, invoice_id, job_id }: CreditEntry): JSX.Element {
  const name = KIND_NAMES[kind] + (reverses === null ? '' : ', reversed');
  return (
    <TwoLines under={invoice_id ?? (job_id === null ? note : `${note} (${job_id})`)}>
      {invoice_id === null ? name : <a href={linkTo('invoices', invoice_id)}>{name}</a>}
    </TwoLines>
  );
}
